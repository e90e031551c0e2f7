import { XMLValidator } from "fast-xml-parser";
import { type ParseError, parse as parseJsonc, printParseErrorCode } from "jsonc-parser";
import { parse as parseToml, TomlError } from "smol-toml";
import { type Document, isAlias, isMap, isScalar, parseAllDocuments, visit } from "yaml";
import { z } from "zod";
import { parseJson } from "../json.js";
import type { SyntaxFault } from "../ports/syntax.js";

/** Gives the first place where a text cannot be read, or null when all of it can. */
export type Reader = (text: string) => SyntaxFault | null;

const at = (text: string, offset: number, what: string): SyntaxFault => ({
  line: text.slice(0, offset).split("\n").length,
  text: what,
});

function jsonReader(withComments: boolean): Reader {
  return (text) => {
    if (parseJson(text) !== undefined) return null;
    const errors: ParseError[] = [];
    parseJsonc(text, errors, { disallowComments: !withComments, allowTrailingComma: withComments });
    const [first] = errors;
    if (!first) return null;
    const words = printParseErrorCode(first.error).replace(/(?<=[a-z])[A-Z]/g, " $&");
    return at(text, first.offset, words.toLowerCase());
  };
}

export const json = jsonReader(false);
export const jsonWithComments = jsonReader(true);

export const jsonLines: Reader = (text) => {
  for (const [index, line] of text.split("\n").entries()) {
    const fault = line.trim() ? json(line) : null;
    if (fault) return { ...fault, line: index + 1 };
  }
  return null;
};

const notebookSchema = z.object({
  nbformat: z.number(),
  cells: z.array(z.object({ cell_type: z.string(), source: z.union([z.string(), z.array(z.string())]) })),
});

export const notebook: Reader = (text) => {
  const fault = json(text);
  if (fault) return fault;
  const issue = notebookSchema.safeParse(parseJson(text)).error?.issues[0];
  return issue ? { line: 1, text: `a notebook needs a valid ${issue.path.join(".") || "object"}` } : null;
};

/** A tag that the library does not know, such as `!Ref`, is only a warning to it. */
function yamlReader(withRepeatedKeys: boolean): Reader {
  return (text) => {
    // The library's own check for repeated keys takes time in the square of their number.
    for (const document of parseAllDocuments(text, { uniqueKeys: false, prettyErrors: false })) {
      const [error] = document.errors;
      const fault = error ? at(text, error.pos[0], error.message) : yamlMeaningFault(text, document, withRepeatedKeys);
      if (fault) return fault;
    }
    return null;
  };
}

function yamlMeaningFault(text: string, document: Document, withRepeatedKeys: boolean): SyntaxFault | null {
  const anchors = new Set<string | undefined>();
  let fault: SyntaxFault | null = null;
  visit(document, {
    Node(_, node) {
      if (!isAlias(node)) anchors.add(node.anchor);
      else if (!anchors.has(node.source)) fault = at(text, node.range?.[0] ?? 0, `no anchor is named ${node.source}`);
      const keys = new Set<unknown>();
      for (const { key } of isMap(node) && !withRepeatedKeys ? node.items : []) {
        if (!isScalar(key) || key.source === "<<") continue;
        if (keys.has(key.value)) fault ??= at(text, key.range?.[0] ?? 0, `the key ${key.source} is repeated`);
        keys.add(key.value);
      }
      return fault ? visit.BREAK : undefined;
    },
  });
  return fault;
}

export const yaml = yamlReader(false);
export const yamlWithRepeatedKeys = yamlReader(true);

export const toml: Reader = (text) => {
  try {
    parseToml(text, { integersAsBigInt: true });
    return null;
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    return { line: error.line, text: error.message.replace(/^Invalid TOML document: |\n[\s\S]*/g, "") };
  }
};

export const xml: Reader = (text) => {
  const result = XMLValidator.validate(text);
  return result === true ? null : { line: result.err.line, text: result.err.msg.replace(/\.$/, "") };
};
