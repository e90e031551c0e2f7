import { posix } from "node:path";
import { type Call, type CiJob, lineOf, valuesOf } from "../../ecosystems/ci-job.js";
import { code, type Folder, isWithin } from "../../ecosystems/folder.js";
import { type CiReader, callsOfSteps, TASK_RUNNERS } from "./calls.js";
import { type LinuxJob, linuxJobs, type Preference } from "./jobs.js";
import { kindByName, knownKind } from "./kinds.js";
import type { CiService } from "./services.js";

export interface OwnJob extends CiJob {
  services: CiService[];
}

/** The project whose tests are looked for. */
export interface Sought {
  /** `owner/name`. */
  repository: string;
  folder: Folder;
  preference: Preference;
  /** The folders of the repository's other projects, and the programs of other ecosystems than its own. */
  others: { folders: string[]; programs: string[] };
}

interface ReadJob {
  job: LinuxJob;
  calls: Call[];
}

const MOST_JOBS_ASKED = 3;
/** Jobs that test something other than the project as it ships, or need more than a sandbox has. */
const SIDELINES =
  /release|publish|deploy|\bdocs?\b|bench|perf|fuzz|e2e|browser|nightly|legacy|compat|third.?party|downstream|external|msrv|minimal|miri|wasm|cross|saniti|[amt]san\b|valgrind|emscripten|pyodide|alternative|bundle|pack(age|\b)|example|smoke|\bold\b|pypy|musl|deno|\bbun\b|codeql|warnings/gi;

/** How the project's CI tests it. Null when no job is seen to, or only some of its tests can be run. */
export async function jobFromWorkflows(sought: Sought, reader: CiReader): Promise<OwnJob | null> {
  const all: ReadJob[] = [];
  for (const job of await linuxJobs(reader.root, sought.repository, sought.preference))
    all.push(await read(job, sought, { ...reader, ask: null }));
  const ranked = all
    .filter(({ calls }) =>
      calls.some(({ kind, command }) => kind === "test" || /^(make|just) (ci|check|cov|\S*test)/.test(command)),
    )
    .sort((a, b) => costOf(a) - costOf(b));
  for (const { job } of ranked.slice(0, MOST_JOBS_ASKED)) {
    const chosen = await read(job, sought, reader);
    const calls = upToLastTest(chosen.calls);
    const isWhole = calls.some((call) => runsWholeSuite(call, sought.folder));
    // What is left would be only part of the suite.
    if (!isWhole && chosen.calls.some(({ kind }) => kind === "withheld")) return null;
    if (calls.length === 0) continue;
    if (!isWhole) calls.push(...(await testsOfOtherCells(chosen, sought, reader)));
    for (const other of isWhole ? [] : ranked.filter((each) => isOtherPart(each, chosen)))
      calls.push(...(await read(other.job, sought, reader)).calls.filter(({ kind }) => kind === "test"));
    const checked = all.filter((each) => each.job === job || isPlain(each));
    return {
      source: `${code(job.file)}, job ${code(job.id)}`,
      versions: job.versions,
      services: job.services,
      calls: distinct(calls),
      checks: distinct(checked.flatMap((each) => each.calls.filter(isLinting))),
    };
  }
  return null;
}

/** How a task runner tests the project, for one without CI that says. */
export async function jobFromTasks(sought: Sought, reader: CiReader): Promise<OwnJob | null> {
  const { folder } = sought;
  for (const runner of TASK_RUNNERS) {
    const usual = await runner.usual(folder);
    if (!usual) continue;
    const step = {
      name: "test",
      script: usual.command,
      folder: folder.path,
      env: {},
      usesSecrets: false,
      mayFail: false,
    };
    const calls = upToLastTest(ownCalls(await callsOfSteps([step], reader), sought));
    if (calls.length > 0)
      return { source: code(folder.fromRoot(usual.file)), versions: {}, services: [], calls, checks: null };
  }
  return null;
}

async function read(job: LinuxJob, sought: Sought, reader: CiReader): Promise<ReadJob> {
  const python = /^3\.\d+/.exec(job.versions.python?.[0] ?? "")?.[0] ?? reader.python;
  return { job, calls: ownCalls(await callsOfSteps(job.steps, { ...reader, python }), sought) };
}

function ownCalls(calls: Call[], { folder, others }: Sought): Call[] {
  return calls.filter((call) => {
    if (call.kind !== "test" && call.kind !== "check" && call.kind !== "install") return true;
    const isElsewhere = others.folders.some((other) => isWithin(call.folder, other) && !isWithin(folder.path, other));
    const isForeign =
      others.programs.includes(call.words[0]?.value ?? "") &&
      (knownKind(lineOf(call)) !== null || /^(p?npm|yarn) /.test(call.command));
    return !isElsewhere && !isForeign && (!isUnreadTask(call) || call.kind === "test");
  });
}

/** A task runner that was not asked, or gave no answer. At test time it would install its environment, without network. */
function isUnreadTask({ command }: Call): boolean {
  return /^(tox|nox|hatch)( |$)/.test(command);
}

function upToLastTest(calls: Call[]): Call[] {
  const runnable = calls.filter((call) => call.kind !== "publish" && !isUnreadTask(call));
  return runnable.slice(0, runnable.findLastIndex(({ kind }) => kind === "test") + 1);
}

