import { posix } from "node:path";
import type { Syntax } from "../../core/ports/syntax.js";
import { shellWord } from "../../core/shell.js";
import type { ShellStep, ShellWord, Span } from "../../core/shell-steps.js";
import { jsonObjectOf } from "../manifest-text.js";
import type { Narrowing } from "./runner.js";

/** The tree that a command runs in. */
export interface ReadableTree {
  paths: string[];
  /** Empty for a file that is not there. */
  text(path: string): Promise<string>;
  syntax: Pick<Syntax, "shellSteps">;
}

/** A step that starts a runner. */
export interface Invocation {
  runner: Narrowing;
  step: ShellStep;
  /** Where it runs, from the repository's root. Null when that cannot be told, or when it runs in a loop. */
  folder: string | null;
  /** The runner's own arguments. */
  words: ShellWord[];
}

export interface Replacement extends Span {
  text: string;
}

/** A command, read down through the package scripts and shells that it starts. */
export interface ReadCommand {
  invocations: Invocation[];
  /** Some step starts a program that is not known, and that may run tests of its own. */
  hasUnknownSteps: boolean;
  /** The command with each invocation edited. A script that holds one is written out in place of its name. */
  rewrite(edit: (invocation: Invocation) => Replacement[]): string;
}

const MAX_DEPTH = 5;
/** Steps that may name a runner and do not start it. */
const ONLY_NAMES =
  /^(\S*\/)?(echo|printf|cd|rm|mkdir|cp|mv|ln|cat|grep|ls|which|command|type|test) |(^| )(install|add) /;
const RUNS_NO_TESTS =
  /^(cd|pushd|popd|set|exit|true|:|\[|test|echo|printf|date|pwd|ls|mkdir|rm|cp|mv|ln|cat|tee|head|tail|grep|sleep)$/;
const RUNS_SCRIPT =
  /^(?:npm(?: -s| --silent)? (?:run(?:-script)? |(?=test\b))|(?:pnpm|yarn)(?: -s| --silent)? (?:run )?|bun run |node --run )(?:(?:-s|--silent) )?(\w[\w:.-]*)(?: (?:-s|--silent))?(?: --)?/;
/** Options that send a script to other packages. */
const ELSEWHERE = /^(-w|-ws|-r|-C|-F|--(workspaces?|recursive|filter|prefix|cwd|dir))(=|$)/;

/** Null when the command does not parse. */
export async function readCommand(
  command: string,
  start: string,
  runners: Narrowing[],
  sources: ReadableTree,
  depth = 0,
): Promise<ReadCommand | null> {
  const steps = await sources.syntax.shellSteps(command);
  if (!steps) return null;
  const parts: { invocations: Invocation[]; replace(edit: Parameters<ReadCommand["rewrite"]>[0]): Replacement[] }[] =
    [];
  let hasUnknownSteps = false;
  for (const { step, folder } of withFolders(steps, start)) {
    const inner = folder !== null && depth < MAX_DEPTH ? await innerCommand(command, step, folder, sources) : null;
    if (inner && folder !== null) {
      const read = await readCommand(inner.command, folder, runners, sources, depth + 1);
      hasUnknownSteps ||= read?.hasUnknownSteps ?? true;
      if (!read || read.invocations.length === 0) continue;
      parts.push({ invocations: read.invocations, replace: (edit) => [inner.replace(read.rewrite(edit))] });
    } else {
      const invocation = invocationOf(step, folder, runners);
      if (invocation) parts.push({ invocations: [invocation], replace: (edit) => edit(invocation) });
      else hasUnknownSteps ||= !RUNS_NO_TESTS.test(step.words[0]?.value ?? "");
    }
  }
  return {
    invocations: parts.flatMap(({ invocations }) => invocations),
    hasUnknownSteps,
    rewrite: (edit) =>
      parts
        .flatMap(({ replace }) => replace(edit))
        .sort((a, b) => b.start - a.start || b.end - a.end)
        .reduce((whole, { start, end, text }) => whole.slice(0, start) + text + whole.slice(end), command),
  };
}

/** Whether a step that may run tests has `&&` after it, so that a failing test keeps the next step from running. */
export async function chainsOnTests(command: string, syntax: ReadableTree["syntax"]): Promise<boolean> {
  if (!command.includes("&&")) return false;
  const steps = (await syntax.shellSteps(command)) ?? [];
  return [...command.matchAll(/&&/g)].some(({ index }) => {
    const before = command.slice(0, index);
    if (/(^|[;&(\n])\s*export [^;&|)\n]*$/.test(before)) return false;
    const last = steps.findLast(({ start }) => start < index);
    if (!last || last.end > index || !RUNS_NO_TESTS.test(last.words[0]?.value ?? "")) return true;
    // An earlier failure can be passed on: by these programs, by the end of a group, or by a pipe under `pipefail`.
    return (
      /^(exit|test|\[|grep)$/.test(last.words[0]?.value ?? "") ||
      /[;)}\n]/.test(before.slice(last.end)) ||
      /\|\s*$/.test(before.slice(0, last.start))
    );
  });
}

