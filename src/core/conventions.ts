import { plain } from "./markdown/safe.js";
import { clip, oneLine } from "./text.js";

const CONVENTIONAL = /^(fix|feat|chore|docs|test|refactor|perf|build|ci|style|revert)(\([^)]*\))?!?: /;

/** A report's title names the fault; a subject says what is done about it. */
export function subjectForFault(title: string): string {
  return /^(fix|add|allow|support|handle)\b/i.test(title) || CONVENTIONAL.test(title) ? title : `Fix: ${title}`;
}

/** Wrapped at 72 columns, as git's users and commit linters expect. Longer words, such as addresses, stay whole. */
export function commitBody(summary: string): string {
  return plain(clip(summary.trim(), 2000)).replace(/(?=.{73})(.{1,72}|\S+) +/g, "$1\n");
}

/** A subject that a repository's commit linter would take, judging by its recent subjects. */
export function inHouseStyle(subject: string, recent: string[]): string {
  const conventional = recent.filter((each) => CONVENTIONAL.test(each)).length > recent.length / 2;
  const line = oneLine(subject, 200).replace(/\.$/, "");
  if (!conventional || CONVENTIONAL.test(line)) return plain(oneLine(line, 100));
  const type = /^(add|allow|support)\b/i.test(line) ? "feat" : "fix";
  const description = line.replace(/^fix:? +/i, "").replace(/^[A-Z](?=[a-z]*( |$))/, (letter) => letter.toLowerCase());
  return plain(oneLine(`${type}: ${description}`, 100));
}
