import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import picomatch from "picomatch";
import type { Environment, Formatter } from "../../core/environment.js";
import type { Sandbox } from "../../core/ports/sandbox.js";
import { shellWord } from "../../core/shell.js";
import type { Testbed } from "../../judge/testbed.js";
import { entries, printedBy, type Touched, touchedFiles, withGit } from "../../judge/work-tree.js";

type FormatContext = Pick<Testbed, "repository" | "base"> & { environment: Pick<Environment, "format"> };
type Contents = Map<string, Buffer>;

/** A formatter that fails is left to the checks. One that touches other files than `touched` has them put back. */
export async function format(
  context: FormatContext,
  sandbox: Sandbox,
  paths: string[],
  touched: Touched[],
): Promise<void> {
  const { environment, base } = context;
  const isFor = ({ files }: Formatter, path: string): boolean => picomatch.isMatch(path, files, { dot: true });
  const formatters = environment.format.filter((formatter) => paths.some((path) => isFor(formatter, path)));
  if (formatters.length === 0) return;
  const listPresent = `while IFS= read -r -d '' path; do [ ! -f "$path" ] || printf '%s\\0' "$path"; done < "$paths"`;
  const present = entries(await printedBy(sandbox, listPresent, paths));
  for (const formatter of formatters) {
    const own = present.filter((path) => isFor(formatter, path));
    if (own.length === 0) continue;
    await (formatter.isDetected ? formatWhereKept(context, sandbox, formatter, own) : run(sandbox, formatter, own));
  }
  const known = new Set(touched.map(({ path }) => path));
  const strays = (await touchedFiles(sandbox, base)).flatMap(({ path, isNew }) =>
    isNew || known.has(path) ? [] : path,
  );
  if (strays.length > 0) await withGit(sandbox, base, 'git checkout-index -f -z --stdin < "$paths"', strays);
}

async function run(sandbox: Sandbox, { command }: Formatter, paths: string[]): Promise<void> {
  const words = paths.map((path) => shellWord(`./${path}`)).join(" ");
  await sandbox.run(
    command.replaceAll("{files}", () => words),
    { timeoutSeconds: 120 },
  );
}

/**
 * A project may have a formatter that it keeps only some files in. A file whose version on the base it would change is
 * left as it was written, and so are the new files beside it.
 */
async function formatWhereKept(
  { repository, base }: FormatContext,
  sandbox: Sandbox,
  formatter: Formatter,
  paths: string[],
): Promise<void> {
  const inSandbox = (path: string): Promise<Uint8Array | null> => sandbox.readFile(path);
  const written = await contentsOf(paths, inSandbox);
  await run(sandbox, formatter, paths);
  const formatted = await contentsOf(paths, inSandbox);
  const changed = differing(written, formatted);
  const old = await contentsOf(changed, (path) => repository.readFile(base, path));
  if (old.size === 0) return;

  for (const [path, content] of old) await sandbox.writeFile(path, content);
  await run(sandbox, formatter, [...old.keys()]);
  const unkept = differing(old, await contentsOf([...old.keys()], inSandbox));
  for (const path of changed) {
    const isLeft = old.has(path)
      ? unkept.includes(path)
      : unkept.some((each) => posix.dirname(each) === posix.dirname(path));
    const content = (isLeft ? written : formatted).get(path);
    if (content) await sandbox.writeFile(path, content);
  }
}

async function contentsOf(paths: string[], read: (path: string) => Promise<Uint8Array | null>): Promise<Contents> {
  const contents: Contents = new Map();
  for (const path of paths) {
    const content = await read(path);
    if (content) contents.set(path, Buffer.from(content));
  }
  return contents;
}

function differing(before: Contents, after: Contents): string[] {
  return [...before].flatMap(([path, content]) => (isDeepStrictEqual(content, after.get(path)) ? [] : path));
}
