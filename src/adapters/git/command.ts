import { spawn } from "node:child_process";
import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import { simpleGit } from "simple-git";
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
  const env = environment(options);
  let stdout = Buffer.alloc(0);
  let refusal: Error | undefined;
  const client = simpleGit({
    baseDir: dir,
    strict: true,
    allowEnvironment: Object.keys(env),
    allowConfig: Object.keys({ ...SETTINGS, ...options.config }),
    abort: options.signal,
    // The default stops reading 50 ms after the exit, which cuts output short on a busy machine.
    completion: { onClose: true, onExit: false },
    input: () => options.input && Buffer.from(options.input),
    // The one place where simple-git shows the exit status, and the output before it is decoded.
    errors(error, { exitCode, stdOut, stdErr }) {
      stdout = Buffer.concat(stdOut);
      if (exitCode <= 0) return error;
      refusal = failureOf(args, Buffer.concat(stdErr).toString().trim());
      return refusal;
    },
  });
  try {
    await client.env(env).raw(args);
  } catch (error) {
    throw refusal ?? error;
  }
  return stdout;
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

/**
 * For what simple-git cannot do: stream output, end an empty input, return at once from a command that prints
 * nothing (it waits 50 ms), and keep a token out of its debug log, which prints the environment.
 */
export async function* gitStream(dir: string, args: string[], options: GitOptions = {}): AsyncGenerator<Buffer> {
  const child = spawn("git", args, { cwd: dir, env: environment(options), signal: options.signal });
  const ended = Promise.all([once(child, "close"), buffer(child.stderr)]);
  // Both failures surface below, unless the reader has stopped listening.
  ended.catch(() => {});
  child.stdin.on("error", () => {}).end(options.input);
  try {
    yield* child.stdout;
    const [[exitCode], stderr] = await ended;
    if (exitCode !== 0) throw failureOf(args, stderr.toString().trim());
  } finally {
    child.kill();
  }
}

export function lines(text: string, separator = "\n"): string[] {
  return text.split(separator).filter((line) => line !== "");
}
