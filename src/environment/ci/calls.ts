import { posix } from "node:path";
import type { Syntax } from "../../core/ports/syntax.js";
import { shellWord } from "../../core/shell.js";
import { type Call, type CallKind, lineOf, valuesOf, type Word } from "../../ecosystems/ci-job.js";
import { CI_RULES } from "../../ecosystems/ecosystems.js";
import type { Folder } from "../../ecosystems/folder.js";
import { UNKNOWN } from "./expressions.js";
import type { ScriptStep } from "./jobs.js";
import { isPublishingName, kindByName, knownKind, publishes } from "./kinds.js";
import { pathFrom, readScript, type ScriptCommand } from "./script.js";
import { hatch } from "./tasks/hatch.js";
import { just } from "./tasks/just.js";
import { make } from "./tasks/make.js";
import { nox } from "./tasks/nox.js";
import type { Ask, TaskRunner } from "./tasks/task.js";
import { tox } from "./tasks/tox.js";
import { type Shell, wordOf } from "./words.js";
import { unwrapped } from "./wrappers.js";

export const TASK_RUNNERS: TaskRunner[] = [tox, nox, hatch, just, make];

export interface CiReader {
  root: Folder;
  syntax: Pick<Syntax, "shellTree">;
  /** Without it, a task is known by its name alone. */
  ask: Ask | null;
  python: string;
}

/** A call, and whether it can be run apart from the script that it is in. */
interface Found extends Call {
  standsAlone: boolean;
  /** True for an unknown program that only the name of its step or task says anything of. */
  isNamedByContext?: boolean;
  /** True for a command that is left out because it changes CI's machine. No script that holds one is run whole. */
  changesMachine?: boolean;
}

const DEEPEST = 6;
/** Kinds of command that are run as the project wrote them. */
const RUN_AS_WRITTEN: CallKind[] = ["test", "check", "start", "fetch", "build", "prepare"];

/** What a job's steps run, in order. */
export async function callsOfSteps(steps: ScriptStep[], reader: CiReader): Promise<Call[]> {
  const calls: Found[] = [];
  const passedOn: Record<string, string> = {};
  for (const step of steps) {
    const shell = shellIn(step.folder, { ...step.env, ...passedOn }, []);
    const read = await readScript(step.script, shell, reader);
    if (!read) continue;
    Object.assign(passedOn, read.forLaterSteps);
    const env = Object.fromEntries(
      Object.entries({ ...step.env, ...passedOn }).filter(([, value]) => !value.includes(UNKNOWN)),
    );
    const whole = { words: [], command: `bash -ec ${shellWord(step.script.trim())}`, folder: step.folder, env };
    const own = orWhole(await followAll(read.commands, [step.name], reader), whole, [step.name]);
    // A step that needs a secret, or that may fail, is no part of getting ready to test.
    const isAside = step.usesSecrets || step.mayFail || isPublishingName(step.name);
    // "Deploy to test" names no test. In such a step, only a command that itself says so is one.
    const mayPublish = ({ words, isNamedByContext }: Found): boolean =>
      isPublishingName(step.name) && (isNamedByContext === true || words.length === 0);
    const isKept = (call: Found): boolean =>
      !call.command.includes(UNKNOWN) &&
      !mayPublish(call) &&
      (!isAside || /^(install|system|test|withheld|publish)$/.test(call.kind));
    const marked = own.map((call) => (call.kind === "test" && call.command.includes(UNKNOWN) ? withheld(call) : call));
    calls.push(...marked.filter((call) => isKept(call) || (call.kind === "install" && call.words.length > 0)));
  }
  return calls
    .map(({ standsAlone: _, isNamedByContext: __, changesMachine: ___, ...call }) => call)
    .filter(({ kind }) => kind !== "ignored");
}

function withheld(call: Found): Found {
  return { ...call, kind: "withheld", command: "" };
}

function shellIn(folder: string, env: Record<string, string>, parameters: Word[]): Shell {
  const variables = new Map(Object.entries(env).map(([name, value]) => [name, value.includes(UNKNOWN) ? null : value]));
  return { folder, variables, exported: new Set(variables.keys()), parameters };
}

