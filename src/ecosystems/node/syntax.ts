import type { Grammar } from "../../core/ports/syntax.js";
import { shellWord } from "../../core/shell.js";
import type { SyntaxTool } from "../knowledge.js";

export const grammars: Grammar[] = [
  // It takes the attribute in `<p class="a">` for a keyword.
  {
    name: "javascript",
    endings: [".js", ".jsx", ".mjs", ".cjs"],
    falseKeywords: /(?<=\s)(?:class|for|default|in)(?==["'{])/g,
  },
  { name: "typescript", endings: [".ts", ".mts", ".cts"] },
  { name: "tsx", endings: [".tsx"] },
];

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

const node = (type: string): string => `node --check --input-type=${type} < "$text"`;

export function syntaxToolFor(path: string, text: string, files: string[]): SyntaxTool | null {
  const isScript = /\.[cm]?jsx?$/.test(path);
  // Babel and Flow accept more than JavaScript itself does.
  const dialect = /(^|\/)(\.babelrc(\.\w+)?|babel\.config\.\w+|\.flowconfig)$/;
  if (isScript && (text.includes("@flow") || files.some((file) => dialect.test(file)))) return null;
  const hasJsx = isScript && /<\/[\w.]*>|<[A-Za-z][^<>]*\/>/.test(text.replace(/(["'`])[^"'`\n]*\1/g, ""));
  if (hasJsx || /\.([cm]?ts|[jt]sx)$/.test(path)) {
    return { name: "TypeScript", command: `node -e ${shellWord(TYPESCRIPT)}`, valid: "" };
  }
  const command = `${node("commonjs")} 2> /dev/null || ${node("module")}`;
  return isScript ? { name: "`node --check`", command, valid: "" } : null;
}
