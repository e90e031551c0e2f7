import { paragraphs } from "../../core/markdown/layout.js";
import { spansOf } from "../../core/markdown/parse.js";

const opening = (name: string): string => `<!-- fix-me:${name} -->`;
const closing = (name: string): string => `<!-- /fix-me:${name} -->`;

/** A part of a pull request's body that a later run can find and rewrite. */
export function region(name: string, text: string): string {
  return paragraphs(opening(name), text, closing(name));
}

export function hasRegion(body: string, name: string): boolean {
  return body.includes(opening(name));
}

/** The body with these regions rewritten, and all else as it was. One that somebody has removed goes at the end. */
export function withRegions(body: string, regions: Record<string, string>): string {
  return Object.entries(regions).reduce((text, [name, content]) => {
    // A marker that is quoted in code is no marker.
    const html = spansOf(text, ["html"]);
    const lastOf = (marker: string): number | undefined =>
      html
        .filter(({ start, end }) => text.slice(start, end).includes(marker))
        .map(({ start }) => text.indexOf(marker, start))
        .at(-1);
    const [from, to] = [lastOf(opening(name)), lastOf(closing(name))];
    if (from === undefined || to === undefined || to < from) return paragraphs(text, region(name, content));
    return text.slice(0, from) + region(name, content) + text.slice(to + closing(name).length);
  }, body);
}
