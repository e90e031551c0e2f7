import type { ConfigFile } from "../../core/config/file.js";
import { gitRepository } from "./repository.js";

/** Where a repository keeps its settings. The first that exists counts. */
export const CONFIG_PATHS = [".github/fix-me.yml", ".github/fix-me.yaml"];

export async function committedConfig(dir: string, commit: string): Promise<ConfigFile[]> {
  for (const name of CONFIG_PATHS) {
    const content = await gitRepository(dir).readFile(commit, name);
    if (content) return [{ name, text: new TextDecoder().decode(content) }];
  }
  return [];
}
