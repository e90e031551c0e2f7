import { ConfigError, type ConfigFile } from "../../core/config/file.js";
import { CONFIG_PATHS } from "../git/config-paths.js";
import { unlessMissing, unlessRefused } from "./faults.js";
import type { GitHubProject } from "./project.js";

export async function readConfigFiles(project: GitHubProject): Promise<ConfigFile[]> {
  const { owner, repo } = project.name;
  const files = await Promise.all([
    repo === ".github" ? null : readConfigFile(project, { repo: ".github" }, `${owner}/.github/`).catch(unlessRefused),
    readConfigFile(project, { repo }, ""),
  ]);
  return files.filter((file) => file !== null);
}

/** A fork's commits can be read through the repository that the pull request is for. */
export async function proposedConfig(project: GitHubProject, pull: number, commit: string): Promise<ConfigFile | null> {
  const { api } = project.account;
  const query = { ...project.name, pull_number: pull, per_page: 100 };
  const files = (await api.paginate(api.rest.pulls.listFiles, query).catch(unlessMissing)) ?? [];
  const changed = CONFIG_PATHS.filter((path) => files.some(({ filename }) => filename === path));
  return readConfigFile(project, { repo: project.name.repo, ref: commit }, "", changed);
}

/** The first of `paths` that exists. Asked for no ref, GitHub reads the default branch. */
async function readConfigFile(
  { account, name }: GitHubProject,
  where: { repo: string; ref?: string },
  prefix: string,
  paths: readonly string[] = CONFIG_PATHS,
): Promise<ConfigFile | null> {
  for (const path of paths) {
    const reply = await account.api.rest.repos.getContent({ owner: name.owner, ...where, path }).catch(unlessMissing);
    if (!reply) continue;
    const { data } = reply;
    // Over 1 MB comes with no content, which must not pass for a file with no settings.
    if (!("content" in data) || data.encoding === "none") {
      throw new ConfigError(prefix + path, [
        { line: 1, message: "it is too large, or is not a file. Make it a short YAML file." },
      ]);
    }
    return { name: prefix + path, text: new TextDecoder().decode(Buffer.from(data.content, "base64")) };
  }
  return null;
}
