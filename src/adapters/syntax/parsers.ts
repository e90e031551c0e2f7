import { newDataFault } from "../../core/data-files/faults.js";
import type { Definition, SyntaxFault } from "../../core/ports/syntax.js";
import { newCodeFault } from "./faults.js";
import { grammarOf, withTree } from "./grammars.js";
import { normaliseText, normaliseTree } from "./normalise.js";
import { definitionsOf, skeletonOf } from "./outline.js";
import { type FlatTree, flatTree } from "./plain-tree.js";

interface Source {
  path: string;
  content: Uint8Array;
}

/** A larger file is generated or minified, and its tree would take hundreds of megabytes. It has no grammar. */
export const LARGEST_PARSED_FILE = 1024 * 1024;

function grammarFor(path: string, size: number): string | undefined {
  return size <= LARGEST_PARSED_FILE ? grammarOf(path) : undefined;
}

export async function newFault({
  path,
  before,
  content,
}: Source & { before: Uint8Array | null }): Promise<SyntaxFault | null> {
  const grammar = grammarFor(path, Math.max(content.length, before?.length ?? 0));
  return grammar
    ? newCodeFault(grammar, before ? decode(before) : "", decode(content))
    : newDataFault(path, before, content);
}

export async function skeleton({ path, content }: Source): Promise<string> {
  const [grammar, text] = [grammarFor(path, content.length), decode(content)];
  return grammar ? withTree(grammar, text, (root) => (root.hasError ? text : skeletonOf(root, text))) : text;
}

export async function definitions({ path, content }: Source): Promise<Definition[]> {
  const grammar = grammarFor(path, content.length);
  return grammar ? withTree(grammar, decode(content), definitionsOf) : [];
}

export async function normalise({ path, content }: Source): Promise<string> {
  const [grammar, text] = [grammarFor(path, content.length), decode(content)];
  return grammar ? withTree(grammar, text, (root) => normaliseTree(grammar, root, text)) : normaliseText(text);
}

export async function tree({
  path,
  text,
}: {
  path: string;
  text: string;
}): Promise<(FlatTree & { isSound: boolean }) | null> {
  const grammar = grammarFor(path, text.length);
  return grammar ? withTree(grammar, text, (root) => ({ ...flatTree(root), isSound: !root.hasError })) : null;
}

export function decode(content: Uint8Array): string {
  return new TextDecoder().decode(content).replaceAll("\r\n", "\n");
}
