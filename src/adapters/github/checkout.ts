import { ExplainedError } from "../../core/errors.js";
import type { Checkout } from "../../core/ports/forge.js";
import type { Repository } from "../../core/ports/repository.js";
import { GitError } from "../git/command.js";
import { branchTips, fetchCommit, type Remote } from "../git/remote.js";
import { gitRepository } from "../git/repository.js";
import { isPassing, persist, unlessRefused } from "./faults.js";
import { mayRead } from "./issue.js";
import { type GitHubProject, openProject, remoteOf } from "./project.js";

export async function checkout(
  project: GitHubProject,
  wanted: string | null,
  signal: AbortSignal,
  starter = project.account.starter,
): Promise<Checkout> {
  const { default_branch, html_url } = await project.details();
  const branch = wanted ?? default_branch;
  const remote = await remoteOf(project, await project.token("read"));
  const tips = await branchTips(remote, [branch, default_branch], signal);
  const trustedCommit = tips.get(default_branch);
  const commit = tips.get(branch);
  if (!trustedCommit) throw new ExplainedError(`${project.fullName} has no commit yet. Push its code, then try again.`);
  if (!commit) {
    throw new ExplainedError(`${project.fullName} has no branch "${branch}". Push it, or correct "base_branch".`);
  }
  for (const each of new Set([trustedCommit, commit])) await fetchCommit(remote, each, signal);
  return {
    repository: gitRepository(remote.mirror),
    fullName: project.fullName,
    url: html_url,
    commit,
    branch,
    trustedCommit,
    submodule: (url, id) =>
      persist(
        project.account,
        "fetch a submodule",
        () => submodule(project, { url, commit: id, starter }, signal),
        signal,
      ),
  };
}

export async function fetchAnyCommit(project: GitHubProject, commit: string, signal: AbortSignal): Promise<boolean> {
  return (
    /^[0-9a-f]{40}$/.test(commit) && hasFetched(await remoteOf(project, await project.token("read")), commit, signal)
  );
}

async function hasFetched(remote: Remote, commit: string, signal: AbortSignal): Promise<boolean> {
  try {
    await fetchCommit(remote, commit, signal);
    return true;
  } catch (error) {
    if (error instanceof GitError && !isPassing(error)) return false;
    throw error;
  }
}

async function submodule(
  parent: GitHubProject,
  { url, commit, starter }: { url: string; commit: string; starter: string | undefined },
  signal: AbortSignal,
): Promise<Repository | null> {
  const fullName = repositoryAt(url, `${parent.account.host.web.origin}/${parent.fullName}/`);
  if (!fullName || !/^[0-9a-f]{40}$/.test(commit)) return null;
  const project = openProject(parent.account, fullName, parent.dataDir);
  const details = await project.details().catch(unlessRefused);
  // What a run reads can end up in its comments, so private code stays out of a public repository's run.
  if (!details || (details.private && !(await parent.details()).private)) return null;
  if (details.private && details.id !== (await parent.details()).id && !(await mayHave(project, starter))) return null;
  // Any token reads a public repository, while none can be made for one outside the installation.
  const remote = await remoteOf(project, await (details.private ? project : parent).token("read"));
  return (await hasFetched(remote, commit, signal)) ? gitRepository(remote.mirror) : null;
}

/** The App reads all of an installation, and must not lend that to whoever can name a submodule. */
async function mayHave(project: GitHubProject, starter: string | undefined): Promise<boolean> {
  if (starter !== undefined) return mayRead(project, starter);
  return (await project.account.identity()).appId === null;
}

/** owner/name, for an address in `.gitmodules` that is on the same host as `parent`. */
function repositoryAt(url: string, parent: string): string | null {
  const address = url.replace(/^([\w.-]+@[\w.-]+):\/?/, "ssh://$1/");
  if (!/^(\.\.?\/|(https?|ssh|git):\/\/)/.test(address) || !URL.canParse(address, parent)) return null;
  const { hostname, pathname } = new URL(address, parent);
  if (hostname.toLowerCase() !== new URL(parent).hostname) return null;
  return /^\/([\w-]+\/(?!\.+(?:\.git)?\/?$)[\w.-]+?)(?:\.git)?\/?$/.exec(pathname)?.[1] ?? null;
}
