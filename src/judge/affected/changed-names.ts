import { diffArrays } from "diff";
import type { FileChange } from "../../core/ports/repository.js";
import { textOf } from "../../core/text.js";
import { languageOf } from "../../ecosystems/imports/languages.js";
import type { Testbed } from "../testbed.js";
import { identifiersIn } from "./words.js";

/** The identifiers that a change is about. */
export interface ChangedNames {
  /** The functions and classes that hold the changed lines. */
  enclosing: string[];
  /** Those on the changed lines. */
  written: string[];
}

/** These only sharpen the order, so a large change is sampled. */
const MAX_FILES = 12;
const MAX_BYTES = 2 ** 20;
const MAX_CHANGED_LINES = 500;
const LINE_START = 160;
/** After a keyword; before a method's parameters; or given to a function. */
const DEFINED =
  /\b(?:def|class|function|func(?: \([^)]*\))?|fn|fun|struct|enum|trait|interface|type|impl)\*? (\w+)|\b(?!(?:if|for|while|switch|catch)\b)(\w+)\([^)]*\)[^=;]*\{$|(\w+) ?[=:] (?:async )?(?:function\b|\([^)]*\) =>)/;

export async function changedNames(
  { repository, base }: Pick<Testbed, "repository" | "base">,
  tree: string,
  changes: Pick<FileChange, "path" | "bytes">[],
): Promise<ChangedNames> {
  const names: ChangedNames = { enclosing: [], written: [] };
  const code = changes.filter(({ path, bytes }) => languageOf(path) && bytes <= MAX_BYTES);
  for (const { path } of code.slice(0, MAX_FILES)) {
    const versions = await Promise.all([repository.readFile(base, path), repository.readFile(tree, path)]);
    const [before = [], after = []] = versions.map((bytes) => textOf(bytes).split(/\r?\n/));
    const at = { before: 0, after: 0 };
    for (const { added, removed, value } of diffArrays(before, after, { maxEditLength: MAX_CHANGED_LINES }) ?? []) {
      if (added || removed) {
        names.written.push(...identifiersIn(value.map((line) => line.slice(0, LINE_START)).join("\n")));
        const first = Math.max(
          value.findIndex((line) => line.trim()),
          0,
        );
        names.enclosing.push(...(added ? enclosing(after, at.after + first) : enclosing(before, at.before + first)));
      }
      if (!added) at.before += value.length;
      if (!removed) at.after += value.length;
    }
  }
  return names;
}

/** What this line and the less indented ones above it define. Indentation serves in any language, with no parser. */
function enclosing(lines: string[], at: number): string[] {
  const names: string[] = [];
  let depth = Infinity;
  for (let index = at; index >= 0 && depth > 0; index--) {
    const line = (lines[index] ?? "").slice(0, LINE_START);
    const indent = line.search(/\S/);
    if (indent < 0 || indent >= depth || /^\s*[)#*/]/.test(line)) continue;
    const name = DEFINED.exec(line)?.slice(1).find(Boolean);
    if (name) names.push(name);
    // The text of a long string may start at the margin, and does not end what holds it.
    if (name || indent > 0 || index === at) depth = indent;
  }
  return names;
}
