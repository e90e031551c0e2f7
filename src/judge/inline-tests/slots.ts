import type { Syntax } from "../../core/ports/syntax.js";
import { fromEach } from "../../ecosystems/ecosystems.js";
import type { InlineTests, Slot } from "../../ecosystems/inline-tests.js";

/** One version of a source file, with its slots under keys that every version shares. */
export interface SlottedSource {
  text: string;
  slots: Map<string, Slot>;
  /** False when the grammar had to guess, and so may have missed a slot. */
  isSound: boolean;
}

interface Splice {
  start: number;
  end: number;
  insert: string;
}

const LANGUAGES = fromEach(({ inlineTests }) => inlineTests);

export function inlineTestsFor(path: string): InlineTests | undefined {
  return LANGUAGES.find(({ files }) => files.test(path));
}

export async function slotted(syntax: Pick<Syntax, "tree">, path: string, text: string): Promise<SlottedSource> {
  const parsed = await syntax.tree(path, text);
  const slots = new Map<string, Slot>();
  const seen = new Map<string, number>();
  for (const slot of (parsed && inlineTestsFor(path)?.slots(parsed.root, text)) ?? []) {
    const key = JSON.stringify([slot.parent, slot.name, slot.code !== null]);
    seen.set(key, (seen.get(key) ?? 0) + 1);
    slots.set(`${key} ${seen.get(key)}`, slot);
  }
  return { text, slots, isSound: parsed?.isSound ?? false };
}

/** Python's prompts with what they print, or else fenced blocks. */
export function examplesIn(documentation: string): string[] {
  const text = documentation.replace(/\r|("""|''')$/g, "").replace(/^[ \t]*(\/\/[/!])?[ \t]*/gm, "");
  return text.match(/>>> .*(\n(?!>>> ).+)*/g) ?? text.match(/```.*?```/gs) ?? [];
}

/** The target's text, with the slots under these keys as the source has them. Nothing else in it changes. */
export function withSlots(target: SlottedSource, source: SlottedSource, keys: string[]): string {
  const newline = newlineOf(target.text);
  const adapted = (text: string): string =>
    newline === newlineOf(source.text) ? text : text.replace(/\r?\n/g, newline);
  const splices = keys.flatMap((key) => spliceFor(key, target, source) ?? []);
  let [result, at] = ["", 0];
  for (const { start, end, insert } of splices.sort((a, b) => a.start - b.start || a.end - b.end)) {
    result += target.text.slice(at, start) + adapted(insert);
    at = Math.max(at, end);
  }
  return result + target.text.slice(at);
}

function spliceFor(key: string, target: SlottedSource, source: SlottedSource): Splice | null {
  const [place, wanted] = [target.slots.get(key), source.slots.get(key)];
  // The examples of an item that is gone have nowhere to go. Their cases are then missed by name.
  if (!place) return wanted?.code ? insertion(wanted, target, source) : null;
  const { start } = place;
  const end = start + place.text.length;
  if (!wanted?.text) {
    if (place.code) return { start: start - spaceBefore(target.text, start).length, end, insert: "" };
    return place.text ? { start, end: end + spaceAfter(target.text, end).length, insert: "" } : null;
  }
  if (place.text) return { start, end, insert: wanted.text };
  const indent = spaceBefore(target.text, start).split("\n").at(-1);
  const gap = spaceAfter(source.text, wanted.start + wanted.text.length).replace(/[ \t]*$/, "");
  return { start, end, insert: `${wanted.text}${gap || newlineOf(source.text)}${indent}` };
}

/** New tests go after the nearest of the items above them that the target has too. */
function insertion(wanted: Slot, target: SlottedSource, source: SlottedSource): Splice | null {
  if (!target.isSound && target.text.includes(wanted.text)) return null;
  const entries = [...source.slots];
  const above = entries.slice(
    0,
    entries.findIndex(([, slot]) => slot === wanted),
  );
  const [key = ""] = above.findLast(([each, { parent }]) => parent === wanted.parent && target.slots.has(each)) ?? [];
  const at = target.slots.get(key)?.end;
  if (at === undefined) return null;
  const newline = newlineOf(source.text);
  const gap = spaceBefore(source.text, wanted.start);
  const isFirst = target.text.slice(0, at).trim() === "";
  const insert = isFirst ? wanted.text + newline : (gap.includes("\n") ? gap : newline) + wanted.text;
  return { start: at, end: at, insert };
}

const newlineOf = (text: string): string => (text.includes("\r\n") ? "\r\n" : "\n");
const spaceAfter = (text: string, at: number): string => /^\s*/.exec(text.slice(at))?.[0] ?? "";

/** A byte order mark counts as white space in JavaScript, but is none. */
function spaceBefore(text: string, at: number): string {
  return text.slice(text.slice(0, at).trimEnd().length, at).replace("\uFEFF", "");
}
