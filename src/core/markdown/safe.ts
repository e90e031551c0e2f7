import { stripVTControlCharacters } from "node:util";
import { clip, oneLine, some } from "../text.js";
import { rewrite, spansOf } from "./parse.js";

/** Zero-width, so the text reads the same, but GitHub no longer sees a mention or a command in it. */
const JOINER = "\u2060";
const CLOSING_KEYWORD =
  /\b(c(?=lose[sd]?\b)|f(?=ix(e[sd])?\b)|r(?=esolve[sd]?\b))(?=\w+[\s:*_`~[(\\]*([\w.-]{1,100}\/[\w.-]{1,100})?(#\d|GH-\d|https?:))/gi;
const CI_SWITCH = /\[(?=(skip ci|ci skip|no ci|skip actions|actions skip)\])/gi;

/** Keywords act from a commit message too, even inside code, and a squash merge copies a pull request's text there. */
function withoutCommands(text: string): string {
  return text.replace(CLOSING_KEYWORD, `$&${JOINER}`).replace(CI_SWITCH, `$&${JOINER}`);
}

function withoutMentions(text: string): string {
  return text.replace(/(?<![A-Za-z0-9])@(?=[\w\\&*])/g, `@${JOINER}`);
}

function printable(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r\n?/g, "\n")
    .replace(/[^\P{Cc}\n\t]|\uFEFF/gu, "");
}

/** Untrusted text for a title or a commit message. */
export function plain(text: string): string {
  return withoutCommands(withoutMentions(printable(text)));
}

function withoutMarkup(text: string): string {
  return withoutMentions(text)
    .replace(/&(?=#|commat|num)/gi, "&amp;")
    .replace(/<(?=\S)/g, "&lt;")
    .replaceAll("![", `!${JOINER}[`)
    .replace(/^( {0,3})#{1,3}(?= )/gm, "$1####");
}

/**
 * Untrusted Markdown of at most `limit` characters. Its formatting and code survive, but it mentions nobody, closes
 * nothing, holds no HTML or image, and cannot swallow what follows it. What is past the parser's limits is shown as code.
 */
export function prose(markdown: string, limit: number): string {
  for (let kept = limit; ; kept = Math.floor(kept * 0.7)) {
    const text = withoutCommands(clip(printable(markdown).trim(), kept));
    // HTML is off because it is about to be escaped, after which it hides no fence and no backtick.
    const probe = `${text}\n\nend`;
    const codeSpans = spansOf(probe, ["code", "inlineCode", "unparsed"], { html: false });
    const last = codeSpans.at(-1);
    const openFence = last?.end === probe.length ? /`{3,}|~{3,}/.exec(probe.slice(last.start))?.[0] : undefined;
    const safe =
      last?.type === "unparsed"
        ? `\n${verbatim(text)}\n`
        : rewrite(text, codeSpans, { outside: withoutMarkup }) + (openFence ? `\n${openFence}` : "");
    if (safe.length <= limit || kept === 0) return safe;
  }
}

function fenceFor(text: string, least: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), least));
}

/** Untrusted text as an inline code span. */
export function code(text: string, limit = 200): string {
  const line = withoutCommands(oneLine(text, limit)) || " ";
  const pad = line.includes("`") ? " " : "";
  return `${fenceFor(line, 1)}${pad}${line}${pad}${fenceFor(line, 1)}`;
}

/** The first few of these untrusted names as code, and how many more there are. */
export function codeList(names: string[], limit: number): string {
  return some(
    names.map((name) => code(name)),
    limit,
  );
}

/** Text that must come through exactly, such as a patch, as a fenced block. */
export function verbatim(text: string, language = "text"): string {
  return `${fenceFor(text, 3)}${language}\n${text.replace(/\n$/, "")}\n${fenceFor(text, 3)}`;
}

/** Untrusted output as a fenced block. */
export function block(text: string, limit: number, language = "text"): string {
  return verbatim(withoutCommands(clip(printable(text).trimEnd(), limit)), language);
}
