import { posix } from "node:path";
import { shellWord } from "../../core/shell.js";
import type { ShellWord } from "../../core/shell-steps.js";
import { isRunnableTest } from "../test-files.js";
import { choiceOf } from "./chosen-tests.js";
import { groupBy } from "./group-by.js";
import { type Invocation, type ReadableTree, type ReadCommand, type Replacement, readCommand } from "./invocation.js";
import type { ChosenFile, Narrowing, TestChoice } from "./runner.js";
import { RUNNERS, runnerNamed } from "./runners.js";

export interface Selection {
  command: string;
  /** Those of the files that it runs. The suite does not run the others either. */
  files: string[];
}

export interface SelectOptions {
  /** Leave out the rest of the files' packages too, although those tests may use what the files define. */
  onlyOwnCases?: boolean;
}

/** An invocation whose folder is known, with what it runs now. */
interface Start extends Invocation {
  folder: string;
  choice: TestChoice;
}

/**
 * The suite's own command with its choice of tests replaced by these files, or by their packages or targets. Every
 * other word and step stays, but for `coverageFlags`. Null when the suite cannot be narrowed.
 */
export async function selectTests(
  suite: { command: string; runners: string[] },
  files: string[],
  sources: ReadableTree,
  options: SelectOptions = {},
): Promise<Selection | null> {
  // A suite that ran out of time has not shown all its runners, so the command is searched for every one.
  const known = RUNNERS.flatMap(({ name, narrowing }) =>
    narrowing && (!narrowing.alsoBuilds || suite.runners.includes(name)) ? narrowing : [],
  );
  const read = await readCommand(suite.command, ".", known, sources);
  if (!read) return null;
  if (read.invocations.some(({ runner }) => files.some((file) => runner.takes.test(file)))) {
    const selection = await rewritten(read, files, sources, options);
    // An unknown step stays whole, so it still runs whichever of the files it ran before.
    return selection && read.hasUnknownSteps ? { ...selection, files } : selection;
  }
  const runners = suite.runners.flatMap((name) => runnerNamed(name)?.narrowing ?? []);
  return runners.length < suite.runners.length ? null : byPackage(runners, files, sources, options);
}

async function rewritten(
  read: ReadCommand,
  files: string[],
  sources: ReadableTree,
  options: SelectOptions,
): Promise<Selection | null> {
  const tests = [...new Set([...sources.paths.filter(isRunnableTest), ...files])];
  const starts = new Map<Invocation, Start>();
  for (const invocation of read.invocations) {
    const { runner, folder, words } = invocation;
    if (folder === null || isSharded(words)) return null;
    const own = tests.filter((path) => runner.takes.test(path)).map((path) => posix.relative(folder, path));
    starts.set(invocation, { ...invocation, folder, choice: choiceOf(runner, words, own) });
  }
  const shares = shareOut([...starts.values()], files, sources.paths);
  if (!shares) return null;
  const replacements = new Map<Start | undefined, Replacement[]>();
  for (const [start, own] of shares) replacements.set(start, await edits(start, own, sources, options));
  const command = read.rewrite(
    (invocation) => replacements.get(starts.get(invocation)) ?? [{ ...invocation.step, text: "true" }],
  );
  return { command, files: [...new Set([...shares.values()].flat())] };
}

/** A shard of fewer files is another part of them, so which ones would run is not known. */
function isSharded(words: ShellWord[]): boolean {
  return /(^| )--[\w-]*(shard|splits)[\w-]*[= ](?!1\/1( |$))/.test(words.map(({ value }) => value).join(" "));
}

/** Gives each file to the steps that run it now. Null when that cannot be told. */
function shareOut(starts: Start[], files: string[], paths: string[]): Map<Start, string[]> | null {
  const confined = new Map(
    starts.map(({ runner }) => [runner, runner.staysInPackage?.(paths) ? foldersWith(runner.manifest, paths) : []]),
  );
  const reaches = ({ runner, folder, choice }: Start, file: string): boolean => {
    const path = posix.relative(folder, file);
    if (!runner.takes.test(file) || (path.startsWith("../") && !choice.includes?.(path))) return false;
    const packages = confined.get(runner) ?? [];
    return nearest(packages, file) === nearest(packages, `${folder}/.`);
  };
  const runs = (start: Start, file: string): boolean => {
    const path = posix.relative(start.folder, file);
    return reaches(start, file) && (start.choice.includes?.(path) ?? true) && !start.choice.excludes(path);
  };
  const owners = files.map((file) => starts.filter((start) => runs(start, file)));
  // Two runners of one language, each left to find its own tests: nothing here says whose a file is.
  if (owners.some((each) => new Set(each.map(({ runner }) => runner)).size > 1)) return null;
  // When the suite runs none of them, they are new or were asked for by name, and are run in the suite's way.
  const given = owners.some((each) => each.length > 0)
    ? owners
    : files.map((file) => starts.filter((start) => reaches(start, file)).slice(0, 1));
  const shares = starts
    .map((start) => [start, files.filter((_, at) => given[at]?.includes(start))] as const)
    .filter(([, own]) => own.length > 0);
  return shares.length > 0 ? new Map(shares) : null;
}

