import { spawn } from "node:child_process";
import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import { diskFull } from "../../core/errors.js";

export interface GitOptions {
  env?: Record<string, string>;
  config?: Record<string, string>;
  input?: Uint8Array | string;
  signal?: AbortSignal;
}

/** git ran, and said no. */
export class GitError extends Error {
  constructor(
    args: string[],
    readonly output: string,
  ) {
    super(`git ${args[0]} failed: ${output}`);
  }
}

/** A full disk is no answer of git's, so no caller may take it for one. */
function failureOf(args: string[], output: string): Error {
  const full = /^(fatal|error): .*: (No space left on device|Disk quota exceeded)$/m.exec(output);
  return full ? diskFull(full[0]) : new GitError(args, output);
}

// A repository's own settings get to run no program, so it does not matter who owns its folder.
const SETTINGS = { "core.hooksPath": "/dev/null", "core.fsmonitor": "false", "safe.directory": "*" };

/** Nothing of the operator's own git set-up or secrets reaches git. */
function environment({ env, config }: GitOptions): Record<string, string> {
  const settings = Object.entries({ ...SETTINGS, ...config });
  return {
    PATH: process.env.PATH ?? "",
    LC_ALL: "C",
    GIT_TERMINAL_PROMPT: "0",
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_NO_REPLACE_OBJECTS: "1",
    GIT_NO_LAZY_FETCH: "1",
    GIT_CONFIG_COUNT: String(settings.length),
    ...Object.fromEntries(
      settings.flatMap(([key, value], index) => [
        [`GIT_CONFIG_KEY_${index}`, key],
        [`GIT_CONFIG_VALUE_${index}`, value],
      ]),
    ),
    ...env,
  };
}

/** What git printed, as bytes. Any exit status but 0 is a GitError. */
export async function gitBytes(dir: string, args: string[], options: GitOptions = {}): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const chunk of gitStream(dir, args, options)) chunks.push(chunk);
  return Buffer.concat(chunks);
}

/** What git printed, without its last newline. */
export async function git(dir: string, args: string[], options: GitOptions = {}): Promise<string> {
  return (await gitBytes(dir, args, options)).toString().replace(/\n$/, "");
}

/** Null where git says no. */
export function orNull(error: unknown): null {
  if (error instanceof GitError) return null;
  throw error;
}

/** The commit that a revision names, or null. */
export function commitOf(dir: string, revision: string): Promise<string | null> {
  return git(dir, ["rev-parse", "--verify", "--end-of-options", `${revision}^{commit}`]).catch(orNull);
}

/** What git prints, as it comes. A reader that stops early ends git. */
export async function* gitStream(dir: string, args: string[], options: GitOptions = {}): AsyncGenerator<Buffer> {
  const child = spawn("git", args, { cwd: dir, env: environment(options), signal: options.signal });
  const ended = Promise.all([once(child, "close"), buffer(child.stderr)]);
  // Both failures surface below, unless the reader has stopped listening.
  ended.catch(() => {});
  child.stdin.on("error", () => {}).end(options.input);
  try {
    yield* child.stdout;
    const [[exitCode, killedBy], stderr] = await ended;
    // A git that was killed has not said no.
    if (exitCode === null) throw new Error(`git ${args[0]} was ended by ${killedBy}.`);
    if (exitCode !== 0) throw failureOf(args, stderr.toString().trim());
  } finally {
    child.kill();
  }
}

export function lines(text: string, separator = "\n"): string[] {
  return text.split(separator).filter((line) => line !== "");
}
