import { existsSync } from "node:fs";
import { stringify } from "yaml";
import { parseConfigFile, resolveConfig } from "../../core/config/file.js";
import { readConfigFile } from "./inputs.js";

export async function configCommand(file: string | undefined, { json }: { json?: boolean }): Promise<void> {
  const path = file ?? [".github/fix-me.yml", ".github/fix-me.yaml"].find((each) => existsSync(each));
  if (path === undefined) console.error("There is no .github/fix-me.yml here, so these are the defaults.");
  const config = resolveConfig(path === undefined ? {} : parseConfigFile(await readConfigFile(path)));
  process.stdout.write(json ? `${JSON.stringify(config)}\n` : stringify(config));
}
