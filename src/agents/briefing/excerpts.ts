import type { AgentSettings } from "../../core/config/schema.js";
import { readTextFile } from "../../core/edit/text-file.js";
import type { Window } from "../../core/edit/windows.js";
import type { Definition } from "../../core/ports/syntax.js";
import type { JudgingContext, ModelContext } from "../loop/context.js";

/** Parts of files, as a model is shown them. */
export interface View {
  files: { path: string; text: string }[];
  /** Exactly the lines that `files` holds. */
  windows: Window[];
}

const MOST_CHARACTERS = 36_000;
const CONTEXT_LINES = 10;
const GAP = "...";

/** The characters of code that one prompt may hold: at most about a third of the model's window. */
export function roomFor({ model, defaultModel }: ModelContext, settings: AgentSettings): number {
  return Math.min(MOST_CHARACTERS, model.abilities(settings.model ?? defaultModel).contextTokens ?? MOST_CHARACTERS);
}

export function widened({ path, first, last }: Window): Window {
  return { path, first: Math.max(1, first - CONTEXT_LINES), last: last + CONTEXT_LINES };
}

export function wholeFile(path: string): Window {
  return { path, first: 1, last: Number.MAX_SAFE_INTEGER };
}

/** The definitions that these texts name, in the order in which they are named. */
export function namedIn(texts: string[], defined: (Definition & { path: string })[]): Window[] {
  // `Cart.total` is in "Cart::total", "method: Cart.total" and "Cart.total()".
  const names = texts.flatMap((text) => text.replaceAll("::", ".").match(/[\p{L}\d_$#]+(?:\.[\p{L}\d_$#]+)*/gu) ?? []);
  return [...new Set(names)]
    .flatMap((wanted) => defined.filter(({ name }) => name === wanted || name.endsWith(`.${wanted}`)))
    .map(({ path, firstLine, lastLine }) => ({ path, first: firstLine, last: lastLine }));
}

/** The wanted lines of the base, merged. Where a file's share of the room runs out, its earlier windows have priority. */
export async function viewOf(
  { repository, base }: Pick<JudgingContext, "repository" | "base">,
  wanted: Window[],
  { room, numbered }: { room: number; numbered: boolean },
): Promise<View> {
  const paths = [...new Set(wanted.map(({ path }) => path))];
  const view: View = { files: [], windows: [] };
  let left = room;
  // The likeliest file comes last, and so inherits the room that the others did not need.
  for (const [index, path] of paths.toReversed().entries()) {
    const content = (await repository.readFile(base, path)) ?? new Uint8Array();
    const lines = readTextFile(content).lines.map(({ text }, at) => (numbered ? `${at + 1}| ${text}` : text));
    const own = wanted.filter((window) => window.path === path);
    const windows = joined(path, linesThatFit(lines, own, left / (paths.length - index)));
    const text = render(lines, windows);
    left -= text.length;
    view.files.unshift({ path, text });
    view.windows.unshift(...windows);
  }
  return view;
}

function linesThatFit(lines: string[], windows: Window[], room: number): number[] {
  const numbers = new Set<number>();
  let left = room;
  for (const { first, last } of windows) {
    for (let number = first; number <= Math.min(last, lines.length); number++) {
      if (numbers.has(number)) continue;
      const size = (lines[number - 1] ?? "").length + 1;
      if (size > left) break;
      left -= size;
      numbers.add(number);
    }
  }
  return [...numbers].sort((a, b) => a - b);
}

function joined(path: string, numbers: number[]): Window[] {
  const windows: Window[] = [];
  for (const number of numbers) {
    const open = windows.at(-1);
    if (open?.last === number - 1) open.last = number;
    else windows.push({ path, first: number, last: number });
  }
  return windows;
}

function render(lines: string[], windows: Window[]): string {
  const pieces = windows.flatMap(({ first, last }) => [...(first > 1 ? [GAP] : []), ...lines.slice(first - 1, last)]);
  return [...pieces, ...((windows.at(-1)?.last ?? 0) < lines.length ? [GAP] : [])].join("\n");
}