/** A script of the project's own may check anything, such as what a registry has, so only these count. */
function isLinting(call: Call): boolean {
  const line = lineOf(call);
  return call.kind === "check" && (knownKind(line) === "check" || /^(p?npm|yarn|bun|make|just)( run)? \S+$/.test(line));
}

function distinct(calls: Call[]): Call[] {
  const isSame = (a: Call, b: Call): boolean =>
    a.kind === b.kind && a.folder === b.folder && lineOf(a) === lineOf(b) && a.command === b.command;
  return calls.filter((call, index) => calls.findIndex((each) => isSame(each, call)) === index);
}

function count({ calls }: ReadJob, kind: Call["kind"]): number {
  return calls.filter((call) => call.kind === kind).length;
}

/** Lowest for the job that a maintainer would point at. */
function costOf(each: ReadJob): number {
  const { job, calls } = each;
  const tests = calls.filter(({ kind }) => kind === "test");
  const sidelines = (text: string): number => text.match(SIDELINES)?.length ?? 0;
  return (
    4 * sidelines(job.title.replace(/^\S+/, "")) +
    3 * sidelines(job.title.replace(/ .*/, "")) +
    3 * Number(job.needsArtifact) +
    3 * Math.sign(count(each, "variant")) +
    3 * Math.sign(count(each, "publish")) +
    2 * Number(/cov|doctest|integration|lint|typ(es|ing)|check/i.test(job.title)) +
    2 * Number(!job.onPullRequests) +
    2 * Number(tests.every(({ folder }) => folder !== ".")) +
    (/^(unit.?)?tests?$/i.test(job.id)
      ? 0
      : /test|unit|^(ci|build|main|stable|linux|ubuntu)$/i.test(job.id)
        ? 0.5
        : 1) +
    0.1 * count(each, "fetch")
  );
}

/** Whether a job works on the project as it is. */
function isPlain(each: ReadJob): boolean {
  const name = each.job.title.replace(/^\S+/, "");
  return (
    !name.match(SIDELINES) && each.calls.every(({ kind }) => !/^(variant|publish|fetch|build|prepare)$/.test(kind))
  );
}

/** Whether it is a package's `test` script, or a runner that is given no path and no filter. */
function runsWholeSuite(call: Call, folder: Folder): boolean {
  const line = lineOf(call);
  if (call.kind !== "test" || call.folder !== folder.path) return false;
  if (/^(p?npm|yarn|bun)( run)? t(est)?$/.test(line)) return true;
  const narrows = (word: string): boolean =>
    /^(-[kp]|--(project|config|package)(=.*)?)$/.test(word) ||
    folder.paths.some((path) => isWithin(path, posix.join(word, ".")));
  return knownKind(line) === "test" && !/pytest.* -m /.test(line) && !valuesOf(call).slice(1).some(narrows);
}

/** A suite may be split over the cells of a matrix. Cells that run the same tests in another way add nothing. */
async function testsOfOtherCells({ job, calls }: ReadJob, sought: Sought, reader: CiReader): Promise<Call[]> {
  const had = new Set(calls.map((call) => selectionOf(call, reader.root).join(" ")));
  const seen = new Set<string>();
  const found: Call[] = [];
  for (const steps of await job.otherCells()) {
    const key = JSON.stringify(steps.map(({ script, folder, env }) => [script, folder, env]));
    if (seen.has(key)) continue;
    seen.add(key);
    for (const call of (await read({ ...job, steps }, sought, { ...reader, ask: null })).calls) {
      if (call.kind !== "test" || call.words.length === 0 || isUnreadTask(call)) continue;
      const words = selectionOf(call, reader.root);
      const selection = words.join(" ");
      if (
        words.length === 0 ||
        had.has(selection) ||
        selection.match(SIDELINES) ||
        kindByName([selection]) === "ignored"
      )
        continue;
      had.add(selection);
      found.push(call);
    }
  }
  return found;
}

/** What decides which tests a call runs: its folder, its paths and filters, or its package script. */
function selectionOf(call: Call, root: Folder): string[] {
  const [program = "", ...words] = valuesOf(call);
  const selects = (word: string, index: number): boolean => {
    const path = posix.join(call.folder, word.replace(/(\*|::).*/, ""), ".");
    return (
      /^(-[km]|--project)$/.test(words[index - 1] ?? "") ||
      (/^(p?npm|yarn|bun)$/.test(program) && !/^(-|run$)/.test(word)) ||
      root.paths.some((each) => isWithin(each, path))
    );
  };
  return [...(call.folder === "." ? [] : [call.folder]), ...words.filter(selects)];
}

/** A suite may be split over the jobs of one workflow. Leaving a part out would weaken every proof. */
function isOtherPart(other: ReadJob, chosen: ReadJob): boolean {
  const needs = ({ calls }: ReadJob): string[] =>
    calls.filter(({ kind }) => kind !== "test" && kind !== "check").map(({ command }) => command);
  const had = needs(chosen);
  return (
    other.job !== chosen.job &&
    other.job.file === chosen.job.file &&
    other.job.services.length <= chosen.job.services.length &&
    !other.job.title.replace(/^\S+/, "").match(SIDELINES) &&
    !/cov/i.test(other.job.id) &&
    !other.calls.some(isUnreadTask) &&
    needs(other).every((command) => had.includes(command))
  );
}
