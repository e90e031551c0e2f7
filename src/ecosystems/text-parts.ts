import { isDeepStrictEqual } from "node:util";

/** For each kind of file, by its path, the part of its text that matters. */
export type Parts = [path: RegExp, partOf: (text: string) => unknown][];

export function changesPart(parts: Parts, path: string, before: string | null, after: string): boolean {
  const partOf = parts.find(([kind]) => kind.test(path))?.[1];
  return partOf !== undefined && !isDeepStrictEqual(partOf(before ?? ""), partOf(after));
}

export function lines(text: string, pattern: RegExp): string[] {
  return text
    .split("\n")
    .filter((line) => pattern.test(line))
    .map((line) => line.trim());
}

/** From each match of `start` to the end of the first braces, or of the item if it has none. No text is read twice. */
export function blocks(text: string, start: RegExp): string[] {
  const found: string[] = [];
  let end = 0;
  for (const { index } of text.matchAll(start)) {
    if (index < end) continue;
    end = index + blockLength(text.slice(index));
    found.push(text.slice(index, end));
  }
  return found;
}

function blockLength(text: string): number {
  let depth = 0;
  for (const token of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"?|'(?:[^'\\]|\\.)'|\/\/[^\n]*|[{};]/gs)) {
    if (token[0] === "{") depth++;
    const ends = token[0] === "}" ? --depth <= 0 : token[0] === ";" && depth === 0;
    if (ends) return token.index + 1;
  }
  return text.length;
}