/** Each step with the folder that the steps before it leave the shell in. */
function withFolders(steps: ShellStep[], start: string): { step: ShellStep; folder: string | null }[] {
  const moves: { shell: string; folder: string | null }[] = [{ shell: "", folder: start }];
  return steps.map((step) => {
    const shell = step.subshells.map((at) => `${at}/`).join("");
    const folder = moves.findLast((move) => shell.startsWith(move.shell))?.folder ?? null;
    const [program, target] = step.words.map(({ value }) => value).filter((value) => value !== "--");
    if (/^(cd|pushd|popd)$/.test(program ?? "")) {
      const known = folder !== null && target && !/^[-/~]/.test(target);
      moves.push({ shell, folder: known ? posix.join(folder, target, ".") : null });
    }
    return { step, folder: step.repeats ? null : folder };
  });
}

function invocationOf(step: ShellStep, folder: string | null, runners: Narrowing[]): Invocation | null {
  const values = step.words.map(({ value }) => value?.replace(/\s/g, "_") ?? "$");
  const upTo = (length: number): string => values.slice(0, length).join(" ");
  for (let length = 1; length <= values.length; length++) {
    const runner = runners.find(({ program }) => program.test(upTo(length)));
    if (!runner) continue;
    if (ONLY_NAMES.test(upTo(length)) || values.includes("--version")) return null;
    // `vitest run` is one program, though `vitest` alone would do; and so is `uv run --with pytest pytest`.
    const words = step.words.slice(
      length < values.length && runner.program.test(upTo(length + 1)) ? length + 1 : length,
    );
    return { runner, step, folder, words };
  }
  return null;
}

interface InnerCommand {
  command: string;
  replace(rewritten: string): Replacement;
}

/** The command that `bash -c` is given, or the package script that the step runs. */
async function innerCommand(
  outer: string,
  step: ShellStep,
  folder: string,
  sources: ReadableTree,
): Promise<InnerCommand | null> {
  const values = step.words.map(({ value }) => value ?? "$");
  const [first, , given] = step.words;
  if (given?.value && /^(\S*\/)?(ba)?sh -[a-z]*c$/.test(values.slice(0, 2).join(" "))) {
    return { command: given.value, replace: (rewritten) => ({ ...given, text: shellWord(rewritten) }) };
  }
  const [call, name] = RUNS_SCRIPT.exec(values.join(" ")) ?? [];
  if (!first || !call || !name) return null;
  const length = values.findLastIndex((_, at) => values.slice(0, at + 1).join(" ").length <= call.length) + 1;
  const rest = step.words.slice(length);
  const passesOn = values[length - 1] === "--";
  if (!passesOn && rest.some(({ value }) => ELSEWHERE.test(value ?? ""))) return null;
  const scripts: Record<string, unknown> = Object(
    jsonObjectOf(await sources.text(posix.join(folder, "package.json"))).scripts,
  );
  const [before, script, after] = [`pre${name}`, name, `post${name}`].map((key) => scripts[key]);
  if (typeof script !== "string") return null;
  // npm keeps for itself the options that come before `--`.
  const passed = rest.filter(({ value }) => passesOn || first.value !== "npm" || !value?.startsWith("-"));
  const main = [script, ...passed.map(({ start, end }) => outer.slice(start, end))].join(" ");
  const chain = [before, main, after].filter((each) => typeof each === "string" && each !== "");
  return {
    command: chain.length === 1 ? main : chain.map((each) => `(${each})`).join(" && "),
    replace: (rewritten) => ({
      start: first.start,
      end: step.end,
      text: `${scriptShell(first.value, folder, sources.paths)} ${shellWord(rewritten)}`,
    }),
  };
}

/** Runs a command as the package manager would run a script: with the installed programs on PATH. */
function scriptShell(manager: string | null, folder: string, paths: string[]): string {
  // Yarn 2 and later may make no node_modules, and then only Yarn knows where the programs are.
  if (manager === "yarn" && paths.some((path) => posix.basename(path) === ".yarnrc.yml")) return "yarn exec sh -c";
  const depth = folder === "." ? 0 : folder.split("/").length;
  const bins = Array.from({ length: depth + 1 }, (_, up) => `$PWD/${"../".repeat(up)}node_modules/.bin`);
  return `PATH="${bins.join(":")}:$PATH" sh -c`;
}
