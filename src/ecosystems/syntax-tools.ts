import { shellWord } from "../core/shell.js";

/** A language's own way to parse one file, without running it or resolving its imports. */
export interface SyntaxTool {
  name: string;
  /** `$text` names a copy of the file, and `$path` is its place in the repository. It fails if that does not parse. */
  command: string;
  /** A file that it accepts, which shows that the tool is installed. */
  valid: string;
}

/** The project's own TypeScript, which also reads JavaScript with JSX. */
const TYPESCRIPT = `
const { path, text } = process.env;
const ts = require("node:module").createRequire(require("node:path").resolve(path))("typescript");
const fileName = path.replace(/\\.d(\\.[cm]?ts)$/, "$1");
const input = require("node:fs").readFileSync(text, "utf8");
const { diagnostics } = ts.transpileModule(input, { fileName, reportDiagnostics: true, compilerOptions: { jsx: "preserve" } });
const errors = diagnostics.filter(({ file }) => file);
console.log(ts.formatDiagnostics(errors, { getCanonicalFileName: String, getCurrentDirectory: () => "", getNewLine: () => "\\n" }));
process.exitCode = errors.length > 0 ? 1 : 0;`;

const PYTHON = 'import ast, os; ast.parse(open(os.environ["text"], "rb").read(), os.environ["path"])';
const node = (type: string): string => `node --check --input-type=${type} < "$text"`;
const rustfmt = (edition: number): string =>
  `rustfmt --edition ${edition} --config-path "$text.toml" < "$text" > /dev/null`;

const TOOLS: [ending: RegExp, tool: SyntaxTool][] = [
  [/\.([cm]?ts|[jt]sx)$/, { name: "TypeScript", command: `node -e ${shellWord(TYPESCRIPT)}`, valid: "" }],
  [
    /\.[cm]?js$/,
    { name: "`node --check`", command: `${node("commonjs")} 2> /dev/null || ${node("module")}`, valid: "" },
  ],
  // A stub is read by type checkers, which know newer syntax than the installed Python may.
  [/\.py$/, { name: "Python", command: `"$(command -v python || echo python3)" -c ${shellWord(PYTHON)}`, valid: "" }],
  [/\.go$/, { name: "`gofmt`", command: 'gofmt -e < "$text" > /dev/null', valid: "package a\n" }],
  [
    /\.rs$/,
    {
      name: "`rustfmt`",
      command: `touch "$text.toml"; ${[2024, 2015].map((edition) => `${rustfmt(edition)} 2> /dev/null || `).join("")}${rustfmt(2021)}`,
      valid: "",
    },
  ],
];

/** Null when no tool can speak for this file. `files` are the repository's. */
export function syntaxToolFor(path: string, text: string, files: string[]): SyntaxTool | null {
  const isScript = /\.[cm]?jsx?$/.test(path);
  // Babel and Flow accept more than JavaScript itself does.
  const dialect = /(^|\/)(\.babelrc(\.\w+)?|babel\.config\.\w+|\.flowconfig)$/;
  if (isScript && (text.includes("@flow") || files.some((file) => dialect.test(file)))) return null;
  const hasJsx = isScript && /<\/[\w.]*>|<[A-Za-z][^<>]*\/>/.test(text.replace(/(["'`])[^"'`\n]*\1/g, ""));
  return TOOLS.find(([ending]) => ending.test(hasJsx ? ".jsx" : path))?.[1] ?? null;
}
