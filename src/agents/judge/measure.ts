import type { FileChange } from "../../core/ports/repository.js";
import type { Sandbox } from "../../core/ports/sandbox.js";
import type { Reproduction } from "../../core/report.js";
import { shellWord } from "../../core/shell.js";
import type { TestRun } from "../../core/test-run.js";
import type { CaseResult, CheckResult, Evidence, SuiteResult } from "../../core/verdict.js";
import type { RunContext } from "../context.js";
import { runTests } from "../runners/run-tests.js";
import { patchOf } from "../trees.js";
import type { NamedBaseline, SuiteBaseline, WholeBaseline } from "./baseline.js";
import { type CommandRun, inCleanRoom, runEach } from "./clean-room.js";
import { regressionsIn, reproductionCases } from "./compare.js";

export interface Subject {
  tree: string;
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
export async function measure(context: RunContext, subject: Subject): Promise<Measurement> {
  const { tree, changes, whole } = subject;
  return inCleanRoom(context, await patchOf(context, tree), async (sandbox, builds) => {
    const worthRunning = context.environment.checks.filter((command) =>
      whole.checks.some((check) => check.command === command && check.passed),
    );
    const checks = compareChecks(whole.checks, [...builds, ...(await runEach(sandbox, worthRunning))]);

    const marker = `${sandbox.tmp}/fix-me.marker`;
    await sandbox.writeFile(marker, new Uint8Array());
    const reproduction = subject.reproduction && (await runReproduction(sandbox, subject.reproduction));
    const suite = await runSuite(context, sandbox, subject, reproduction?.cases ?? []);
    return { reproduction, suite, checks, ...(await rewrittenSince(context, sandbox, marker, tree, changes)) };
  });
}

function compareChecks(before: CommandRun[], after: CommandRun[]): CheckResult[] {
  return before.map(({ command, passed }) => {
    const now = passed ? after.find((run) => run.command === command) : undefined;
    return { command, before: passed, after: now?.passed ?? null, output: now?.passed === false ? now.output : "" };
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
  { suite, changes }: Subject,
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
  const flaky = worthAnotherLook
    ? await flakyAmong(
        context,
        sandbox,
        suite,
        suspects.filter(({ id }) => !targets.has(id)),
      )
    : [];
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

/** A test that passed on the base and has just failed is flaky if it passes on a second try, or now fails on the base too. */
export async function flakyAmong(
  context: RunContext,
  sandbox: Sandbox,
  baseline: NamedBaseline,
  suspects: CaseResult[],
): Promise<string[]> {
  const ids = suspects.filter(({ before, after }) => before === "passed" && after === "failed").map(({ id }) => id);
  if (ids.length === 0) return [];
  // The whole command again, since a test that another one breaks would pass alone.
  const having = async (status: string, where: Sandbox): Promise<string[]> => {
    const { cases } = await runTests(where, baseline.command, baseline.timeoutSeconds);
    return cases.filter((each) => each.status === status && ids.includes(each.id)).map(({ id }) => id);
  };
  const passing = await having("passed", sandbox);
  if (passing.length === ids.length) return passing;
  return [...new Set([...passing, ...(await inCleanRoom(context, "", (base) => having("failed", base)))])];
}

async function rewrittenSince(
  { repository }: RunContext,
  sandbox: Sandbox,
  marker: string,
  tree: string,
  changes: FileChange[],
): Promise<Pick<Measurement, "altered" | "outputs">> {
  const files = changes.filter(({ status, mode }) => status !== "deleted" && mode.startsWith("100"));
  const tests = files.map(({ path }, index) => {
    const file = shellWord(`./${path}`);
    return `[[ ! -e ${file} || ${file} -nt ${shellWord(marker)} ]] && echo ${index}`;
  });
  const { output } = await sandbox.run([...tests, "true"].join("\n"), { timeoutSeconds: 60 });
  const found: Pick<Measurement, "altered" | "outputs"> = { altered: [], outputs: [] };
  for (const { path, status } of (output.match(/^\d+$/gm) ?? []).flatMap((index) => files[Number(index)] ?? [])) {
    const [now, judged] = await Promise.all([sandbox.readFile(path), repository.readFile(tree, path)]);
    if (status === "added") found.outputs.push(path);
    if (!now || !judged || Buffer.compare(now, judged) !== 0) found.altered.push(path);
  }
  return found;
}
