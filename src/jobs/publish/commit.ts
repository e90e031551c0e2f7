import type { Config } from "../../core/config/schema.js";
import { commitBody } from "../../core/conventions.js";
import { paragraphs } from "../../core/markdown/layout.js";
import { plain } from "../../core/markdown/safe.js";
import { HOLD_MARKER } from "../../core/ports/collaboration.js";
import { clip } from "../../core/text.js";

/** With the body's own limit, this bounds the text that `DIRECTIVE` searches again from each bracket. */
const LONGEST_TITLE = 500;

/** A trailer's name, such as `skip-checks:` or `Co-authored-by:`, and the start of any CI service's skip marker. */
const DIRECTIVE = /^\s*\w+(?:-\w+)+(?=\s*:)|\[(?=[^\]]*\bskip)|\*\*\*(?=NO_CI)/gim;

interface MessageParts {
  /** These two are a model's words, which must direct neither GitHub nor any CI. */
  title: string;
  summary: string;
  closes: number | null;
  held: boolean;
  trailers?: string[];
}

export function commitMessage(parts: MessageParts): string {
  return paragraphs(
    paragraphs(plain(clip(parts.title, LONGEST_TITLE)), commitBody(parts.summary)).replace(DIRECTIVE, "$&\u2060"),
    parts.closes !== null && `Fixes #${parts.closes}`,
    parts.held && HOLD_MARKER,
    parts.trailers?.join("\n"),
  );
}

/** The repository's own trailers, with the name of the model that writes patches in place of `{model}`. */
export function trailersOf(config: Config, defaultModel: string | null): string[] {
  const model = config.agents.fixer.model ?? config.model ?? defaultModel ?? "a model";
  return config.pull_request.trailers.map((line) => line.replaceAll("{model}", () => model));
}
