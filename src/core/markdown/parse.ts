import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmTableFromMarkdown } from "mdast-util-gfm-table";
import { gfmTable } from "micromark-extension-gfm-table";
import { visit } from "unist-util-visit";

export interface Span {
  type: string;
  start: number;
  end: number;
  url?: string;
}

/** Where the nodes of those types lie, in order. Tables are read because a cell's edge ends a code span. */
export function spansOf(markdown: string, types: string[], disabled: string[] = []): Span[] {
  const extensions = [gfmTable(), { disable: { null: disabled } }];
  const spans: Span[] = [];
  visit(fromMarkdown(markdown, { extensions, mdastExtensions: [gfmTableFromMarkdown()] }), (node) => {
    if (!types.includes(node.type)) return;
    const [start = 0, end = 0] = [node.position?.start.offset, node.position?.end.offset];
    spans.push({ type: node.type, start, end, url: "url" in node ? node.url : undefined });
  });
  return spans;
}

/** Rewrites the text inside the spans with one function, and the text between them with another. */
export function rewrite(
  text: string,
  spans: Span[],
  { inside = String, outside = String }: Partial<Record<"inside" | "outside", (part: string) => string>>,
): string {
  const parts = spans.map(
    ({ start, end }, index) => outside(text.slice(spans[index - 1]?.end ?? 0, start)) + inside(text.slice(start, end)),
  );
  return parts.join("") + outside(text.slice(spans.at(-1)?.end ?? 0));
}
