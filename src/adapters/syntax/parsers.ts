import { extname } from "node:path";
import { newDataFault } from "../../core/data-files/faults.js";
import type { Definition, Grammar, SyntaxFault } from "../../core/ports/syntax.js";
import { newCodeFault } from "./faults.js";
import { withTree } from "./grammars.js";
import { normaliseText, normaliseTree } from "./normalise.js";
import { definitionsOf, skeletonOf } from "./outline.js";
import { type FlatTree, flatTree } from "./plain-tree.js";

interface Source {
  grammars: Grammar[];
  path: string;
  content: Uint8Array;
}

/** A larger file is generated or minified, and its tree would take hundreds of megabytes. It has no grammar. */
export const LARGEST_PARSED_FILE = 1024 * 1024;

function grammarFor(grammars: Grammar[], path: string, size: number): Grammar | undefined {
  return size <= LARGEST_PARSED_FILE ? grammars.find(({ endings }) => endings.includes(extname(path))) : undefined;
}

export async function newFault({
  grammars,
  path,
  before,
  content,
}: Source & { before: Uint8Array | null }): Promise<SyntaxFault | null> {
  const grammar = grammarFor(grammars, path, Math.max(content.length, before?.length ?? 0));
  return grammar
    ? newCodeFault(grammar, before ? decode(before) : "", decode(content))
    : newDataFault(path, before, content);
}

export async function skeleton({ grammars, path, content }: Source): Promise<string> {
  const [grammar, text] = [grammarFor(grammars, path, content.length), decode(content)];
  return grammar ? withTree(grammar, text, (root) => (root.hasError ? text : skeletonOf(root, text))) : text;
}

export async function definitions({ grammars, path, content }: Source): Promise<Definition[]> {
  const grammar = grammarFor(grammars, path, content.length);
  return grammar ? withTree(grammar, decode(content), definitionsOf) : [];
}

export async function normalise({ grammars, path, content }: Source): Promise<string> {
  const [grammar, text] = [grammarFor(grammars, path, content.length), decode(content)];
  return grammar ? withTree(grammar, text, (root) => normaliseTree(grammar, root, text)) : normaliseText(text);
}

export async function tree({
  grammars,
  path,
  text,
}: {
  grammars: Grammar[];
  path: string;
  text: string;
}): Promise<(FlatTree & { isSound: boolean }) | null> {
  const grammar = grammarFor(grammars, path, text.length);
  return grammar ? withTree(grammar, text, (root) => ({ ...flatTree(root), isSound: !root.hasError })) : null;
}

export function decode(content: Uint8Array): string {
  return new TextDecoder().decode(content).replaceAll("\r\n", "\n");
}
