import { ExplainedError } from "../core/errors.js";
import type { Sandbox } from "../core/ports/sandbox.js";
import { shellWord } from "../core/shell.js";
import { chore, listPaths } from "./chores.js";

export function redact(text: string, spellings: string[]): string {
  return spellings.reduce((rest, spelling) => rest.replaceAll(spelling, "***"), text);
}

/** Overwrites the secrets in every file that a snapshot would keep, or throws where it cannot. */
export async function scrub(sandbox: Sandbox, spellings: string[], wholeDisk: boolean): Promise<void> {
  if (spellings.length === 0) return;
  const patterns = `${sandbox.tmp}/secrets`;
  await sandbox.writeFile(patterns, Buffer.from(spellings.join("\n")));
  const places = wholeDisk ? ["/"] : [sandbox.root, sandbox.home];
  const find = `find ${places.map(shellWord).join(" ")} -xdev -path ${shellWord(sandbox.tmp)} -prune -o`;
  const grep = `grep -aF -f ${shellWord(patterns)}`;
  const holders = (): Promise<string[]> =>
    listPaths(sandbox, `export LC_ALL=C; ${find} -type f -exec ${grep} -ls --null {} + || true`);

  await chore(sandbox, `chmod -R u+rX ${shellWord(sandbox.root)} ${shellWord(sandbox.home)} || true`);
  for (const path of await holders()) await overwrite(sandbox, path, spellings);
  const names = await listPaths(sandbox, `${find} -printf '%p -> %l\\0' | ${grep} -z || true`);
  const [left] = [...(await holders()), ...names];
  if (left !== undefined) {
    throw new ExplainedError(
      `Set-up left a secret where it cannot be removed, so nothing was kept: ${redact(left, spellings)}. Have set-up delete that file before it ends.`,
    );
  }
}

/** Keeps the file's length, so that offsets in a binary cache stay right. */
async function overwrite(sandbox: Sandbox, path: string, spellings: string[]): Promise<void> {
  const writable = await sandbox.run(`chmod u+w ${shellWord(path)} && [ $(wc -c <${shellWord(path)}) -lt 64000000 ]`, {
    timeoutSeconds: 60,
  });
  const content = writable.exitCode === 0 ? await sandbox.readFile(path) : null;
  if (!content) return;
  const bytes = Buffer.from(content);
  for (const spelling of spellings) {
    for (let at = bytes.indexOf(spelling); at >= 0; at = bytes.indexOf(spelling, at + 1)) {
      bytes.fill("x", at, at + Buffer.byteLength(spelling));
    }
  }
  await sandbox.writeFile(path, bytes);
}