async function edits(
  start: Start,
  files: string[],
  sources: ReadableTree,
  { onlyOwnCases }: SelectOptions,
): Promise<Replacement[]> {
  const { runner, step, choice } = start;
  const { folder: root = ".", variable } = runner.searchRoot?.(start) ?? {};
  const given = [...(runner.alwaysLoaded?.(start, sources.paths) ?? []), ...files];
  const selection = runner.select(await chosenFiles(runner, posix.join(start.folder, root), given, sources));
  if (onlyOwnCases && runner.selectCases)
    selection.push(...runner.selectCases(await Promise.all(files.map((file) => sources.text(file))), start));
  const endBefore = (word: ShellWord | undefined): number =>
    step.words[(word ? step.words.indexOf(word) : step.words.length) - 1]?.end ?? step.end;
  const at = endBefore(placeOf(start));
  const covering = start.words.filter(
    ({ value }, index) =>
      runner.coverageFlags?.test(value ?? "") && !/^(true|false)$/.test(start.words[index + 1]?.value ?? ""),
  );
  const programAt = step.words[0]?.start ?? step.start;
  const searchPath = `${variable}=${shellWord(root)}\${${variable}:+:$${variable}} `;
  return [
    ...(root === "." ? [] : [{ start: programAt, end: programAt, text: searchPath }]),
    { start: at, end: at, text: selection.map((word) => ` ${shellWord(word)}`).join("") },
    ...[...choice.words, ...covering].map((word) => ({ start: endBefore(word), end: word.end, text: "" })),
  ];
}

/** The word before which the new choice goes: where the old one was, but never where an option could swallow it. */
function placeOf({ runner, words, choice }: Start): ShellWord | undefined {
  if (runner.filesComeLast) return undefined;
  const old = words.findIndex((word) => choice.words.includes(word) || word.value === "--" || word.value === "-args");
  let at = old < 0 ? words.length : old;
  while (/^-[^=]+$/.test(words[at - 1]?.value ?? "")) at--;
  return words[at];
}

/** For a suite that hides its runners: each package's own test script where it names the runner, or the bare runner. */
async function byPackage(
  runners: Narrowing[],
  files: string[],
  sources: ReadableTree,
  options: SelectOptions,
): Promise<Selection | null> {
  // With no runner for a file's language, or with two, nothing here says whose it is.
  const isClaimed = (file: string): boolean => runners.filter(({ takes }) => takes.test(file)).length === 1;
  if (files.length === 0 || !files.every(isClaimed)) return null;
  const commands: string[] = [];
  for (const runner of runners) {
    const packages = foldersWith(runner.manifest, sources.paths);
    const own = files.filter((file) => runner.takes.test(file));
    for (const [folder, group] of groupBy(own, (file) => nearest(packages, file))) {
      const enter = folder === "." ? "" : `cd ${shellWord(`./${folder}`)} && `;
      const script = await readCommand(`${enter}npm test`, ".", [runner], sources);
      const read = script?.invocations.length
        ? script
        : await readCommand(enter + runner.standalone, ".", [runner], sources);
      const selection = read && (await rewritten(read, group, sources, options));
      // The package's script may not be how the suite runs these files, so it cannot rule any of them out.
      if (selection?.files.length !== group.length) return null;
      commands.push(selection.command);
    }
  }
  const several = `failed=0; ${commands.map((command) => `(${command}) || failed=1; `).join("")}exit $failed`;
  return { command: commands.length === 1 ? commands.join() : several, files };
}

async function chosenFiles(
  { manifest }: Narrowing,
  from: string,
  files: string[],
  sources: ReadableTree,
): Promise<ChosenFile[]> {
  const packages = foldersWith(manifest, sources.paths);
  const texts = new Map<string, string>();
  for (const folder of new Set(files.map((file) => nearest(packages, file)))) {
    texts.set(folder, manifest ? await sources.text(posix.join(folder, manifest)) : "");
  }
  return files.map((file) => {
    const folder = nearest(packages, file);
    return {
      path: posix.relative(from, file),
      manifest: texts.get(folder) ?? "",
      pathInPackage: posix.relative(folder, file),
    };
  });
}

function foldersWith(name: string | null, paths: string[]): string[] {
  return paths.filter((path) => posix.basename(path) === name).map((path) => posix.dirname(path));
}

/** The innermost of the folders that holds the file. */
function nearest(folders: string[], file: string): string {
  const holding = folders.filter((folder) => folder !== "." && file.startsWith(`${folder}/`));
  return holding.sort((a, b) => b.length - a.length)[0] ?? ".";
}
