import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { stringify } from "yaml";
import { type ConfigLayer, parseConfigFile, refuseUnworkable } from "../../core/config/file.js";
import { ExplainedError } from "../../core/errors.js";
import { asYamlLines, type Settings, settingsOf, UNTUNED } from "../../jobs/tune/values.js";
import { readRules } from "../../jobs/worker/guard/rules.js";
import { hasDatabase } from "../data-folder.js";
import { readConfigFile } from "./inputs.js";
import { readTuned } from "./named-repository.js";

export async function configCommand(
  file: string | undefined,
  { json, repo }: { json?: boolean; repo?: string },
): Promise<void> {
  const path = file ?? [".github/fix-me.yml", ".github/fix-me.yaml"].find((each) => existsSync(each));
  if (path === undefined) console.error("There is no .github/fix-me.yml here, so these are the defaults.");
  const files = path === undefined ? [] : [await readConfigFile(path)];
  refuseUnworkable(files);
  const written = files.map(parseConfigFile);
  const config = readRules(process.env).bind((await withTuned(written, repo, dirname(path ?? "."))).config);
  process.stdout.write(json ? `${JSON.stringify(config)}\n` : stringify(config));
}

/** Names the tuned values on standard error, so that standard output keeps the file's own shape. */
async function withTuned(written: ConfigLayer[], repo: string | undefined, folder: string): Promise<Settings> {
  const { env } = process;
  try {
    for (const name of hasDatabase(env) ? (repo ? [repo] : await namesOf(folder)) : []) {
      const { config, tuned } = settingsOf(await readTuned(env, { name }), written);
      if (!tuned) continue;
      console.error([`Tuned for ${name} (version ${tuned.version}):`, ...asYamlLines(tuned.values)].join("\n  "));
      return { config, tuned };
    }
    if (repo) console.error(`${repo} has no tuned values in force.`);
  } catch (error) {
    if (!(error instanceof ExplainedError)) throw error;
    console.error(`Any tuned values are left out. ${error.message}`);
  }
  return settingsOf(UNTUNED, written);
}

/** The names under which the clone around a folder may have been tuned: its own, then its origin's. */
async function namesOf(folder: string): Promise<string[]> {
  const [{ git }, { openSource }] = await Promise.all([
    import("../../adapters/git/command.js"),
    import("../../adapters/git/local-source.js"),
  ]);
  const source = await git(folder, ["rev-parse", "--show-toplevel"])
    .then(openSource)
    .catch(() => null);
  if (!source) return [];
  const origin = await git(source.dir, ["remote", "get-url", "origin"]).catch(() => "");
  return [`local/${source.name}`, ...(/[\w.-]+\/[\w.-]+?(?=(?:\.git)?\/?$)/.exec(origin) ?? [])];
}
