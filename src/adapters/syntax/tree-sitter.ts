import { digestOf, memoised } from "../../core/memo.js";
import { offLoop } from "../../core/off-loop.js";
import type { Grammar, Syntax } from "../../core/ports/syntax.js";
import * as parsers from "./parsers.js";
import { plainTree } from "./plain-tree.js";
import { shellSteps } from "./shell-steps.js";

const PARSERS = "adapters/syntax/parsers.js";
const newFault = offLoop(PARSERS, parsers.newFault);
const skeleton = offLoop(PARSERS, parsers.skeleton);
const definitions = offLoop(PARSERS, parsers.definitions);
const normalise = offLoop(PARSERS, parsers.normalise);
const tree = offLoop(PARSERS, parsers.tree);
const steps = offLoop("adapters/syntax/shell-steps.js", shellSteps);

/** A file that is too much for its parser is treated as one with no grammar. */
const parsing = (grammars: Grammar[]): Syntax => ({
  newFault: async (path, before, content) =>
    (await newFault({ grammars, path, before, content }, Math.max(content.length, before?.length ?? 0))) ?? null,
  skeleton: async (path, content) =>
    (await skeleton({ grammars, path, content }, content.length)) ?? parsers.decode(content),
  definitions: async (path, content) => (await definitions({ grammars, path, content }, content.length)) ?? [],
  normalise: async (path, content) =>
    (await normalise({ grammars, path, content }, content.length)) ?? parsers.decode(content),
  shellSteps: async (command) => (await steps(command, command.length)) ?? null,
  tree: (path, text) => treeOf(grammars, path, text),
  shellTree: (script) => treeOf([{ name: "bash", endings: [".sh"] }], "script.sh", script),
});

async function treeOf(grammars: Grammar[], path: string, text: string): ReturnType<Syntax["tree"]> {
  const flat = await tree({ grammars, path, text }, text.length);
  return flat ? { root: plainTree(flat, text), isSound: flat.isSound } : null;
}

/** An edit, the judge and the vote each parse the same file, which takes a large one a few tenths of a second. */
export function treeSitterSyntax(grammars: Grammar[]): Syntax {
  const parsed = parsing(grammars);
  return {
    ...parsed,
    newFault: memoised(16, digestOf, parsed.newFault),
    definitions: memoised(16, digestOf, parsed.definitions),
    normalise: memoised(16, digestOf, parsed.normalise),
  };
}
