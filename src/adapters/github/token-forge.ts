import { ExplainedError } from "../../core/errors.js";
import { remembered } from "../../core/memo.js";
import type { Archive } from "../../core/ports/archive.js";
import type { Collaboration, PullRequestState } from "../../core/ports/collaboration.js";
import type { Forge } from "../../core/ports/forge.js";
import { variable } from "../../core/variables.js";
import { FIX_ME, unpublished } from "../git/unpublished.js";
import { type Account, noReplyAuthor } from "./account.js";
import { githubArchive } from "./archive.js";
import { tokenClient } from "./client.js";
import { githubCollaboration } from "./collaboration.js";
import { persist, unlessForbidden, unlessRefused } from "./faults.js";
import { githubForge } from "./forge.js";
import { type Host, hostOf } from "./host.js";
import { type GitHubProject, openProject } from "./project.js";
import { pullRequestsClaiming } from "./pull-request.js";

interface PageKind {
  noun: string;
  article: string;
  folder: string;
}

const ISSUE: PageKind = { noun: "issue", article: "an", folder: "issues" };
const PULL_REQUEST: PageKind = { noun: "pull request", article: "a", folder: "pull" };
/** A pull request's address is often copied from one of its tabs. */
const PAGE_PATH =
  /^\/(?<repository>[\w.-]+\/[\w.-]+)\/(?<folder>\w+)\/(?<number>[1-9]\d{0,9})(\/(files|changes|commits|checks))?\/?$/;

/** A forge for the command line, which acts as the holder of GITHUB_TOKEN. Without `publish` it writes nothing. */
export async function tokenForge(options: {
  issueUrl: string;
  env: NodeJS.ProcessEnv;
  dataDir: string;
  publish: boolean;
  /** Who asked for the run, when that is not the token's holder. */
  starter?: string;
}): Promise<{
  forge: Forge;
  rivals: Pick<Collaboration, "pullRequestsClaiming" | "fetchCommit">;
  name: string;
  id: number;
}> {
  const { issueUrl, env, dataDir, publish, starter } = options;
  const { project, number, name, id, mayPush } = await openAt(issueUrl, ISSUE, { env, dataDir, publish, starter });
  const { account } = project;
  if (publish && !mayPush && (await persist(account, "check the token", account.identity)).login) {
    throw new ExplainedError(`GITHUB_TOKEN may not push to ${project.fullName}. Use one that may, or leave out --pr.`);
  }
  const forge = githubForge(project, number);
  const rivals = {
    fetchCommit: githubCollaboration(project, number).fetchCommit,
    // A token that is good for a fix need not be allowed to read pull requests.
    pullRequestsClaiming: async (issue: number) =>
      (await persist(account, `list the pull requests of ${name}`, () =>
        pullRequestsClaiming(project, issue).catch(unlessForbidden),
      )) ?? [],
  };
  return { forge: publish ? forge : { ...forge, ...unpublished(project.mirror) }, rivals, name, id };
}

/** A pull request, and a forge that reads its repository and writes nothing. A public one needs no token. */
export async function tokenPullRequest(options: { pullUrl: string; env: NodeJS.ProcessEnv; dataDir: string }): Promise<{
  forge: Forge & Pick<Collaboration, "fetchCommit" | "readPullRequest">;
  pull: PullRequestState;
  name: string;
  id: number;
}> {
  const { project, number, name, id } = await openAt(options.pullUrl, PULL_REQUEST, { ...options, publish: false });
  const { fetchCommit, readPullRequest } = githubCollaboration(project, number);
  const pull = await readPullRequest(number);
  if (!pull) throw new ExplainedError(`${name} has no pull request #${number}. Check the URL.`);
  const forge = { ...githubForge(project, number), ...unpublished(project.mirror) };
  return { forge: { ...forge, fetchCommit, readPullRequest }, pull, name, id };
}

async function openAt(
  address: string,
  page: PageKind,
  { env, dataDir, publish, starter }: { env: NodeJS.ProcessEnv; dataDir: string; publish: boolean; starter?: string },
): Promise<{ project: GitHubProject; number: number; name: string; id: number; mayPush: boolean }> {
  const host = hostOf(env);
  const { repository, number, site } = parseUrl(address, page, host);
  const account = { ...tokenAccount(host, tokenOf(env, publish)), starter };
  const project = openProject(account, repository, dataDir);
  const { id, full_name, html_url, permissions } = await persist(account, `read ${repository}`, project.details);
  // GHE_HOST may be a proxy for github.com, but it may also have a repository of its own under the same name.
  if (site !== host.web.host && !html_url?.startsWith(`https://${site}/`)) throw wrongHost(page, site, host);
  return { project, number, name: full_name ?? repository, id, mayPush: permissions?.push !== false };
}

