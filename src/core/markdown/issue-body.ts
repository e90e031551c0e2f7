import { rewrite, spansOf } from "./parse.js";

/** The text less its HTML comments, which the maintainer who applied the label never saw. Those in code stay. */
export function visibleText(markdown: string): string {
  const inside = (html: string): string => html.replace(/<!--[\s\S]*?(-->|$)/g, "");
  return rewrite(markdown, spansOf(markdown, ["html"]), { inside }).trim();
}

const ATTACHMENT =
  /https?:\/\/[^\s"'<>()]*(\/user-attachments\/[^\s"'<>()]+|\.(png|jpe?g|gif|webp)(\?[^\s"'<>()]*)?(?![\w/]))/gi;

/** Addresses of the pictures and files that the text shows or links, outside its code. */
export function attachmentsIn(markdown: string): string[] {
  const text = rewrite(markdown, spansOf(markdown, ["code", "inlineCode"]), { inside: () => " " });
  const images = spansOf(text, ["image"]).flatMap(({ url }) => url ?? []);
  const tags = [...text.matchAll(/<img\s[^>]{0,1000}?src=["']([^"']+)/gi)].flatMap(([, url]) => url ?? []);
  const links = text.split(/\s+/).flatMap((word) => word.slice(0, 2000).match(ATTACHMENT) ?? []);
  return [...new Set([...images, ...tags, ...links])];
}
