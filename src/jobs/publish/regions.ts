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

/** Where a region starts and ends, its markers included. */
function boundsOf(body: string, name: string): [number, number] | null {
  // A marker that is quoted in code is no marker.
  const html = spansOf(body, ["html"]);
  const lastOf = (marker: string): number | undefined =>
    html
      .filter(({ start, end }) => body.slice(start, end).includes(marker))
      .map(({ start }) => body.indexOf(marker, start))
      .at(-1);
  const [from, to] = [lastOf(opening(name)), lastOf(closing(name))];
  return from === undefined || to === undefined || to < from ? null : [from, to + closing(name).length];
}

/** What a region holds now. */
export function regionIn(body: string, name: string): string | undefined {
  const bounds = boundsOf(body, name);
  return bounds ? body.slice(bounds[0] + opening(name).length, bounds[1] - closing(name).length).trim() : undefined;
}

/** The body with these regions rewritten, and all else as it was. One that somebody has removed goes at the end. */
export function withRegions(body: string, regions: Record<string, string>): string {
  return Object.entries(regions).reduce((text, [name, content]) => {
    const bounds = boundsOf(text, name);
    if (!bounds) return paragraphs(text, region(name, content));
    return text.slice(0, bounds[0]) + region(name, content) + text.slice(bounds[1]);
  }, body);
}
