import type { Token } from "markdown-it";
import { inlineTokens, placeOf, tokensOf } from "./tokens.js";

/** Text that is too long or nested too deeply to be parsed is one span, of the type `unparsed`. */
export type SpanType = "code" | "inlineCode" | "html" | "heading" | "unparsed";

export interface MarkdownSpan {
  type: SpanType;
  start: number;
  end: number;
}

const TYPES: Record<string, SpanType> = {
  fence: "code",
  code_block: "code",
  code_inline: "inlineCode",
  html_block: "html",
  html_inline: "html",
  heading_open: "heading",
};

/** Where the nodes of those types lie, in order. Without `html`, a tag hides no fence and no backtick. */
export function spansOf(markdown: string, types: SpanType[], { html = true } = {}): MarkdownSpan[] {
  const tokens = tokensOf(markdown, { html });
  if (!tokens) return types.includes("unparsed") ? [{ type: "unparsed", start: 0, end: markdown.length }] : [];
  const breaks = [...markdown.matchAll(/\r\n?|\n/g)];
  const startOf = (line: number): number => (breaks[line - 1]?.index ?? 0) + (breaks[line - 1]?.[0].length ?? 0);
  const wanted = ({ type }: Token): SpanType | undefined => types.find((each) => each === TYPES[type]);

  const spans: MarkdownSpan[] = [];
  // A table's cells have no line of their own, so each is looked for after the one before it.
  let cursor = 0;
  for (const token of tokens) {
    const type = wanted(token);
    if (token.map) cursor = startOf(token.map[0]);
    if (token.map && type) spans.push({ type, start: cursor, end: breaks[token.map[1] - 1]?.index ?? markdown.length });
    if (token.type !== "inline") continue;
    const inSource = follower(token.content, markdown, cursor);
    for (const inner of inlineTokens(token)) {
      const type = wanted(inner);
      if (!type) continue;
      const [first, last] = placeOf(inner, token.content);
      spans.push({ type, start: inSource(first), end: inSource(last) + 1 });
    }
    if (!token.map) cursor = inSource(token.content.length - 1) + 1;
  }
  return spans;
}

/**
 * Finds where each character of a paragraph's text stands in the source, which also has the marks of the quotes and
 * lists around it. It must be asked in ascending order.
 */
function follower(content: string, source: string, from: number): (index: number) => number {
  let [passed, found] = [0, from - 1];
  return (index) => {
    for (; passed <= index; passed++) {
      const character = content.charAt(passed);
      // The parser rewrites white space, and turns a null into U+FFFD.
      if (!/[\s\uFFFD]/.test(character)) found = source.indexOf(character, found + 1);
    }
    return found;
  };
}

/** The addresses of the images that the text shows. */
export function imagesIn(markdown: string): string[] {
  const inner = tokensOf(markdown, { html: true })?.flatMap(inlineTokens) ?? [];
  return inner.flatMap((token) => (token.type === "image" ? String(token.attrGet("src")) : []));
}

/** Rewrites the text inside the spans with one function, and the text between them with another. */
export function rewrite(
  text: string,
  spans: MarkdownSpan[],
  { inside = String, outside = String }: Partial<Record<"inside" | "outside", (part: string) => string>>,
): string {
  const parts = spans.map(
    ({ start, end }, index) => outside(text.slice(spans[index - 1]?.end ?? 0, start)) + inside(text.slice(start, end)),
  );
  return parts.join("") + outside(text.slice(spans.at(-1)?.end ?? 0));
}
