import { dataFormatOf } from "../data-files/faults.js";
import { offLoop } from "../off-loop.js";
import type { Syntax } from "../ports/syntax.js";
import { count } from "../text.js";
import { excerpt, nearestStart } from "./excerpt.js";
import { findMatches, MOST_MATCHES } from "./match.js";
import { placeholderIn } from "./placeholder.js";
import { hunksOf, type Match, splice } from "./splice.js";
import { countLines, encodeTextFile, readTextFile } from "./text-file.js";
import { masked, type Window } from "./windows.js";

export interface Edit {
  path: string;
  /** Empty to create the file. */
  search: string;
  replace: string;
}

export interface EditRefusal {
  kind: "refused";
  /** The cause and the next step, for a model to read. */
  reason: string;
}

/** `line` is the first that changed, counted from 1. */
export type EditResult = { kind: "applied"; content: Uint8Array; line: number; warning?: string } | EditRefusal;

/** `content` is null when there is no such file. */
export async function applyEdit(edit: Edit, content: Uint8Array | null, syntax: Syntax): Promise<EditResult> {
  const result = await applyStep({ edit, content });
  if (result.kind === "refused") return result;
  if (content && Buffer.compare(content, result.content) === 0) {
    return refuse(`This edit changes nothing in ${edit.path}. Give a replacement that differs from the search.`);
  }
  return { ...result, warning: await syntaxWarning(edit.path, content, result.content, syntax) };
}

/** One step of an edit or a set of them. Given windows, the search is looked for inside them alone. */
interface Step {
  edit: Edit;
  content: Uint8Array | null;
  windows?: Window[];
}

const MOST_LINES = 500_000;
const replaceOffLoop = offLoop("core/edit/apply.js", replaceOnce);

/** The result may not parse yet, or may equal `content`. */
export async function applyStep(step: Step): Promise<EditResult> {
  const { edit, content } = step;
  if (content && countLines(content) > MOST_LINES) return refuseSize(edit.path);
  // Matching lines is many times cheaper than parsing them.
  const result = await replaceOffLoop(step, ((content?.length ?? 0) + edit.search.length + edit.replace.length) / 8);
  return result ?? refuseSize(edit.path);
}

function refuseSize(path: string): EditRefusal {
  return refuse(
    `${path} is too large to be edited this way, which takes ${count(MOST_LINES, "line")} at most. Change it with a command.`,
  );
}

export function replaceOnce({ edit, content, windows }: Step): EditResult {
  const { path } = edit;
  if (edit.search === "" && !content?.length) return { kind: "applied", content: Buffer.from(edit.replace), line: 1 };
  if (!content) return refuse(`${path} does not exist. Check the path, or leave the search empty to create the file.`);
  if (content.length === 0) return refuse(`${path} is empty. Leave the search empty to fill it.`);
  if (!edit.search.trim()) return refuse(`${path} already exists. Quote the lines to change in the search.`);

  const file = readTextFile(content);
  const lines = file.lines.map((line) => line.text);
  const { search, replace } = linesOf(edit);
  const matches = findMatches(windows ? masked(lines, windows) : lines, search, replace);
  const [match] = matches;
  if (!match && windows && findMatches(lines, search, replace).length > 0)
    return refuse(
      `The search lies outside the lines of ${path} that you were shown. Quote only lines that you have seen.`,
    );
  if (!match) return refuseMiss(path, lines, search);
  if (matches.length > 1) return refuseSeveral(path, lines, matches);

  const hunks = hunksOf(match);
  const placeholder = placeholderIn(hunks);
  if (placeholder) {
    return refuse(
      `"${placeholder}" would take the place of real code in ${path}. Write the code out, or search for only the lines that change.`,
    );
  }
  const edited = encodeTextFile({ ...file, lines: splice(file.lines, hunks) });
  if (!edited)
    return refuse(`${path} is not UTF-8, and cannot hold the replacement's characters. Use escapes for them.`);
  return { kind: "applied", content: edited, line: (hunks[0] ?? match).start + 1 };
}

/** For a model to read. A grammar misreads some valid code, so its complaint never stops an edit. */
export async function syntaxWarning(
  path: string,
  before: Uint8Array | null,
  after: Uint8Array,
  syntax: Syntax,
): Promise<string | undefined> {
  const fault = await syntax.newFault(path, before, after);
  if (!fault) return undefined;
  const lines = readTextFile(after).lines.map((line) => line.text);
  const format = dataFormatOf(path);
  const advice = format
    ? `cannot be read as ${format} (line ${fault.line}: ${fault.text}). Correct it, unless it is a template or a fixture that is meant to be broken.`
    : `may have a syntax error (line ${fault.line}: ${fault.text}). Correct it if so. The check does not know all valid syntax, and the compiler and the tests decide.`;
  return `Warning: ${path} ${advice} It now reads:\n${excerpt(lines, fault.line - 1, 1)}`;
}

export function refuse(reason: string): EditRefusal {
  return { kind: "refused", reason };
}

function linesOf(edit: Edit): { search: string[]; replace: string[] } {
  const split = (text: string): string[] => (text === "" ? [] : text.replace(/^\uFEFF/, "").split(/\r?\n/));
  const [search, replace] = [split(edit.search), split(edit.replace)];
  if (search.at(-1) === "") {
    search.pop();
    if (replace.at(-1) === "") replace.pop();
  }
  return { search, replace };
}

function refuseMiss(path: string, lines: string[], search: string[]): EditRefusal {
  const nearest = excerpt(lines, nearestStart(lines, search), search.length);
  return refuse(
    `The search is not in ${path}. Quote the file as it is, without line numbers. The nearest lines:\n${nearest}`,
  );
}

function refuseSeveral(path: string, lines: string[], matches: Match[]): EditRefusal {
  const count = matches.length < MOST_MATCHES ? matches.length : `${MOST_MATCHES} or more`;
  const places = matches.slice(0, MOST_MATCHES).map(({ start }) => excerpt(lines, start, 1));
  return refuse(
    `The search matches ${count} places in ${path}. Add neighbouring lines until it matches only one. They start here:\n${places.join("\n--\n")}`,
  );
}
