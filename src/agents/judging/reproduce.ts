import { stripVTControlCharacters } from "node:util";
import { issueText } from "../../core/issue.js";
import type { PassingTest } from "../../core/journal/issue-shapes.js";
import { code } from "../../core/markdown/safe.js";
import type { CheckResult } from "../../core/measurements.js";
import type { Patch, Reproduction } from "../../core/report.js";
import type { TestRun } from "../../core/test-run.js";
import { clip } from "../../core/text.js";
import { unrelatedReason } from "../../ecosystems/failure-reason.js";
import { runTests } from "../../ecosystems/runners/run-tests.js";
import type { Baselines } from "../../judge/baseline.js";
import { type CheckRun, compareChecks, runChecks } from "../../judge/checks.js";
import { inCleanRoom } from "../../judge/clean-room.js";
import { shapeOf } from "../../judge/compare.js";
import { limitAfter } from "../../judge/time.js";
import { treeOf } from "../../judge/trees.js";
import { touchedFiles } from "../../judge/work-tree.js";
import type { JudgingContext } from "../loop/context.js";
import { protection } from "../prepare/protected.js";
import { failureSummary } from "./failure-summary.js";
import { type Cases, readFailure } from "./reproduction-failure.js";

export interface Proposal {
  /** It changes test files alone. */
  patch: Patch;
  files: string[];
  command: string;
}

export interface ReproductionRefusal {
  reason: string;
  output: string;
  /** The test, if all that is wrong with it is that it passes. The issue may then have been fixed already. */
  passingTest?: PassingTest;
}

export type Reproduced =
  | {
      kind: "reproduced";
      reproduction: Reproduction;
      /** Why it may fail for another reason than the issue's. Its author is told, and has the last word. */
      doubt: ReproductionRefusal | null;
      /** It counts all the same, but is worth one more try while it can still be changed. */
      blemish: ReproductionRefusal | null;
    }
  | ({ kind: "refused" } & ReproductionRefusal);

/** Time limits, in seconds. A test that outlasts `first` and then `hang` is taken to hang, unless its suite is slower. */
const WAITS = { first: 30, hang: 60, most: 300 };

interface Trial {
  run: TestRun;
  checks: CheckRun[];
  leftovers: string[];
}

/** Whether an agent's test counts as the reproduction. */
export async function reproduce(
  context: JudgingContext,
  baselines: Baselines,
  proposal: Proposal,
): Promise<Reproduced> {
  const changes = await context.repository.changes(context.base, await treeOf(context, proposal.patch));
  const reason = protection(
    context.config,
    changes.map(({ path }) => path),
  );
  return reason ? { kind: "refused", reason, output: "" } : tryOnBase(context, baselines, proposal);
}

/** Runs a test twice on the base, in a fresh sandbox of its project each time. The same cases must fail in both. */
export async function tryOnBase(
  outer: JudgingContext,
  baselines: Baselines,
  proposal: Proposal,
  waits = WAITS,
): Promise<Reproduced> {
  const [project] = await outer.environment.projectsFor(proposal.files, outer.signal);
  const context = { ...outer, environment: project?.environment ?? outer.environment };
  const issue = issueText(context.issue);
  const without = await runWithoutIt(context, proposal, waits.most);
  const known = new Map(without?.cases.map((each) => [each.id, each]));
  // A command that was slow before it had the test is not cut short, only to be run again.
  const firstSeconds = Math.min(waits.most, Math.max(waits.first, Math.ceil((2 * (without?.ms ?? 0)) / 1000)));
  const read = ({ run }: Trial) => readFailure(run, proposal.files, known, issue);
  const refused = (reason: string, { run }: Trial, passes?: Cases): Reproduced => ({
    kind: "refused",
    reason,
    output: clip(run.output, 4000),
    ...(passes?.passing.length && { passingTest: { ...proposal, cases: passes.passing, others: passes.others } }),
  });

  let first = await trial(context, proposal, firstSeconds);
  let second: Trial | undefined;
  let timeoutSeconds = waits.most;
  if (first.run.exitCode === null) {
    const seconds = Math.max(firstSeconds, await secondsForAHang(context, baselines, waits));
    const longer = await trial(context, proposal, seconds, { withChecks: true });
    // With a patch it gets half that time, so that a test which is merely slow cannot pass by luck.
    if (longer.run.exitCode === null) [second, timeoutSeconds] = [longer, Math.ceil(seconds / 2)];
    else first = longer;
  }
  const failure = read(first);
  if (failure.kind === "refused") return refused(failure.reason, first, failure.passes);
  second ??= await trial(context, proposal, waits.most, { withChecks: true });
  const again = read(second);
  if (
    again.kind === "refused" ||
    (second.run.exitCode === null) !== (first.run.exitCode === null) ||
    !isAlike(failure.cases, again.cases)
  )
    return refused("It was run twice and did not fail the same way. It must not be flaky.", second);

  const compared = await compareChecks(context, baselines, context.environment, {
    runs: second.checks,
    paths: proposal.files,
    reproduction: null,
  });
  const checks = compared.filter(({ before, after }) => before && after === false);
  const reproduction = {
    ...proposal,
    ...again.cases,
    passing: failure.cases.passing.filter((id) => again.cases.passing.includes(id)),
    timeoutSeconds,
    output: failureSummary(second.run, again.cases.failing),
    failedChecks: checks.map((check) => check.command),
    leftovers: second.leftovers.filter((path) => !proposal.files.includes(path)),
  };
  const doubt = again.doubt === null ? null : { reason: again.doubt, output: clip(second.run.output, 4000) };
  return {
    kind: "reproduced",
    reproduction,
    doubt,
    blemish: await blemishOf(context, baselines, reproduction, checks),
  };
}

