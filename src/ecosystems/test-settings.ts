import { textOf } from "../core/text.js";
import { fromEach } from "./ecosystems.js";
import { isRunnerSettings, isTestFile } from "./test-files.js";
import { changesPart, type Parts } from "./text-parts.js";

const RULES = fromEach(({ testFiles }) => testFiles);
const TASK_FILES: Parts = [[/(^|\/)((GNUm|M|m)akefile|[jJ]ustfile)$/, makePart]];

/** Whether a change could alter which tests run, or how they are judged. Null stands for a file that is absent. */
export function changesTestSettings(path: string, before: Uint8Array | null, after: Uint8Array | null): boolean {
  if (before && after ? Buffer.compare(before, after) === 0 : before === after) return false;
  if (isRunnerSettings(path) || (/(^|\/)node_modules\//.test(path) && !isTestFile(path))) return true;
  const [old, now] = [before && textOf(before), textOf(after)];
  try {
    return changesPart(TASK_FILES, path, old, now) || RULES.some((rules) => rules.changesSettings?.(path, old, now));
  } catch {
    // Nothing can be promised of a manifest that does not parse.
    return true;
  }
}

/** Rules and variables that speak of tests, with the variables that those use and the settings that bind every rule. */
function makePart(text: string): string[] {
  const entries = text.split(/\n(?=\S)/).map((entry) => entry.trim());
  const governing = entries.filter((entry) =>
    /^(?!#|\.PHONY).*(test|check|SHELL|\.IGNORE|MAKEFLAGS|export)/is.test(entry),
  );
  const used = new Set(governing.join().match(/(?<=\$[({])\w+/g));
  const kept = new Set(governing);
  return entries.filter((entry) => kept.has(entry) || used.has(/^\w+/.exec(entry)?.[0] ?? ""));
}
