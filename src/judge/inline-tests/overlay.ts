import { isUtf8 } from "node:buffer";
import type { Syntax } from "../../core/ports/syntax.js";
import type { Reproduction } from "../../core/report.js";
import type { Slot } from "../../ecosystems/inline-tests.js";
import { isRunnerSettings, isTestFile } from "../../ecosystems/test-files.js";
import type { Testbed } from "../testbed.js";
import { treeOf } from "../trees.js";
import { examplesIn, inlineTestsFor, slotted, withSlots } from "./slots.js";

/** Two versions, of a file or of a tree, that differ in their tests. */
export interface Versions<Version> {
  from: Version;
  to: Version;
}

/** A source file in a language that can keep tests inside one. Only those can be a reproduction, and never the file. */
export function mayHoldInlineTests(path: string): boolean {
  return !isTestFile(path) && !isRunnerSettings(path) && inlineTestsFor(path) !== undefined;
}

/** `tree` with the reproduction as it was frozen. A source file that holds it keeps all the rest of its changes. */
export async function overlayReproduction(
  testbed: Pick<Testbed, "repository" | "base" | "syntax">,
  tree: string,
  { patch, files }: Pick<Reproduction, "patch" | "files">,
): Promise<string> {
  return overlayTests(testbed, tree, { from: testbed.base, to: await treeOf(testbed, patch) }, files);
}

/** `tree` with the tests at these paths as `to` has them: test files whole, and source files by `carryInlineTests`. */
export async function overlayTests(
  { repository, syntax }: Pick<Testbed, "repository" | "syntax">,
  tree: string,
  versions: Versions<string>,
  paths: string[],
): Promise<string> {
  const sources = new Map<string, Uint8Array>();
  for (const path of paths.filter(mayHoldInlineTests)) {
    const [own, from, to] = await Promise.all(
      [tree, versions.from, versions.to].map((version) => repository.readFile(version, path)),
    );
    if (!own || !from || !to) continue;
    const carried = await carryInlineTests(syntax, path, own, { from, to });
    if (carried !== own) sources.set(path, carried);
  }
  const whole = paths.filter((path) => !mayHoldInlineTests(path));
  const overlaid = await repository.overlay(tree, versions.to, whole);
  return sources.size > 0 ? repository.write(overlaid, sources) : overlaid;
}

/** A source file in which the tests that differ between two other versions of it are as `to` has them. */
export async function carryInlineTests(
  syntax: Pick<Syntax, "tree">,
  path: string,
  content: Uint8Array,
  { from, to }: Versions<Uint8Array>,
): Promise<Uint8Array> {
  // Latin-1 gives back every byte of a file in any other encoding.
  const encoding = [content, from, to].every((bytes) => isUtf8(bytes)) ? "utf8" : "latin1";
  const decode = (bytes: Uint8Array): string => Buffer.from(bytes).toString(encoding);
  if (![from, to].some((bytes) => inlineTestsFor(path)?.sign.test(decode(bytes)))) return content;

  const read = (bytes: Uint8Array) => slotted(syntax, path, decode(bytes));
  const [own, before, after] = await Promise.all([read(content), read(from), read(to)]);
  const removed = [...before.slots].flatMap(([key, { code }]) => (code && !after.slots.has(key) ? key : []));
  const changed = [...after.slots].flatMap(([key, slot]) =>
    [before, own].every(({ slots }) => testsIn(slots.get(key)) !== testsIn(slot)) ? key : [],
  );
  const text = withSlots(own, after, [...changed, ...removed]);
  return text === own.text ? content : Buffer.from(text, encoding);
}

/** The words around an example are no part of it. */
function testsIn(slot: Slot | undefined): string {
  return slot?.code ? slot.text.replaceAll("\r", "") : examplesIn(slot?.text ?? "").join("\0");
}
