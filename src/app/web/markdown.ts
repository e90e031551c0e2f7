import Handlebars from "handlebars";
import MarkdownIt, { type StateCore, type StateInline, type Token } from "markdown-it";
import { tokensOf } from "../../core/markdown/tokens.js";

// HTML in the text stays text. The few tags that Fix-Me itself writes are recognised whole, and written afresh.

const MARKER = /^<!-- \/?fix-me:[^>]*-->$/;
const FOLD = /^<details><summary>(.*)<\/summary>$/;
/** None of these can reach past the end of its paragraph or cell. */
const OWN_TAG = /<(?:\/?sub|br)>/y;
/** What keeps GitHub from seeing a mention or a command in a quotation. */
const JOINERS = /\u2060/g;

function renderer(): ReturnType<typeof MarkdownIt> {
  // An image would be loaded from elsewhere, so it is shown as a link.
  const made = MarkdownIt({ html: false, breaks: true }).disable("image");
  made.validateLink = (url) => /^https?:\/\//i.test(url);
  made.core.ruler.push("fit", ({ tokens }) => {
    for (const token of tokens) fitIntoPage(token);
  });
  made.renderer.rules.table_open = () => '<div class="scroll" tabindex="0"><table>';
  made.renderer.rules.table_close = () => "</table></div>";
  return made;
}

function fitIntoPage(token: Token): void {
  if (token.type.startsWith("heading_")) token.tag = token.tag <= "h2" ? "h3" : "h4";
  // The pages' policy allows no inline style.
  const style = token.attrGet("style");
  if (style) token.attrs = style === "text-align:right" ? [["class", "number"]] : null;
  for (const child of token.children ?? []) if (child.type === "link_open") child.attrSet("rel", "noreferrer");
}

function ownTag(state: StateInline, silent: boolean): boolean {
  OWN_TAG.lastIndex = state.pos;
  const [tag] = OWN_TAG.exec(state.src) ?? [];
  if (!tag) return false;
  if (!silent) state.push("html_inline", "", 0).content = tag;
  state.pos += tag.length;
  return true;
}

/** Drops the paragraphs that are markers, and turns those that open and close a fold into one. Every fold is closed. */
function ownBlocks(state: StateCore): void {
  const html = (content: string): Token => Object.assign(new state.Token("html_block", "", 0), { content });
  const tokens: Token[] = [];
  let depth = 0;
  for (const token of state.tokens) {
    tokens.push(token);
    const inline = tokens.at(-2);
    if (token.type !== "paragraph_close" || token.level > 0 || !inline) continue;
    const summary = FOLD.exec(inline.content)?.[1];
    if (summary !== undefined) {
      depth++;
      inline.content = summary.replace(/<\/?code>/g, "`");
      tokens.splice(-3, 3, html("<details><summary>"), inline, html("</summary>"));
    } else if (inline.content === "</details>" && depth > 0) {
      depth--;
      tokens.splice(-3, 3, html("</details>"));
    } else if (MARKER.test(inline.content)) tokens.splice(-3, 3);
  }
  state.tokens = [...tokens, html("</details>".repeat(depth))];
}

const OTHERS = renderer();
const OWN = renderer();
OWN.inline.ruler.push("own_tag", ownTag);
OWN.core.ruler.after("block", "own_blocks", ownBlocks);

function render(parser: ReturnType<typeof MarkdownIt>, markdown: string): Handlebars.SafeString {
  // Past the parser's limits a part would silently go missing.
  if (!tokensOf(markdown, { html: false }))
    return new Handlebars.SafeString(`<pre class="prose">${Handlebars.escapeExpression(markdown)}</pre>`);
  return new Handlebars.SafeString(parser.render(markdown));
}

/** What Fix-Me wrote for GitHub, as HTML. */
export const ownMarkdown = (markdown: string): Handlebars.SafeString => render(OWN, markdown.replace(JOINERS, ""));

/** What anyone else wrote, such as an issue, as HTML. */
export const othersMarkdown = (markdown: string): Handlebars.SafeString => render(OTHERS, markdown);