/** A repository's closed issues, as the holder of GITHUB_TOKEN sees them. */
export async function tokenArchive(options: {
  repository: string;
  env: NodeJS.ProcessEnv;
  dataDir: string;
  signal: AbortSignal;
}): Promise<{ archive: Archive; name: string; id: number }> {
  const { repository, env, dataDir, signal } = options;
  const token = tokenOf(env, false);
  if (!token)
    throw new ExplainedError(
      "GITHUB_TOKEN is not set, and GitHub's GraphQL API needs one. Set it to a token that may read the repository.",
    );
  const account = {
    ...tokenAccount(hostOf(env), token),
    accessAdvice:
      "Check the name, and that GITHUB_TOKEN is a live token for this repository; --report needs write access to its issues.",
  };
  const project = openProject(account, repository, dataDir);
  const { id, full_name = repository } = await persist(account, `read ${repository}`, project.details, signal);
  return { archive: githubArchive(project, signal), name: full_name, id };
}

/** owner/name, from that or from the repository's URL. */
export function repositoryNamed(target: string, env: NodeJS.ProcessEnv): string {
  const { web } = hostOf(env);
  const url = /^https?:/i.test(target) && URL.canParse(target) ? new URL(target) : null;
  const name = /^([\w-]+\/(?!\.+$)[\w.-]+?)(\.git)?\/?$/.exec(url?.pathname.slice(1) ?? target)?.[1];
  if (!name)
    throw new ExplainedError(`${target} is no folder and no repository. Give OWNER/NAME, its URL, or a clone's path.`);
  if (url && url.host.replace(/^www\./, "") !== web.host) {
    throw new ExplainedError(
      `The repository is on ${url.host}, but Fix-Me is set to talk to ${web.host} alone. Correct the URL or GHE_HOST.`,
    );
  }
  return name;
}

function parseUrl(address: string, page: PageKind, host: Host): { repository: string; number: number; site: string } {
  const url = URL.canParse(address) ? new URL(address) : null;
  const { repository, folder, number } = PAGE_PATH.exec(url?.pathname ?? "")?.groups ?? {};
  if (!url || !repository || folder !== page.folder) {
    throw new ExplainedError(
      `That is not ${page.article} ${page.noun}'s URL. Give one like ${host.web.origin}/OWNER/NAME/${page.folder}/12.`,
    );
  }
  const site = url.host.replace(/^www\.(?=github\.com$)/, "");
  if (site !== host.web.host && site !== "github.com") throw wrongHost(page, site, host);
  return { repository, number: Number(number), site };
}

function wrongHost({ noun }: PageKind, site: string, { web }: Host): ExplainedError {
  const advice = site === "github.com" ? "Unset GHE_HOST" : `If that is your Enterprise Server, set GHE_HOST=${site}`;
  return new ExplainedError(`The ${noun} is on ${site}, but Fix-Me is set to talk to ${web.host} alone. ${advice}.`);
}

function tokenOf(env: NodeJS.ProcessEnv, publish: boolean): string | null {
  const token = variable(env, "GITHUB_TOKEN") ?? null;
  if (publish && !token) {
    throw new ExplainedError("GITHUB_TOKEN is not set. Set it to a token that may write there, or leave out --pr.");
  }
  // fetch would refuse it as a header, and quote it in doing so.
  if (token && !/^[!-~]+$/.test(token)) {
    throw new ExplainedError("GITHUB_TOKEN has a space or another character that no token has. Copy it again.");
  }
  return token;
}

function tokenAccount(host: Host, token: string | null): Account {
  const api = tokenClient(host, token);
  return {
    host,
    api,
    // The token of a GitHub Actions job belongs to no user.
    identity: remembered(async () => {
      const user = token ? (await api.rest.users.getAuthenticated().catch(unlessRefused))?.data : undefined;
      return {
        login: user?.login ?? null,
        appId: null,
        author: user?.login ? noReplyAuthor(host, user.login, user.id) : FIX_ME,
      };
    }),
    gitToken: async () => token,
    mayEditWorkflows: true,
    // Someone is waiting at a terminal.
    patienceMs: 120_000,
    accessAdvice:
      "Check the URL, and that GITHUB_TOKEN is set to a live token for this repository; " +
      "--pr needs write access to its contents, issues and pull requests.",
  };
}
