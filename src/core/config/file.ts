import { CST, type Document, isMap, isNode, isScalar, Lexer, LineCounter, Parser, parseDocument } from "yaml";
import { z } from "zod";
import { ExplainedError, messageOf } from "../errors.js";
import { explain } from "./advice.js";
import { keysOf, unwrapped } from "./keys.js";
import { type Config, configSchema } from "./schema.js";

export interface ConfigFile {
  /** How messages name it. */
  name: string;
  text: string;
}

/** Some of the settings, in the file's own shape. */
export type ConfigLayer = { [key: string]: unknown };

export interface ConfigFault {
  line: number;
  message: string;
}

export class ConfigError extends ExplainedError {
  constructor(
    readonly file: string,
    readonly faults: ConfigFault[],
  ) {
    super(faults.map(({ line, message }) => `${file}, line ${line}: ${message}`).join("\n"));
  }
}

const MAX_CHARACTERS = 65_536;
/** A run stops when less is left for a reply. */
const LEAST_TOKENS = 512;
const MAX_DEPTH = 20;
const MAX_ALIASES = 20;
const MAX_TOKENS = 5000;
/** What copying from a web page brings along, and YAML's own errors would not name. */
const PASTED: [RegExp, string][] = [
  [/^```/, "this is a Markdown code fence. Remove it, and the one that closes it."],
  [/^[ \w:-]*\u00A0/, "this has a no-break space. Type an ordinary space in its place."],
];

/** The effective settings: the defaults under each layer in turn. */
export function resolveConfig(...layers: ConfigLayer[]): Config {
  return configSchema.parse(layers.reduce(merge, {}));
}

/** Reads one file, or throws a ConfigError that names every fault in it. */
export function parseConfigFile({ name, text }: ConfigFile): ConfigLayer {
  const refuse = (message: string): ConfigError => new ConfigError(name, [{ line: 1, message }]);
  if (text.length > MAX_CHARACTERS) throw refuse(`the file is over ${MAX_CHARACTERS} characters long. Shorten it.`);
  if (text.includes("\0")) throw refuse("the file is not UTF-8 text. Save it as UTF-8.");

  const pasted = text
    .split(/\r\n?|\n/)
    .flatMap((content, index) =>
      PASTED.filter(([pattern]) => pattern.test(content)).map(([, message]) => ({ line: index + 1, message })),
    );
  if (pasted.length > 0) throw new ConfigError(name, pasted.slice(0, 1));

  const source = text.replace(/\r(?!\n)/g, "\n");
  const excess = excessIn(source);
  if (excess) throw new ConfigError(name, [excess]);

  const lineCounter = new LineCounter();
  const document = parseDocument(source, { lineCounter, prettyErrors: false, merge: true });
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line;
  const [syntax] = document.errors;
  if (syntax) {
    throw new ConfigError(name, [
      { line: lineAt(syntax.pos[0]), message: `this is not valid YAML. ${syntax.message}.` },
    ]);
  }

  let layer: unknown;
  try {
    layer = withoutEmptySections(document.toJS() ?? {}, configSchema);
  } catch (error) {
    throw refuse(`this is not valid YAML. ${messageOf(error)}.`);
  }
  if (!isLayer(layer)) throw refuse('expected settings of the form "key: value".');

  const faults = (configSchema.safeParse(layer, { reportInput: true }).error?.issues ?? [])
    .flatMap(explain)
    .map(({ path, message }) => ({ line: lineAt(offsetOf(document, path)), message }))
    .sort((a, b) => a.line - b.line);
  if (faults.length > 0) throw new ConfigError(name, faults);
  return layer;
}

/** Throws a ConfigError when the last file, over those before it, leaves settings with which no run could ever start. */
export function refuseUnworkable(files: ConfigFile[]): void {
  const file = files.at(-1);
  if (!file) return;
  const { budget } = resolveConfig(...files.map(parseConfigFile));
  const periods = (["usd_per_day", "usd_per_month"] as const).filter((key) => budget.usd_per_issue > budget[key]);
  const conflicts = periods.map((key) => ({
    keys: ["usd_per_issue", key],
    message: `"budget.usd_per_issue" is ${budget.usd_per_issue} and "budget.${key}" is ${budget[key]}, so no run could start. Lower the first, or raise the second.`,
  }));
  if (budget.tokens < LEAST_TOKENS) {
    const message = `"budget.tokens" is ${budget.tokens}, which no call to a model fits in. Raise it, or remove it to use the default.`;
    conflicts.push({ keys: ["tokens"], message });
  }
  if (conflicts.length === 0) return;
  const lineCounter = new LineCounter();
  const document = parseDocument(file.text.replace(/\r(?!\n)/g, "\n"), { lineCounter, merge: true });
  const faults = conflicts.map(({ keys, message }) => {
    const key = keys.find((each) => document.hasIn(["budget", each])) ?? "";
    return { line: lineCounter.linePos(offsetOf(document, ["budget", key])).line, message };
  });
  throw new ConfigError(file.name, faults);
}

/** Anyone's pull request can bring a file here, and a short one can keep the parser busy for minutes. */
function excessIn(source: string): ConfigFault | null {
  const lineCounter = new LineCounter();
  lineCounter.addNewLine(0);
  const parser = new Parser(lineCounter.addNewLine);
  const seen = { tokens: 0, aliases: 0 };
  for (const token of new Lexer().lex(source)) {
    // The parser works only while its output is read.
    Array.from(parser.next(token));
    const type = CST.tokenType(token);
    if (type !== "space" && type !== "newline" && type !== "comment") seen.tokens++;
    if (type === "alias") seen.aliases++;
    const message =
      (parser.stack.length > MAX_DEPTH &&
        `this is nested over ${MAX_DEPTH} deep. No setting is; check the brackets.`) ||
      (seen.aliases > MAX_ALIASES && `the file has over ${MAX_ALIASES} aliases. Write their values out.`) ||
      (seen.tokens > MAX_TOKENS && "the file has too many entries. Move long lists of commands to a script.");
    if (message) return { line: lineCounter.lineStarts.length, message };
  }
  return null;
}

function isLayer(value: unknown): value is ConfigLayer {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function merge(under: ConfigLayer, over: ConfigLayer): ConfigLayer {
  const merged = Object.entries(over).map(([key, value]) => {
    const below = under[key];
    return [key, isLayer(below) && isLayer(value) ? merge(below, value) : value];
  });
  return { ...under, ...Object.fromEntries(merged) };
}

/** YAML reads a section whose keys are all commented out as null; it means "no settings here". */
function withoutEmptySections(value: unknown, schema: unknown): unknown {
  const inner = unwrapped(schema);
  if (value === null && (inner instanceof z.ZodObject || inner instanceof z.ZodRecord)) return {};
  if (!isLayer(value) || !(inner instanceof z.ZodObject)) return value;
  const known = keysOf(inner);
  return Object.fromEntries(
    Object.entries(value).map(([key, each]) => [key, withoutEmptySections(each, known.get(key))]),
  );
}

/** Where the deepest key of `path` that the file spells out begins. */
function offsetOf(document: Document, path: string[]): number {
  const parent = document.getIn(path.slice(0, -1), true);
  const key = isMap(parent) && parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key;
  if (isNode(key) && key.range) return key.range[0];
  return path.length > 1 ? offsetOf(document, path.slice(0, -1)) : 0;
}

/** The files that would hold once `proposed` is the repository's own. The organisation's is named with its owner. */
export function withProposed(files: ConfigFile[], proposed: ConfigFile): ConfigFile[] {
  return [...files.filter(({ name }) => !name.startsWith(".github/")), proposed];
}
