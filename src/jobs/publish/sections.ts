import { bullets, folded, paragraphs } from "../../core/markdown/layout.js";
import { block, code, prose } from "../../core/markdown/safe.js";
import type { FileChange } from "../../core/ports/repository.js";
import type { Report } from "../../core/report.js";
import { oneLine, some } from "../../core/text.js";
import type { Finding } from "../../core/verdict.js";
import { type Note, renderNote } from "../run/notes.js";

export function codeList(items: string[], limit: number): string {
  return some(
    items.map((item) => code(item, 120)),
    limit,
  );
}

export function bugReport({ title, summary, rootCause, locations }: Report): string {
  return paragraphs(
    `**${prose(oneLine(title, 200), 600)}**`,
    prose(summary, 5000),
    rootCause && prose(`**Root cause.**${/^\s*[`~]{3}/.test(rootCause) ? "\n\n" : " "}${rootCause.trim()}`, 4000),
    locations.length > 0 && `**Where.** ${codeList(locations, 8)}`,
  );
}

export function output(text: string | undefined, label = "Output"): string | undefined {
  return text?.trim() ? folded(label, block(text, 2500)) : undefined;
}

export function findingList(findings: Finding[]): string {
  return paragraphs(
    bullets(
      findings.map(({ text }) => text),
      6,
    ),
    output(findings.find((finding) => finding.output)?.output),
  );
}

export function describeChange({ path, status, lines }: FileChange): string {
  const size = lines ? `+${lines.added} −${lines.removed}` : "binary";
  return `${code(path)} (${status === "modified" ? size : `${status === "added" ? "new" : status}, ${size}`})`;
}

export function noteList(notes: Note[]): string[] {
  return [...new Set(notes.map(renderNote))].map((note) => note.replace(/^/gm, "> "));
}