/** `names` are those of the scripts, tasks and step around the commands, innermost first. */
async function followAll(commands: ScriptCommand[], names: string[], reader: CiReader): Promise<Found[]> {
  const found: Found[] = [];
  for (const command of commands)
    found.push(...(await follow(command, names, reader)).map(leftOutIfForMachine(command)));
  // Beside a real runner, the other commands of a step called "test" only get ready for it.
  const hasRunner = found.some(({ kind, isNamedByContext }) => kind === "test" && !isNamedByContext);
  return found.map((call) =>
    hasRunner && call.kind === "test" && call.isNamedByContext ? { ...call, kind: "prepare" } : call,
  );
}

/**
 * Steps such as `sudo rm -rf /opt/ghc` are for CI's throwaway machine. They would fail in a sandbox, and without one they
 * would act on the host. A variable that only CI sets is empty here, which turns `$TOOLS/lib` into `/lib`.
 */
function leftOutIfForMachine(written: ScriptCommand): (call: Found) => Found {
  return (call) => {
    const [program, ...words] = valuesOf(call);
    const isOutside = (word: string): boolean =>
      word.startsWith("/") && (program === "rm" || !word.startsWith("/tmp/"));
    const movesFiles = knownKind(lineOf(call)) === "prepare";
    const needsRoot = written.words[0]?.value === "sudo" && (call.kind === "prepare" || call.isNamedByContext);
    return needsRoot || (movesFiles && words.some(isOutside))
      ? { ...call, kind: "ignored", changesMachine: true }
      : call;
  };
}

/** A script's calls where each can be run by itself. Otherwise the script is one call, unless a part must not run. */
function orWhole(inner: Found[], whole: Omit<Call, "kind">, names: string[]): Found[] {
  const run = inner.filter(({ kind }) => RUN_AS_WRITTEN.includes(kind));
  if (run.every(({ standsAlone }) => standsAlone)) return inner;
  const read = inner.filter((call) => !run.includes(call));
  if (inner.some(({ kind, changesMachine }) => kind === "publish" || changesMachine))
    return [...read, ...run.filter(({ kind }) => kind === "test").map(withheld)];
  // Conditions around linters only choose the files, which the judge does itself.
  if (run.every(({ kind }) => kind === "check")) {
    const whole = run.filter(({ words }) => words.every(({ value }) => value !== null));
    return [...read, ...whole.map((call) => ({ ...call, standsAlone: true }))];
  }
  const kind = RUN_AS_WRITTEN.find((each) => run.some((call) => call.kind === each)) ?? "prepare";
  const named = kind === "test" ? kind : (kindByName(names.slice(0, 1)) ?? kind);
  return [...read, { ...whole, kind: named, standsAlone: true }];
}

