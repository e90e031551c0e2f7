import { posix } from "node:path";
import type { SyntaxFault } from "../ports/syntax.js";
import * as read from "./readers.js";

/** A larger file takes too much memory to parse, and is left to the repository's own tools. */
const LARGEST_CHECKED_FILE = 2 * 1024 * 1024;

/** Files whose tools allow comments and trailing commas. */
const COMMENTED_JSON = new RegExp(
  `(^|/)(${[
    String.raw`\.(vscode|devcontainer|zed)/.*\.json`,
    String.raw`[^/]*\.(jsonc|code-workspace|code-snippets)`,
    String.raw`([^/]*[.-])?[jt]sconfig[^/]*\.json`,
    String.raw`(appsettings|launchSettings)[^/]*\.json`,
    String.raw`\.?(eslintrc|oxlintrc|babelrc|babel\.config|mocharc|markdownlint|devcontainer|cspell|renovate(rc)?)\.json`,
    String.raw`(api-extractor|deno|turbo|tslint|typedoc|nx|project|angular|rush|wrangler|pyrightconfig|language-configuration)\.json`,
    String.raw`\.(swcrc|jshintrc)`,
  ].join("|")})$`,
);

/** Each format's readers, strictest first. A file is held to the strictest one that could read it before. */
const FORMATS: [path: RegExp, name: string, readers: read.Reader[]][] = [
  [COMMENTED_JSON, "JSON", [read.jsonWithComments]],
  [
    /\.(json|webmanifest|geojson|avsc|arb)$|(^|\/)(composer|Pipfile|flake)\.lock$/i,
    "JSON",
    [read.json, read.jsonWithComments, read.jsonLines],
  ],
  [/\.(jsonl|ndjson)$/i, "JSON Lines", [read.jsonLines]],
  [/\.ipynb$/i, "a notebook", [read.notebook, read.json]],
  [/\.(ya?ml|cff)$/i, "YAML", [read.yaml, read.yamlWithRepeatedKeys]],
  [/\.toml$|(^|\/)(Pipfile|(Cargo|uv|poetry)\.lock)$/i, "TOML", [read.toml]],
  [/\.(xml|svg|xsd|xslt?|wsdl|plist|(cs|fs|vb)proj|targets|resx|xaml|xlf|xliff|nuspec)$/i, "XML", [read.xml]],
];

const PLACEHOLDER = /(?<!\$)\{\{[^\n]{0,300}?\}\}|\{%[^\n]{0,300}?%\}|<%[^\n]{0,300}?%>|\$\{[\w.:-]+\}|@[\w.]+@/g;
const TEMPLATE_PATH = /(^|[/._-])(templates?|tmpl|tpl|scaffolds?|skeletons?|blueprints?)[/._-]|\{\{/i;

/** The name of a file's format, such as "YAML", if it is one that a parser here reads. */
export function dataFormatOf(path: string): string | undefined {
  return FORMATS.find(([pattern]) => pattern.test(path))?.[1];
}

/** Whether a path says that its file is filled in before anything reads it. */
export function isTemplatePath(path: string): boolean {
  return TEMPLATE_PATH.test(path) && !/^\.github\//.test(path) && !/^template\.ya?ml$/.test(posix.basename(path));
}

/** Where `after` cannot be read though `before` could. A new file has no `before`, and must simply be readable. */
export function newDataFault(path: string, before: Uint8Array | null, after: Uint8Array): SyntaxFault | null {
  const readers = FORMATS.find(([pattern]) => pattern.test(path))?.[2];
  if (!readers?.[0] || Math.max(after.length, before?.length ?? 0) > LARGEST_CHECKED_FILE) return null;
  const now = decode(after);
  if (!readers[0](now)) return null;

  const old = before && decode(before);
  const reader = old === null ? readerOfNew(readers, now) : readers.find((each) => !each(old));
  const fault = reader?.(now) ?? null;
  if (!reader || !fault) return null;
  if (isTemplatePath(path) && hasPlaceholders(now)) {
    // Braces in a JSON string are only text, and excuse no missing comma.
    const isOnlyQuoted = readers.includes(read.json) && !hasPlaceholders(now.replace(/"[^"\n]*"/g, ""));
    if (!isOnlyQuoted) return null;
  }
  const mayBeTemplate = old === null || hasPlaceholders(old);
  return mayBeTemplate && !reader(filledIn(now)) ? null : fault;
}

/** TypeScript's settings may have any name, and always allow comments. */
function readerOfNew(readers: read.Reader[], text: string): read.Reader | undefined {
  return readers[0] === read.json && text.includes('"compilerOptions"') ? read.jsonWithComments : readers[0];
}

const hasPlaceholders = (text: string): boolean => text.search(PLACEHOLDER) >= 0;

/** A placeholder with a line to itself is a condition or a loop. Any other stands for a value. */
function filledIn(text: string): string {
  const lines = text
    .split("\n")
    .map((line) => (line.replace(PLACEHOLDER, "").trim() ? line.replace(PLACEHOLDER, "1") : ""));
  return lines.join("\n");
}

function decode(content: Uint8Array): string {
  const mark = Buffer.from(content.subarray(0, 2)).toString("hex");
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[mark];
  return new TextDecoder(encoding).decode(content).replaceAll("\r\n", "\n");
}
