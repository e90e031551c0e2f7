import { posix } from "node:path";
import { z } from "zod";
import type { Check } from "../../core/environment.js";
import { shellWord } from "../../core/shell.js";
import { type FileLinter, fileByFile } from "../file-by-file.js";
import type { Folder } from "../folder.js";
import { callsOf } from "../habits.js";
import { iniSection, type PythonProject } from "./project.js";

const filters = { files: z.string().catch(""), exclude: z.string().catch("") };
const hookSchema = z.object({
  id: z.string().catch(""),
  args: z.array(z.coerce.string()).optional().catch(undefined),
  stages: z.array(z.string()).catch([]),
  entry: z.string().optional().catch(undefined),
  pass_filenames: z.boolean().catch(true),
  ...filters,
});
export const preCommitSchema = z.object({
  repos: z
    .array(z.object({ repo: z.string(), rev: z.coerce.string().optional(), hooks: z.array(hookSchema).catch([]) }))
    .catch([]),
  ...filters,
});
type PreCommit = z.infer<typeof preCommitSchema>;

const FILE_LINTERS: FileLinter[] = [
  { program: /^ruff check --no-fix/, names: "*.{py,pyi}", options: ["--force-exclude"] },
  { program: /^flake8/, names: "*.py", options: [] },
];
const WRITES =
  /^--(fix|fix-only|unsafe-fixes|show-fixes|exit-non-zero-on-fix|diff|no-fix|install-types|non-interactive)$/;

interface Linter {
  command: string;
  /** Regular expressions: how a script calls it, and the id of its pre-commit hook. */
  called: string;
  hook: RegExp;
  /** What its hook passes when the repository gives no `args`. */
  hookDefaults: string[];
  isConfigured: boolean;
  /** Its arguments when only its settings show that it is used. */
  usual: string;
}

/** Each linter as the repository calls it: in a script or CI job, or else as a hook. */
export async function checksOf(
  folder: Folder,
  project: PythonProject,
  habits: string,
  hooks: PreCommit,
): Promise<Check[]> {
  return (await lintersOf(folder, project)).flatMap((linter) => {
    const withWords = (words: string[]): string =>
      [linter.command, ...words.filter((word) => word !== "" && !WRITES.test(word))].join(" ");
    // In a repository of several projects, a call may be another's.
    const call = callsOf(habits, linter.called)
      .map((words) => words.split(" "))
      .find((words) => namesOwnFiles(words, folder) && !words.some((word) => /^--(version|exit-zero)$/.test(word)));
    if (call) return [fileByFile(withWords(call), folder, FILE_LINTERS)];

    const hook = hooks.repos
      .flatMap((repo) => repo.hooks)
      .find(({ id, stages, entry }) => linter.hook.test(id) && !entry && stages.join() !== "manual");
    if (hook) {
      const words = (hook.args ?? linter.hookDefaults).map((word) =>
        /^[\w=.,/-]+$/.test(word) ? word : shellWord(word),
      );
      if (!hook.pass_filenames) return [fileByFile(withWords(words), folder, FILE_LINTERS)];
      const excludes = linter.command.startsWith("ruff") ? ["--force-exclude"] : [];
      return [{ command: withWords([...words, ...excludes, "{files}"]), files: filesOf(folder, [hooks, hook]) }];
    }
    const mayRun = habits === "" || new RegExp(`\\b${linter.called}\\b`).test(habits);
    return linter.isConfigured && mayRun ? [fileByFile(withWords([linter.usual]), folder, FILE_LINTERS)] : [];
  });
}

async function lintersOf(folder: Folder, { pyproject, setupCfg, tox, metadata }: PythonProject): Promise<Linter[]> {
  const ini = `${setupCfg}\n${tox}`;
  const listsFiles = /^(files|packages) *=/m.test(
    `${iniSection(metadata, "tool.mypy")}\n${iniSection(ini, "mypy")}\n${await folder.text("mypy.ini")}`,
  );
  return [
    {
      command: "ruff check --no-fix",
      called: "ruff(?: check|(?![ -]format|-pre-commit))",
      hook: /^ruff(-check)?$/,
      hookDefaults: [],
      isConfigured: "ruff" in pyproject.tool || folder.hasAny("{,.}ruff.toml"),
      usual: "",
    },
    {
      command: "flake8",
      called: "flake8",
      hook: /^flake8$/,
      hookDefaults: [],
      isConfigured: folder.has(".flake8") || iniSection(ini, "flake8") !== "",
      usual: "",
    },
    {
      command: "mypy",
      called: "mypy",
      hook: /^mypy$/,
      hookDefaults: ["--ignore-missing-imports", "--scripts-are-modules"],
      isConfigured: "mypy" in pyproject.tool || folder.hasAny("{,.}mypy.ini") || iniSection(ini, "mypy") !== "",
      usual: listsFiles ? "" : folder.hasAny("src/**/*.py") ? "src" : ".",
    },
  ];
}

function namesOwnFiles(words: string[], folder: Folder): boolean {
  const paths = words.filter((word, index) => /^[^-]/.test(word) && !words[index - 1]?.startsWith("-"));
  return paths.every((path) => folder.hasAny(posix.normalize(path), posix.join(path, "**")));
}

/** pre-commit chooses files by regular expression. These globs take the same ones, and new files beside them. */
function filesOf(folder: Folder, rules: { files: string; exclude: string }[]): string[] {
  const paths = folder.matching(["**/*.py"]);
  const tests = rules.map(({ files, exclude }) => ({ wanted: patternOf(files), unwanted: patternOf(exclude) }));
  const left = new Set(
    paths.filter((path) =>
      tests.some(
        ({ wanted, unwanted }) => wanted?.(folder.fromRoot(path)) === false || unwanted?.(folder.fromRoot(path)),
      ),
    ),
  );
  if (left.size === 0) return ["**/*.py"];
  const mixed = new Set([...left].map((path) => posix.dirname(path)));
  const taken = paths.filter((path) => !left.has(path));
  return [...new Set(taken.map((path) => (mixed.has(posix.dirname(path)) ? path : posix.join(path, "../*.py"))))];
}

/**
 * Reads the alternatives of a pattern as plain paths with wildcards. The repository's own expression is never run,
 * since one can be written to take for ever.
 */
function patternOf(pattern: string): ((path: string) => boolean) | null {
  const plain = pattern.replace(/^\(\?x\)|#.*|\s/g, "").replaceAll("(?:", "(");
  if (plain === "") return null;
  const [, before = "", group = plain, after = ""] = /^([^()|]*)\(([^()]*)\)([^()|]*)$/.exec(plain) ?? [];
  const alternatives = group.split("|").map((middle) => `${before}${middle}${after}`);
  return (path) =>
    alternatives.some((alternative) => {
      let from = 0;
      return alternative.split(/\.[*+]/).every((piece) => {
        const literal = piece.replaceAll("\\", "");
        const at = `^${path}$`.indexOf(literal, from);
        from = at + literal.length;
        return at >= 0;
      });
    });
}