async function follow(written: ScriptCommand, names: string[], reader: CiReader): Promise<Found[]> {
  const command = unwrapped(written);
  const { words, folder, env } = command;
  const line = lineOf(command);
  const isKnown = words.every(({ value }) => value !== null);
  const standsAlone = command.standsAlone && isKnown;
  const call = { words, folder, env, command: words.map(({ text }) => text).join(" ") };
  const as = (kind: CallKind): Found[] => [{ ...call, kind, standsAlone }];
  // `uv run --group tests …` also says what to install.
  const installs: Found[] = lineOf(written).startsWith("uv run ")
    ? [
        {
          ...call,
          kind: "install",
          standsAlone,
          words: written.words.slice(0, Math.max(2, written.words.length - words.length)),
        },
      ]
    : [];

  if (publishes(line)) return as("publish");
  if (command.inBackground)
    return [{ ...call, command: `${call.command} >/dev/null 2>&1 &`, kind: "start", standsAlone }];
  const known = knownKind(line);
  if (known)
    return [
      ...installs,
      ...as(known === "ignored" && command.writesFile && /^(echo|printf|cat) /.test(`${line} `) ? "prepare" : known),
    ];

  const scripts = CI_RULES.map((rules) => rules.scriptOf?.(valuesOf(command), reader.root.within(folder)));
  const script = (await Promise.all(scripts)).find(Boolean);
  if (script?.commands.some((each) => publishes(each.replace(/^(npx|pnpm exec) /, "")))) return as("publish");
  if (script) return as(script.kind ?? kindByName([script.name, ...names]) ?? "prepare");
  // Yarn and pnpm also start an installed program by its name.
  if (/^(yarn|pnpm) /.test(line) && /^(test|check|build)$/.test(knownKind(line.replace(/^\S+ /, "")) ?? ""))
    return follow({ ...command, words: words.slice(1) }, names, reader);

  const inner = await innerScript(command, reader);
  const own = inner?.names ?? [nameOf(command)];
  const named = kindByName([...own, ...names]);
  // Asking takes seconds, which a task for something else is not worth.
  const isWorthReading =
    names.length < DEEPEST &&
    !/^(ignored|check)$/.test(kindByName(own.filter((name) => !/^check$|cov/.test(name))) ?? "");
  const text = inner && isWorthReading ? await inner.text() : null;
  const read = inner && text !== null ? await readScript(text, shellIn(folder, env, inner.parameters), reader) : null;
  if (!read) {
    const kind = named ?? (inner?.testsByDefault ? "test" : "prepare");
    return [...installs, { ...call, kind, standsAlone, isNamedByContext: !inner && kindByName(own) === null }];
  }
  const calls = await followAll(read.commands, [own.join(" "), ...names], reader);
  // A task that compiles knows better than a list of its commands what is out of date.
  const compiles = calls.some((each) => /^(cc|gcc|g\+\+|c\+\+|clang\S*) /.test(each.command));
  const parts = compiles ? calls.map((each) => ({ ...each, standsAlone: false })) : calls;
  const found = orWhole(parts, call, own);
  return [
    ...(inner?.testsByDefault ? [] : installs),
    ...found.map((each) => ({
      ...each,
      standsAlone: each.standsAlone && (each.words === words ? standsAlone : command.standsAlone),
    })),
  ];
}

/** The words that say what a program of the project's own is for, such as `runtests.py` or `build.go test`. */
function nameOf(command: ScriptCommand): string {
  const operands = valuesOf(command).filter((word) => !/^(-|(python|node|tsx|ruby|perl|go|run|bash|sh)$)/.test(word));
  const [file = "", task = ""] = operands;
  if (/^[\w-]+$/.test(task) && kindByName([task])) return task;
  return kindByName([posix.basename(file)]) ? posix.basename(file) : file;
}

interface InnerScript {
  names: string[];
  parameters: Word[];
  /** True for a task runner that makes an environment of its own, and tests in it unless told otherwise. */
  testsByDefault: boolean;
  text(): Promise<string | null>;
}

/** The task, or the repository's shell script, that a command runs. */
async function innerScript(command: ScriptCommand, { root, ask, python }: CiReader): Promise<InnerScript | null> {
  const [program = "", ...words] = valuesOf(command);
  const runner = TASK_RUNNERS.find((each) => each.program === program);
  if (runner) {
    const call = { words, env: command.env, folder: root.within(command.folder), python };
    const names = runner.names(call);
    return {
      names,
      parameters: [],
      testsByDefault: [tox, nox, hatch].includes(runner),
      text: async () => (ask && !names.some(isPublishingName) ? runner.script(call, ask) : null),
    };
  }
  const isShell = /^(ba)?sh$/.test(program);
  const [first, ...rest] = isShell
    ? command.words.slice(1).filter(({ value }, at) => at > 0 || !value?.startsWith("-"))
    : command.words;
  if (isShell && /^-\w*c$/.test(words[0] ?? ""))
    return { names: [], parameters: [], testsByDefault: false, text: async () => first?.value ?? null };
  const path = first?.value ? pathFrom(command.folder, first.value) : null;
  if (!path || !root.has(path) || !(isShell || program.includes("/"))) return null;
  const text = await root.text(path);
  if (!isShell && !/^#!.*\b(ba|da)?sh\b/.test(text) && !path.endsWith(".sh")) return null;
  const parameters = [{ ...wordOf(path, command.folder), value: `$ROOT/${path}` }, ...rest];
  return { names: [nameOf(command)], parameters, testsByDefault: false, text: async () => text };
}
