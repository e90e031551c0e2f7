/** The first group of each match, once each. */
export function captures(text: string, pattern: RegExp): string[] {
  return [...new Set(Array.from(text.matchAll(pattern), (match) => match[1] ?? ""))];
}

/** Drops only lines that are wholly a comment, since telling a comment from a string anywhere else takes a parser. */
export function withoutCommentLines(text: string): string {
  return text.replace(/^[ \t]*(?:\/\/(?!\/ <|go:)|\* |\/\*(?!.*\*\/)).*/gm, "");
}

/** Whether a file that is able to start programs starts any but `sleep`. `calls` matches up to the first argument. */
export function startsPrograms(text: string, calls: RegExp): boolean {
  const started = Array.from(text.matchAll(calls), ({ 0: call, index }) => text.substr(index + call.length, 40));
  return started.length === 0 || !started.every((start) => /^\s*\[?["'`]sleep(?: [\d.]+)?["'`]/.test(start));
}
