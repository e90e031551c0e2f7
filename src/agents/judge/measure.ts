import { type FileChange, isRegularFile } from "../../core/ports/repository.js";
import type { Sandbox } from "../../core/ports/sandbox.js";
import type { Patch, Reproduction } from "../../core/report.js";
import { shellWord } from "../../core/shell.js";
import { isTestFile } from "../../core/test-files.js";
import type { TestRun } from "../../core/test-run.js";
import type { CaseResult, CheckResult, Evidence, SuiteResult } from "../../core/verdict.js";
import { touchedFiles } from "../capture.js";
import type { RunContext } from "../context.js";
import { runTests } from "../runners/run-tests.js";
import type { Baselines, SuiteBaseline, WholeBaseline } from "./baseline.js";
import { type CommandRun, inCleanRoom, runEach } from "./clean-room.js";
import { regressionsIn, reproductionCases } from "./compare.js";
import { flakyAmong } from "./flaky.js";

export interface Subject {
  tree: string;
  patch: Patch;
  changes: FileChange[];
  reproduction: Reproduction | null;
  whole: WholeBaseline;
  suite: SuiteBaseline;
}

export interface Measurement extends Pick<Evidence, "reproduction" | "suite" | "checks" | "altered"> {
  /** New files of the patch that the tests write, which are their output and no part of a fix. */
  outputs: string[];
}

/** Builds one tree in a clean sandbox, and runs the checks, the reproduction and the existing tests on it. */
export async function measure(context: RunContext, baselines: Baselines, subject: Subject): Promise<Measurement> {
  const { patch, changes } = subject;
  const binding = await baselines.passingChecks();
  return inCleanRoom(context, patch, async (sandbox, builds) => {
    const checks = compareChecks(subject, [...builds, ...(await runEach(sandbox, binding))]);

    const marker = `${sandbox.tmp}/fix-me.marker`;
    await sandbox.writeFile(marker, new Uint8Array());
    const reproduction = subject.reproduction && (await runReproduction(sandbox, subject.reproduction));
    const suite = await runSuite(context, sandbox, subject, reproduction?.cases ?? []);
    const outputs = await writtenSince(sandbox, marker, changes);
    return { reproduction, suite, checks, outputs, altered: await alteredIn(context, sandbox, subject) };
  });
}

function compareChecks({ whole, reproduction }: Subject, after: CommandRun[]): CheckResult[] {
  return whole.checks.map(({ command, passed, timedOut }) => {
    const now = passed ? after.find((run) => run.command === command) : undefined;
    const output = now?.passed === false ? now.output : "";
    const blamesReproduction = Boolean(
      reproduction?.failedChecks.includes(command) && reproduction.files.some((file) => output.includes(file)),
    );
    return { command, before: timedOut ? null : passed, after: now?.passed ?? null, output, blamesReproduction };
  });
}

export async function runReproduction(
  sandbox: Sandbox,
  reproduction: Reproduction,
): Promise<NonNullable<Evidence["reproduction"]>> {
  const { command, byName, timeoutSeconds } = reproduction;
  return { command, byName, cases: reproductionCases(reproduction, await runTests(sandbox, command, timeoutSeconds)) };
}

async function runSuite(
  context: RunContext,
  sandbox: Sandbox,
  { suite, patch, changes }: Subject,
  reproduction: CaseResult[],
): Promise<SuiteResult> {
  if (suite.kind === "missing") return suite;
  const { command } = suite;
  const run = await runTests(sandbox, command, suite.timeoutSeconds);
  if (suite.kind === "exit-status")
    return { kind: "exit-status", command, before: suite.passed, after: run.exitCode === 0, output: run.output };

  const targets = new Map(reproduction.map((each) => [each.id, each]));
  const changed = changes.map(({ path }) => path);
  // What already failed in the reproduction's own run is reported there, and a patch that fails it earns no second look.
  const suspects = regressionsIn(suite, run, changed).filter(
    ({ id }) => (targets.get(id)?.after ?? "passed") === "passed",
  );
  const worthAnotherLook = reproduction.every(({ after }) => after === "passed") && run.exitCode !== null;
  const others = suspects.filter(({ id }) => !targets.has(id));
  const flaky = worthAnotherLook ? await flakyAmong(context, patch, suite, others) : [];
  const withStatus = (status: string): string[] =>
    suite.cases.filter((each) => each.status === status).map(({ id }) => id);
  return {
    kind: "named",
    command,
    counts: {
      passed: withStatus("passed").length - flaky.length,
      failed: withStatus("failed").length,
      unloadableFiles: suite.unloadable.length,
    },
    scope: suite.scope,
    regressions: suspects
      .filter(({ id }) => !flaky.includes(id))
      .map((each, index) => (index < 10 ? each : { ...each, message: undefined })),
    flaky: [...withStatus("flaky"), ...flaky],
    retired: [],
    badExit: suite.exitsCleanly && suspects.length === 0 && failsUnexplained(run) ? run.output : null,
  };
}

function failsUnexplained({ exitCode, cases }: TestRun): boolean {
  return exitCode !== 0 && cases.every(({ status }) => status !== "failed");
}

/** The files of the patch, and the existing tests, that are no longer as the tree has them. */
async function alteredIn(
  { repository, base }: RunContext,
  sandbox: Sandbox,
  { tree, changes, whole }: Subject,
): Promise<string[]> {
  const altered = (await touchedFiles(sandbox, base))
    .filter(({ path, isNew }) => !isNew && isTestFile(path) && !whole.leftovers.includes(path))
    .map(({ path }) => path)
    .filter((path) => !changes.some((change) => change.path === path));
  for (const { path } of changes.filter(isFile)) {
    const [now, judged] = await Promise.all([sandbox.readFile(path), repository.readFile(tree, path)]);
    if (!now || !judged || Buffer.compare(now, judged) !== 0) altered.push(path);
  }
  return altered;
}

function isFile(change: FileChange): boolean {
  return change.status !== "deleted" && isRegularFile(change);
}

async function writtenSince(sandbox: Sandbox, marker: string, changes: FileChange[]): Promise<string[]> {
  const added = changes.filter((change) => isFile(change) && change.status === "added").map(({ path }) => path);
  const tests = added.map((path, index) => `[[ ${shellWord(`./${path}`)} -nt ${shellWord(marker)} ]] && echo ${index}`);
  const { output } = await sandbox.run([...tests, "true"].join("\n"), { timeoutSeconds: 60 });
  return (output.match(/^\d+$/gm) ?? []).flatMap((index) => added[Number(index)] ?? []);
}
