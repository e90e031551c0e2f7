import { dataFormatOf, isTemplatePath } from "../../core/data-files/faults.js";
import type { Environment } from "../../core/environment.js";
import { code } from "../../core/markdown/safe.js";
import { type FileChange, isRegularFile } from "../../core/ports/repository.js";
import type { Sandbox } from "../../core/ports/sandbox.js";
import { textOf } from "../../core/text.js";
import type { Finding } from "../../core/verdict.js";
import type { SyntaxTool } from "../../ecosystems/knowledge.js";
import { syntaxToolFor } from "../../ecosystems/syntax-tools.js";
import { hasTestName, isTestFile } from "../../ecosystems/test-files.js";
import { referrersOf } from "../../judge/references.js";
import { testFilesAmong } from "../../judge/test-files.js";
import type { Testbed } from "../../judge/testbed.js";

type Source = Pick<Testbed, "repository" | "base" | "syntax" | "signal" | "environment">;

/**
 * The first file that the patch leaves unreadable, whether or not a test loads it. A data file is judged by its
 * format's parser. In code, the grammar only raises the question, and the language's own tool answers it.
 */
export async function unreadableFile(source: Source, tree: string, changes: FileChange[]): Promise<Finding | null> {
  const { repository, base, syntax } = source;
  for (const change of changes.filter((each) => each.status !== "deleted" && isRegularFile(each))) {
    const { path } = change;
    const [before, after] = await Promise.all([repository.readFile(base, path), repository.readFile(tree, path)]);
    const fault = after && (await syntax.newFault(path, before, after));
    if (!after || !fault || (!before && (await isFixture(source, tree, path)))) continue;

    const format = dataFormatOf(path);
    if (format)
      return { text: `${code(path)} cannot be read as ${format}, at line ${fault.line}: ${code(fault.text)}.` };
    const files = (await repository.listFiles(tree)).map((file) => file.path);
    const isTemplate = isTemplatePath(path) && /\{[{%]|<%/.test(textOf(after));
    const tool = isTemplate ? null : syntaxToolFor(path, textOf(after), files);
    const output = tool && (await complaintOf(source, tool, path, before, after));
    if (tool && output !== null)
      return { text: `${code(path)} has a syntax error near line ${fault.line}, which ${tool.name} confirms.`, output };
  }
  return null;
}

/** Test data may be broken on purpose, wherever it lies. A test itself may not. */
async function isFixture(source: Source, tree: string, path: string): Promise<boolean> {
  if (hasTestName(path)) return false;
  if (/(^|\/)_*fixtures?_*\//.test(path) || (await testFilesAmong(source, tree, [path], [])).has(path)) return true;
  const referrers = await referrersOf(source.repository, tree, [path], isTestFile);
  return Boolean(referrers.get(path)?.length);
}

/** What the tool says against `after`. Null if it has no objection, is not installed, or rejects `before` as well. */
async function complaintOf(
  source: Source,
  tool: SyntaxTool,
  path: string,
  before: Uint8Array | null,
  after: Uint8Array,
): Promise<string | null> {
  const [project] = await source.environment.projectsFor([path], source.signal);
  const environment: Environment = project?.environment ?? source.environment;
  const sandbox = await environment.open(source.signal);
  try {
    if ((await ask(sandbox, tool, path, before ?? Buffer.from(tool.valid))).exitCode !== 0) return null;
    const { exitCode, output } = await ask(sandbox, tool, path, after);
    return exitCode ? output : null;
  } finally {
    await sandbox.close();
  }
}

async function ask(sandbox: Sandbox, { command }: SyntaxTool, path: string, content: Uint8Array) {
  const text = `${sandbox.tmp}/fix-me.source`;
  await sandbox.writeFile(text, content);
  return sandbox.run(command, { timeoutSeconds: 60, outputLimit: 2000, env: { text, path } });
}
