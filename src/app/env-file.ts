import { existsSync } from "node:fs";
import { access, constants, open, readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { parse } from "dotenv";
import { ExplainedError, messageOf } from "../core/errors.js";
import { applyUnnamedFile } from "./inherited-secrets.js";

export const APP_VARIABLES = ["APP_ID", "PRIVATE_KEY", "PRIVATE_KEY_PATH", "WEBHOOK_SECRET"];

const ASSIGNMENT = String.raw`^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*`;

/** What dotenv would quietly read as another value than the one that was meant. */
const SLIPS: [RegExp, string][] = [
  [/-----BEGIN [A-Z ]+-----[ \t]*$/, "spans several lines. Put the whole key in double quotes"],
  [/[“”‘’]/, "is in curly quotes. Type straight ones in their place"],
  [/[^\s"'`#]+#/, "has a #, which would start a comment. Put the value in single quotes"],
  [/(?:"[^"]*|'[^']*)(?![\s\S])/, "opens a quote that is never closed. Close it"],
];

export function envFilePath(env: NodeJS.ProcessEnv): string {
  return resolve(env.FIX_ME_ENV_FILE || ".env");
}

/** A file that is not there holds nothing. No message quotes a value, since any may be a secret. */
export async function readEnvFile(path: string): Promise<Record<string, string>> {
  if (!existsSync(path)) return {};
  const bytes = await readFile(path).catch((cause: unknown) => {
    throw new ExplainedError(`${path} cannot be read (${messageOf(cause)}). Run this as the file's owner.`);
  });
  const text = new TextDecoder().decode(bytes);
  if (text.includes("\0")) throw new ExplainedError(`${path} is not UTF-8 text. Save it as UTF-8.`);
  for (const [value, fault] of SLIPS) {
    const slip = new RegExp(ASSIGNMENT + value.source, "m").exec(text);
    if (slip)
      throw new ExplainedError(`${path}, line ${text.slice(0, slip.index).split("\n").length}: ${slip[1]} ${fault}.`);
  }
  return parse(text);
}

/** Fills in what the environment leaves unset or blank. Returns a warning when something had to be left out. */
export async function loadEnvFile(env: NodeJS.ProcessEnv, path = envFilePath(env)): Promise<string | undefined> {
  if (env.FIX_ME_ENV_FILE && !existsSync(path))
    throw new ExplainedError(`FIX_ME_ENV_FILE names ${path}, which is not there. Correct or unset it.`);
  const file = await readEnvFile(path);
  if (env.FIX_ME_ENV_FILE) {
    for (const [name, value] of Object.entries(file)) env[name] ||= value;
    return undefined;
  }
  const notes = applyUnnamedFile(env, file);
  return notes.length > 0 ? [...notes, "If that file is yours, set FIX_ME_ENV_FILE=.env."].join(" ") : undefined;
}

export async function checkWritable(path: string): Promise<void> {
  await access(existsSync(path) ? path : dirname(path), constants.W_OK).catch((cause: unknown) => {
    throw new ExplainedError(
      `${path} cannot be written to (${messageOf(cause)}). Run this in a folder of your own, or set FIX_ME_ENV_FILE.`,
    );
  });
}

/** Leaves every line as it is, and the file readable by its owner alone. Of two lines for one name, the later counts. */
export async function appendToEnvFile(path: string, heading: string, values: NodeJS.ProcessEnv): Promise<void> {
  const lines = Object.entries(values).map(([name, value]) => `${name}=${value}\n`);
  const file = await open(path, "a", 0o600);
  try {
    await file.chmod(0o600);
    const gap = (await file.stat()).size > 0 ? "\n" : "";
    await file.appendFile(`${gap}# ${heading}\n${lines.join("")}`);
    await file.sync();
  } finally {
    await file.close();
  }
}
