import { ConfigError, type ConfigFile } from "../../core/config/file.js";
import { CONFIG_PATHS } from "../git/config-paths.js";
import { unlessMissing, unlessRefused } from "./faults.js";
import type { Project } from "./project.js";

export async function readConfigFiles(project: Project): Promise<ConfigFile[]> {
  const { owner, repo } = project.name;
  const files = await Promise.all([
    repo === ".github" ? null : readConfigFile(project, ".github", `${owner}/.github/`).catch(unlessRefused),
    readConfigFile(project, repo, ""),
  ]);
  return files.filter((file) => file !== null);
}

/** Asked for no ref, GitHub reads the default branch. */
async function readConfigFile({ account, name }: Project, repo: string, prefix: string): Promise<ConfigFile | null> {
  for (const path of CONFIG_PATHS) {
    const reply = await account.api.rest.repos.getContent({ owner: name.owner, repo, path }).catch(unlessMissing);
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
