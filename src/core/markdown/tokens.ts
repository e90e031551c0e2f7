import MarkdownIt, { type StateInline, type Token } from "markdown-it";

/** The most that GitHub stores of a comment. Longer text is not parsed. */
export const LONGEST_PARSED = 262_144;
/** Lines and cells cost the parser far more than characters do. */
export const MOST_LINES_AND_CELLS = 8000;
/** Quotes, lists and brackets within each other. A level of a list counts twice. */
export const DEEPEST_NESTING = 48;

/** Where a code span or a piece of HTML begins in its paragraph's own text. The parser does not say. */
const starts = new WeakMap<Token, number>();

function parser(html: boolean): ReturnType<typeof MarkdownIt> {
  // Tables are read because a cell's edge ends a code span. The rules that are off bound nothing, and only make tokens.
  const made = MarkdownIt({ html, maxNesting: DEEPEST_NESTING + 1 }).disable([
    "emphasis",
    "strikethrough",
    "entity",
    "newline",
  ]);
  if (!html) made.disable("autolink");
  // Nothing is rendered, so an address stays as it was written.
  made.validateLink = () => true;
  made.normalizeLink = (url) => url;
  made.inline.State = class extends made.inline.State {
    override push(...token: Parameters<StateInline["push"]>): Token {
      const pushed = super.push(...token);
      if (pushed.type.endsWith("_inline")) starts.set(pushed, this.pos);
      return pushed;
    }
  };
  made.inline.ruler.before("text", "depth", ({ level, env }) => {
    if (level >= DEEPEST_NESTING) env.isTooDeep = true;
    return false;
  });
  return made;
}

const WITH_HTML = parser(true);
const WITHOUT_HTML = parser(false);

/** Null for text past the limits above, of which the parser would silently skip a part. */
export function tokensOf(markdown: string, { html }: { html: boolean }): Token[] | null {
  if (
    markdown.length > LONGEST_PARSED ||
    markdown.split(/\r\n?|[\n|]/, MOST_LINES_AND_CELLS + 1).length > MOST_LINES_AND_CELLS
  )
    return null;
  // The parser fills short rows up with empty cells, as long as this lasts.
  const env = { isTooDeep: false, tableCellBudget: 2 * MOST_LINES_AND_CELLS };
  const tokens = (html ? WITH_HTML : WITHOUT_HTML).parse(markdown, env);
  const isTooDeep = env.isTooDeep || tokens.some(({ level }) => level >= DEEPEST_NESTING);
  return isTooDeep || env.tableCellBudget < MOST_LINES_AND_CELLS ? null : tokens;
}

/** The tokens within a paragraph, a heading or a cell, in order, those of an image's description included. */
export function inlineTokens({ children }: Token): Token[] {
  return (children ?? []).flatMap((child) => [child, ...inlineTokens(child)]);
}

/** The first and last place of a code span or a piece of HTML in `content`, its paragraph's text. */
export function placeOf(token: Token, content: string): [first: number, last: number] {
  const first = starts.get(token) ?? 0;
  if (token.type !== "code_inline") return [first, first + token.content.length - 1];
  const runs = /`+/g;
  runs.lastIndex = first + token.markup.length;
  while ((runs.exec(content)?.[0] ?? token.markup) !== token.markup);
  return [first, runs.lastIndex - 1];
}
