import { ExplainedError } from "../../core/errors.js";
import type { Issue } from "../../core/issue.js";
import type { Checkout, Forge } from "../../core/ports/forge.js";
import { commitOf, GitError } from "./command.js";
import { committedConfig } from "./config-paths.js";
import { copyCommit, localSubmodule, mirrorOf, openSource } from "./local-source.js";
import { ensureMirror, folderName } from "./mirror.js";
import { fetchCommit } from "./remote.js";
import { gitRepository } from "./repository.js";
import { unpublished } from "./unpublished.js";

export type Origin = { dir: string } | { url: string; token: string | null };

interface Past {
  commit: string;
  dataDir: string;
  signal: AbortSignal;
}

interface Mirrored extends Pick<Checkout, "submodule"> {
  mirror: string;
}

/** A forge for which time stopped at `commit`: code, settings and guidance all come from there. It publishes nothing. */
export async function pastForge(options: Past & { origin: Origin; issue: Issue }): Promise<Forge> {
  const { origin, commit, issue } = options;
  const { mirror, submodule } = await ("dir" in origin ? copied(origin.dir, options) : fetched(origin, options));
  const checkout = { repository: gitRepository(mirror), commit, branch: "HEAD", trustedCommit: commit, submodule };
  return {
    readIssue: async () => ({ ...issue, open: true, labels: [] }),
    mayWrite: async () => true,
    readConfigFiles: () => committedConfig(mirror, commit),
    readAttachment: async () => null,
    checkout: async () => checkout,
    ...unpublished(async () => mirror),
  };
}

async function copied(dir: string, { commit, dataDir, signal }: Past): Promise<Mirrored> {
  const source = await openSource(dir);
  if (!(await commitOf(source.dir, commit)))
    throw new ExplainedError(`${dir} has no commit ${commit}. Fetch it there, or correct "base_commit".`);
  const mirror = await mirrorOf(source, dataDir);
  await copyCommit(source, mirror, commit, signal);
  return { mirror, submodule: (_url, wanted) => localSubmodule(source, wanted, dataDir, signal) };
}

async function fetched(origin: { url: string; token: string | null }, past: Past): Promise<Mirrored> {
  const { url } = origin;
  const mirror = await ensureMirror(past.dataDir, folderName(new URL(url).pathname.slice(1), [url]));
  await fetchCommit({ ...origin, mirror }, past.commit, past.signal).catch((error: unknown) => {
    if (!(error instanceof GitError)) throw error;
    throw new ExplainedError(
      `${past.commit} could not be fetched from ${url}. Check "repo", "base_commit" and the network, and set GITHUB_TOKEN if it is private.`,
      error,
    );
  });
  return { mirror, submodule: async () => null };
}
