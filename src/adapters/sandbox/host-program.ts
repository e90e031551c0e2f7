import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** Runs a program on the host and returns what it printed. Rejects unless it exits with 0. */
export async function runOnHost([program = "", ...args]: string[]): Promise<string> {
  const { stdout } = await promisify(execFile)(program, args, { maxBuffer: 256 * 2 ** 20 });
  return stdout;
}

/** Runs a bash script that prints NUL-terminated paths, with `args` as `$1` and on. */
export async function listOnHost(script: string, ...args: string[]): Promise<string[]> {
  return (await runOnHost(["bash", "--norc", "-c", script, "bash", ...args])).split("\0").slice(0, -1);
}
