import type { Hunk } from "./splice.js";

const COMMENT = /^(?:#+|\/\/+|\{?\/\*+|<!--|--)(.*?)(?:\*\/\}?|-->)?$/;
const ELLIPSIS = /^[([]?(?:\.{3}|…)|(?:\.{3}|…)[)\]]?$/;
const CODE =
  "(?:code|function|method|class|file|body|implementation|logic|content|import|test|line|case|field)(?:e?s)?";
const SAME = "(?:unchanged|(?:the )?same(?: as before)?|as before|as is|omitted(?: for brevity)?|(?:goes )?here)";
/** The whole remark must stand for code: "the rest of the file is binary" is an honest comment. */
const STANDS_FOR_CODE = new RegExp(
  `^(?:keep )?(?:the )?(?:(?:rest|remainder)(?: of)?(?: the| your)?(?: \\S+)??(?: ${CODE})?|(?:existing|remaining|other|previous|original|unchanged) ${CODE})(?: (?:is|are|remains?|stays?))?(?: ${SAME})?$|^(?:${CODE} )?(?:unchanged|same as before|omitted for brevity)$`,
  "i",
);
const LONGEST_REMARK = 300;
const HINT = /\b(?:rest|remain\w*|existing|unchanged|same|other|previous|omitted|more|etc|code)\b/i;

/** An added line that stands for code, such as `// ... rest unchanged`, in an edit that removes some. */
export function placeholderIn(hunks: Hunk[]): string | undefined {
  const removed = new Set(hunks.flatMap((hunk) => hunk.removed.map((line) => line.trim())).filter(Boolean));
  if (removed.size === 0) return undefined;
  for (const hunk of hunks) {
    const added = hunk.added.map((line) => line.trim()).filter((line) => line && !removed.has(line));
    // A bare `...` is also Python for an empty body, and a doctest's continuation.
    if (added.join() === "..." && hunk.removed.length > 1) return "...";
    const placeholder = added.find(isPlaceholder);
    if (placeholder) return placeholder;
  }
  return undefined;
}

function isPlaceholder(line: string): boolean {
  if (line.length > LONGEST_REMARK) return false;
  const comment = COMMENT.exec(line)?.[1]?.trim();
  const remark = comment ?? line;
  const words = remark.replace(/[.…()[\],]/g, " ").trim();
  if (comment === undefined) return /^[([]?(?:\.{3}|…) /.test(line) && STANDS_FOR_CODE.test(words);
  return STANDS_FOR_CODE.test(words) || (ELLIPSIS.test(remark) && (words === "" || HINT.test(words)));
}
