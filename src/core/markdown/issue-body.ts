import { imagesIn, rewrite, spansOf } from "./parse.js";

/**
 * The text less its HTML comments, which the maintainer who applied the label never saw. Those in code stay, unless
 * the text is past the parser's limits.
 */
export function visibleText(markdown: string): string {
  if (!markdown.includes("<!--")) return markdown.trim();
  const inside = (html: string): string => html.replace(/<!--[\s\S]*?(-->|$)/g, "");
  return rewrite(markdown, spansOf(markdown, ["html", "unparsed"]), { inside }).trim();
}

const ADDRESS = /https?:\/\/[^\s"'<>()]{1,2000}/gi;
const ATTACHMENT = /^.*(\/user-attachments\/.+|\.(png|jpe?g|gif|webp)(\?.*)?(?![\w/]))/i;

/** Addresses of the pictures and files that the text shows or links, outside its code. */
export function attachmentsIn(markdown: string): string[] {
  if (!/!\[|<img|https?:/i.test(markdown)) return [];
  const text = rewrite(markdown, spansOf(markdown, ["code", "inlineCode"]), { inside: () => " " });
  const tags = (text.match(/<img\s[^>]*/gi) ?? []).flatMap((tag) => /src=["']([^"']+)/i.exec(tag)?.[1] ?? []);
  const links = (text.match(ADDRESS) ?? []).flatMap((address) => ATTACHMENT.exec(address)?.[0] ?? []);
  return [...new Set([...(text.includes("![") ? imagesIn(text) : []), ...tags, ...links])];
}
