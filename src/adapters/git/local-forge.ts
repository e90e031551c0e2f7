import { ExplainedError } from "../../core/errors.js";
import type { Issue } from "../../core/issue.js";
import type { Checkout, Forge } from "../../core/ports/forge.js";
import { commitOf, git, orNull } from "./command.js";
import { committedConfig } from "./config-paths.js";
import { copyCommit, type LocalSource, localSubmodule, mirrorOf, openSource } from "./local-source.js";
import { gitRepository } from "./repository.js";
import { unpublished } from "./unpublished.js";

/** A forge over a folder's last commit. It changes nothing in the folder, and publishes nothing. */
export async function localForge(options: {
  dir: string;
  /** Null for a job that works on none. */
  issue: Issue | null;
  dataDir: string;
}): Promise<{ forge: Forge; name: string }> {
  const { issue, dataDir } = options;
  const source = await openSource(options.dir);
  const mirror = await mirrorOf(source, dataDir);

  async function checkout(branch: string | null, signal: AbortSignal): Promise<Checkout> {
    const commit = branch === null ? source.head : await tipOf(source, branch);
    for (const each of new Set([source.head, commit])) await copyCommit(source, mirror, each, signal);
    return {
      repository: gitRepository(mirror),
      commit,
      branch: branch ?? (await git(source.dir, ["symbolic-ref", "--short", "HEAD"]).catch(orNull)) ?? "HEAD",
      trustedCommit: source.head,
      submodule: (_url, wanted) => localSubmodule(source, wanted, dataDir, signal),
    };
  }

  const forge: Forge = {
    readIssue: async () => issue && { ...issue, open: true, labels: [] },
    mayWrite: async () => true,
    readConfigFiles: () => committedConfig(source.dir, source.head),
    readAttachment: async () => null,
    checkout,
    ...unpublished(async () => mirror),
  };
  return { forge, name: `local/${source.name}` };
}

async function tipOf({ dir }: LocalSource, branch: string): Promise<string> {
  const tip = (await commitOf(dir, `refs/heads/${branch}`)) ?? (await commitOf(dir, `refs/remotes/origin/${branch}`));
  if (!tip) throw new ExplainedError(`${dir} has no branch "${branch}". Fetch it, or correct "base_branch".`);
  return tip;
}
