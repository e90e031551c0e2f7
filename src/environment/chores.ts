import { ExplainedError } from "../core/errors.js";
import type { Sandbox, Sandboxes, StartOptions } from "../core/ports/sandbox.js";
import { shellWord } from "../core/shell.js";
import { textOf } from "../core/text.js";

/** Runs a script of Fix-Me's own, which only a full disk or an unfit image should be able to fail. */
export async function chore(sandbox: Sandbox, script: string): Promise<string> {
  const { exitCode, output } = await sandbox.run(`set -e\n${script}`, { timeoutSeconds: 600 });
  if (exitCode === 0) return output;
  throw new ExplainedError(
    "The sandbox's files could not be prepared. Check that its disk has room, and that the image has bash, git, tar and findutils.",
    { output },
  );
}

/** The paths that a script prints, each ended by NUL. They go through a file, since output is clipped. */
export async function listPaths(sandbox: Sandbox, script: string): Promise<string[]> {
  const file = `${sandbox.tmp}/listed-paths`;
  await chore(sandbox, `{\n${script}\n} >${shellWord(file)}`);
  return textOf(await sandbox.readFile(file))
    .split("\0")
    .filter(Boolean);
}

/** The start of a command that appends these paths, however many, to whatever follows it. */
export async function xargsOver(sandbox: Sandbox, paths: string[]): Promise<string> {
  const file = `${sandbox.tmp}/given-paths`;
  await sandbox.writeFile(file, Buffer.from(paths.map((path) => `./${path}\0`).join("")));
  return `<${shellWord(file)} xargs -0 -r`;
}

export async function inSandbox<T>(
  sandboxes: Sandboxes,
  options: StartOptions,
  work: (sandbox: Sandbox) => Promise<T>,
): Promise<T> {
  const sandbox = await sandboxes.start(options);
  try {
    return await work(sandbox);
  } finally {
    await sandbox.close();
  }
}

/** Starts a sandbox for someone else to close, unless getting it ready fails. */
export async function readySandbox(
  sandboxes: Sandboxes,
  options: StartOptions,
  ready: (sandbox: Sandbox) => Promise<Sandbox>,
): Promise<Sandbox> {
  const sandbox = await sandboxes.start(options);
  try {
    return await ready(sandbox);
  } catch (error) {
    await sandbox.close();
    throw error;
  }
}
