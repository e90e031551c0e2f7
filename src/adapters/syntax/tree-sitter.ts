import { digestOf, memoised } from "../../core/memo.js";
import type { Syntax } from "../../core/ports/syntax.js";
import { newCodeFault, newJsonFault } from "./faults.js";
import { grammarOf, withTree } from "./grammars.js";
import { normaliseText, normaliseTree } from "./normalise.js";
import { definitionsOf, skeletonOf } from "./outline.js";

/** An edit, the judge and the vote each parse the same file, which takes a large one a few tenths of a second. */
export function treeSitterSyntax(): Syntax {
  const { newFault, skeleton, definitions, normalise } = parsers();
  return {
    newFault: memoised(16, digestOf, newFault),
    skeleton,
    definitions: memoised(16, digestOf, definitions),
    normalise: memoised(16, digestOf, normalise),
  };
}

function parsers(): Syntax {
  return {
    async newFault(path, before, after) {
      if (path.endsWith(".json")) return before && newJsonFault(decode(before), decode(after));
      const grammar = grammarOf(path);
      return grammar ? newCodeFault(grammar, before ? decode(before) : "", decode(after)) : null;
    },
    async skeleton(path, content) {
      const [grammar, text] = [grammarOf(path), decode(content)];
      return grammar ? withTree(grammar, text, (root) => (root.hasError ? text : skeletonOf(root, text))) : text;
    },
    async definitions(path, content) {
      const grammar = grammarOf(path);
      return grammar ? withTree(grammar, decode(content), definitionsOf) : [];
    },
    async normalise(path, content) {
      const [grammar, text] = [grammarOf(path), decode(content)];
      return grammar ? withTree(grammar, text, (root) => normaliseTree(grammar, root, text)) : normaliseText(text);
    },
  };
}

function decode(content: Uint8Array): string {
  return new TextDecoder().decode(content).replaceAll("\r\n", "\n");
}
