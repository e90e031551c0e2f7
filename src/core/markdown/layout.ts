type Part = string | false | null | undefined;

/** GitHub refuses a body over 65,536 characters, and the forge adds a hidden marker. */
export const BODY_LIMIT = 64_000;

export function paragraphs(...parts: Part[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** Whole paragraphs, less the last of the optional ones that would take a body past GitHub's limit. */
export function fitted(opening: Part[], optional: Part[], closing: Part[]): string {
  const body = paragraphs(...opening, ...optional, ...closing);
  if (body.length <= BODY_LIMIT || optional.length === 0) return body;
  return fitted(opening, optional.slice(0, -1), closing);
}

export function bullets(items: string[], limit = 20): string {
  const rest = items.length > limit ? [`… and ${items.length - limit} more`] : [];
  return [...items.slice(0, limit), ...rest].map((item) => `- ${item}`).join("\n");
}

/** A heading that starts with `>` marks a column of figures, which is set to the right. */
export function table(headings: string[], rows: string[][]): string {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replace(/(?<!\\)\\*\|/g, "\\|")).join(" | ")} |`;
  const rule = headings.map((heading) => (heading.startsWith(">") ? "---:" : "---"));
  return [headings.map((heading) => heading.replace(/^>/, "")), rule, ...rows].map(line).join("\n");
}

export function folded(summary: string, body: string): string {
  return `<details><summary>${summary}</summary>\n\n${body}\n\n</details>`;
}