function trial(
  context: JudgingContext,
  { patch, files, command }: Proposal,
  seconds: number,
  { withChecks = false } = {},
): Promise<Trial> {
  return inCleanRoom(context, patch, async (sandbox) => {
    const checks = withChecks ? await runChecks(context, sandbox, context.environment.checks, files) : [];
    const run = await runTests(sandbox, command, seconds);
    // Where only the output tells how a test failed, its trace must name files as the repository does.
    const output = stripVTControlCharacters(run.output).replaceAll(`${sandbox.root}/`, "");
    const leftovers = (await touchedFiles(sandbox, context.base)).map(({ path }) => path);
    return { run: { ...run, output }, checks, leftovers };
  });
}

/** A test may need as long as the whole suite does, since compiling can be most of both. */
async function secondsForAHang(
  { environment }: JudgingContext,
  baselines: Baselines,
  waits: typeof WAITS,
): Promise<number> {
  const suite = await baselines.suite(environment);
  if (suite?.exitCode === null) return waits.most;
  return Math.min(waits.most, Math.max(waits.hang, suite ? limitAfter(suite) : 0));
}

/** Whether the same cases fail. A name that only one run has, as with a date in it, is compared by its shape. */
function isAlike(one: Cases, other: Cases): boolean {
  const signature = (own: Cases, { failing, passing, others }: Cases): string => {
    const shared = new Set([...failing, ...passing, ...others]);
    return JSON.stringify([
      own.failing.map((id) => (shared.has(id) ? id : shapeOf(id))).sort(),
      own.unfinished.toSorted(),
    ]);
  };
  return signature(one, other) === signature(other, one);
}

/** Where the test joins an existing file, that file's own cases must be told from the new ones. */
async function runWithoutIt(
  context: JudgingContext,
  { patch, files, command }: Proposal,
  seconds: number,
): Promise<TestRun | null> {
  const existing = await Promise.all(files.map((path) => context.repository.readFile(context.base, path)));
  if (!patch || existing.every((content) => content === null)) return null;
  return inCleanRoom(context, "", (sandbox) => runTests(sandbox, command, seconds));
}

async function blemishOf(
  { environment, issue }: JudgingContext,
  baselines: Baselines,
  { byName }: Reproduction,
  checks: CheckResult[],
): Promise<ReproductionRefusal | null> {
  // A type checker may rightly reject a test of something that does not exist yet.
  const broken = checks.find(({ output }) =>
    unrelatedReason({ message: output, file: null, atLoad: true }, issueText(issue)),
  );
  if (broken)
    return { reason: `It breaks ${code(broken.command)}, which the pull request must pass.`, output: broken.output };
  if (byName) return null;

  const before = await baselines.suite(environment);
  if (!before?.runners.length) return null;
  return {
    reason: `Its command gives only an exit status. Run it with ${before.runners.join(" or ")}, so that its cases are seen by name.`,
    output: "",
  };
}
