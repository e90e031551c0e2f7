import { posix } from "node:path";
import { jsonKey, sha256 } from "../core/hash.js";
import type { FileChange, Repository } from "../core/ports/repository.js";
import type { Definition, Syntax } from "../core/ports/syntax.js";
import { textOf } from "../core/text.js";
import { isTestFile } from "../ecosystems/test-files.js";

interface ChangedFile extends FileChange {
  before: Uint8Array | null;
  after: Uint8Array | null;
}

/**
 * The same for patches of one base that differ only in comments, layout, tests, scratch files or where they put a new
 * function. Null when the patch does not parse, or changes nothing but comments and blank lines.
 */
export async function patchKey(
  repository: Repository,
  baseTree: string,
  tree: string,
  syntax: Syntax,
): Promise<string | null> {
  const files: ChangedFile[] = [];
  for (const change of await repository.changes(baseTree, tree)) {
    const [before = null, after = null] = await Promise.all(
      [baseTree, tree].map((side) => repository.readFile(side, change.path)),
    );
    files.push({ ...change, before, after });
  }
  const parts: unknown[] = [];
  for (const file of await filesOfTheFix(files, syntax)) {
    if (file.after && (await syntax.newFault(file.path, file.before, file.after))) return null;
    const meaning = await meaningOf(file, syntax);
    if (meaning) parts.push([file.path, file.mode, meaning]);
  }
  return parts.length > 0 ? jsonKey(parts) : null;
}

/** Beside a change to existing code, tests do not count, nor does a new file that the change never mentions. */
async function filesOfTheFix(files: ChangedFile[], syntax: Syntax): Promise<ChangedFile[]> {
  const code = files.filter(({ path }) => !isTestFile(path));
  const existing = code.filter(({ status }) => status !== "added");
  if (existing.length === 0) return code.length > 0 ? code : files;
  const newWords = new Set(
    existing.flatMap(({ before, after }) => {
      const old = new Set(wordsOf(before));
      return wordsOf(after).filter((word) => !old.has(word));
    }),
  );
  const counted = [...existing];
  for (const file of code) {
    if (file.status !== "added" || !file.after) continue;
    const defined = (await syntax.definitions(file.path, file.after)).filter(({ kind }) => kind !== "variable");
    const names = [posix.parse(file.path).name, ...defined.map(({ name }) => name.slice(name.lastIndexOf(".") + 1))];
    if (names.some((name) => newWords.has(name))) counted.push(file);
  }
  return counted;
}

function wordsOf(content: Uint8Array | null): string[] {
  return textOf(content).match(/\w+(?:-\w+)*/g) ?? [];
}

/** Every candidate starts from the same file, so what the file becomes tells them apart as well as a diff would. */
async function meaningOf({ path, before, after, lines }: ChangedFile, syntax: Syntax): Promise<string[] | null> {
  if (!after) return ["deleted"];
  if (!lines) return [sha256(after)];
  const normal = await syntax.normalise(path, after);
  if (!before) return [normal];
  if (normal === (await syntax.normalise(path, before))) return null;
  const known = new Set((await syntax.definitions(path, before)).map(({ name }) => name));
  const added = (await syntax.definitions(path, after)).filter(
    ({ name, kind }) => !known.has(name) && (kind === "function" || kind === "method"),
  );
  return added.length > 0 ? withFunctionsApart(path, after, added, syntax) : [normal];
}

/** The file without these functions, and then each of them by name, so that their places do not matter. */
async function withFunctionsApart(
  path: string,
  content: Uint8Array,
  functions: Definition[],
  syntax: Syntax,
): Promise<string[]> {
  const lines = textOf(content).split("\n");
  const normalise = (some: string[]): Promise<string> => syntax.normalise(path, Buffer.from(`${some.join("\n")}\n`));
  const rest = lines.filter(
    (_, at) => !functions.some(({ firstLine, lastLine }) => at >= firstLine - 1 && at < lastLine),
  );
  const apart = functions.map(
    async ({ name, firstLine, lastLine }) => `${name}\n${await normalise(lines.slice(firstLine - 1, lastLine))}`,
  );
  return [await normalise(rest), ...(await Promise.all(apart)).sort()];
}
