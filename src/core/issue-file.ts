import { stripVTControlCharacters } from "node:util";
import { ExplainedError } from "./errors.js";
import type { Issue } from "./issue.js";

/** Markdown whose first line, with or without a heading's marks, is the title. */
export function parseIssueFile(name: string, text: string): Issue {
  if (text.includes("\0")) throw new ExplainedError(`The issue file ${name} is not UTF-8 text. Save it as UTF-8.`);
  const [first = "", ...rest] = stripVTControlCharacters(text)
    .trim()
    .split(/\r\n?|\n/);
  const title = first.replace(/^#+(\s+|$)/, "").trim();
  if (!title)
    throw new ExplainedError(
      `The issue file ${name} is empty, or has no title. Put the title on its first line, and describe the problem below it.`,
    );
  const body = rest
    .join("\n")
    .replace(/^(={3,}|-{3,})[ \t]*(\n|$)/, "")
    .replace(/^\s*\n/, "");
  return { number: null, title, body, author: null, comments: [] };
}
