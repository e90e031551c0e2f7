import { countLines } from "./text-file.js";

/** A run of a file's lines, counted from 1, both ends included. */
export interface Window {
  path: string;
  first: number;
  last: number;
}

/** No quotation of source code matches it, however loosely. */
const HIDDEN = "\0";

/** One file's lines, with those outside its windows hidden from any search. */
export function masked(lines: string[], windows: Window[]): string[] {
  return lines.map((line, at) => (windows.some(({ first, last }) => at + 1 >= first && at < last) ? line : HIDDEN));
}

/** The windows once an edit that begins at `line` has moved what follows it. A new file is its author's to see whole. */
export function afterEdit(
  windows: Window[],
  { path, line, before, after }: { path: string; line: number; before: Uint8Array | null; after: Uint8Array },
): Window[] {
  const length = countLines(after);
  if (!before?.length) return [...windows, { path, first: 1, last: length }];
  const growth = length - countLines(before);
  return windows.map((window) => {
    // Lines that are added after a window's last still belong to it.
    if (window.path !== path || window.last + 1 < line) return window;
    return { path, first: window.first > line ? window.first + growth : window.first, last: window.last + growth };
  });
}
