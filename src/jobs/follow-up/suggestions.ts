import { structuredPatch } from "diff";
import { verbatim } from "../../core/markdown/safe.js";
import type { Suggestion } from "../../core/ports/collaboration.js";
import { isRegularFile, type Repository } from "../../core/ports/repository.js";
import { textOf } from "../../core/text.js";

const MOST_SUGGESTIONS = 20;
const LARGEST_FILE = 2 ** 19;
const MOST_EDITS = 2000;

/**
 * The change from a pull request's head to `tree`, as suggestions. Null unless all of it can be one, since only the
 * whole was judged.
 */
export async function suggestionsFor(
  repository: Repository,
  { base, head, tree }: Record<"base" | "head" | "tree", string>,
): Promise<Suggestion[] | null> {
  const modes = new Map((await repository.listFiles(head)).map(({ path, mode }) => [path, mode]));
  const suggestions: Suggestion[] = [];
  for (const change of await repository.changes(head, tree)) {
    const { path, status, mode, bytes, lines } = change;
    if (status !== "modified" || !lines || !isRegularFile(change) || mode !== modes.get(path) || bytes > LARGEST_FILE)
      return null;
    const [before = "", theirs = "", ours = ""] = await Promise.all(
      [base, head, tree].map(async (each) => textOf(await repository.readFile(each, path))),
    );
    // Decoding drops a byte order mark, and a suggestion could not keep that or any other byte that is no text.
    const inFile = Buffer.byteLength(ours) === bytes ? suggestionsIn(path, { before, theirs, ours }) : null;
    if (!inFile) return null;
    suggestions.push(...inFile);
  }
  return suggestions.length <= MOST_SUGGESTIONS ? suggestions : null;
}

/** GitHub takes a suggestion only on lines that the pull request's own diff shows. */
export function suggestionsIn(
  path: string,
  { before, theirs, ours }: Record<"before" | "theirs" | "ours", string>,
): Suggestion[] | null {
  if ([theirs, ours].some((text) => /[\r\uFFFD]/.test(text) || !text.endsWith("\n"))) return null;
  const hunksOf = (from: string, to: string, context: number) =>
    structuredPatch("", "", from, to, "", "", { context, maxEditLength: MOST_EDITS })?.hunks;
  const [shown, wanted] = [hunksOf(before, theirs, 3), hunksOf(theirs, ours, 0)];
  if (!shown || !wanted?.length) return null;

  const lines = theirs.split("\n");
  const suggestions: Suggestion[] = [];
  for (const { oldStart, oldLines, lines: changed } of wanted) {
    const added = changed.filter((line) => line.startsWith("+")).map((line) => line.slice(1));
    // Lines that are only added go with the line above them or, at the top, with the one below.
    const firstLine = oldLines > 0 ? oldStart : Math.max(1, oldStart - 1);
    const line = firstLine + Math.max(0, oldLines - 1);
    const anchor = lines.slice(firstLine - 1, firstLine);
    const text = oldLines > 0 ? added : oldStart > 1 ? [...anchor, ...added] : [...added, ...anchor];
    const isShown = shown.some(({ newStart, newLines }) => newStart <= firstLine && line < newStart + newLines);
    if (!isShown || firstLine <= (suggestions.at(-1)?.line ?? 0)) return null;
    const body = text.length > 0 ? verbatim(`${text.join("\n")}\n`, "suggestion") : "```suggestion\n```";
    suggestions.push({ path, firstLine, line, body });
  }
  return suggestions;
}
