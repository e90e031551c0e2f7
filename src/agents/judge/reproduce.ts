import { describesHang, unrelatedReason } from "../../core/failure-reason.js";
import { issueText } from "../../core/issue.js";
import { code } from "../../core/markdown/safe.js";
import type { Patch, Reproduction } from "../../core/report.js";
import type { TestCase, TestRun } from "../../core/test-run.js";
import { clip } from "../../core/text.js";
import { touchedFiles } from "../capture.js";
import type { RunContext } from "../context.js";
import { runTests } from "../runners/run-tests.js";
import { treeOf } from "../trees.js";
import type { Baselines } from "./baseline.js";
import { type CommandRun, inCleanRoom, runEach } from "./clean-room.js";
import { gistOf } from "./gist.js";
import { protection } from "./protected.js";

export interface Proposal {
  /** It changes test files alone. */
  patch: Patch;
  files: string[];
  command: string;
}

export interface Refusal {
  reason: string;
  output: string;
}

export type Reproduced =
  /** A blemish does not stop it counting, but is worth one more try while it can still be changed. */
  { kind: "reproduced"; reproduction: Reproduction; blemish: Refusal | null } | ({ kind: "refused" } & Refusal);

type Failure = Pick<Reproduction, "byName" | "failing" | "unfinished" | "passing" | "others">;

const SECONDS = 300;
const SECONDS_FOR_A_HANG = 30;

/** Whether an agent's test counts as the reproduction. */
export async function reproduce(context: RunContext, baselines: Baselines, proposal: Proposal): Promise<Reproduced> {
  const changes = await context.repository.changes(context.base, await treeOf(context, proposal.patch));
  const reason = protection(
    context.config,
    changes.map(({ path }) => path),
  );
  return reason ? { kind: "refused", reason, output: "" } : tryOnBase(context, baselines, proposal);
}

/** Runs a test twice on a clean base. It counts only if the same cases fail both times, for the issue's reason. */
export async function tryOnBase(context: RunContext, baselines: Baselines, proposal: Proposal): Promise<Reproduced> {
  const { patch, command } = proposal;
  const issue = issueText(context.issue);
  const timeoutSeconds = describesHang(issue) ? SECONDS_FOR_A_HANG : SECONDS;
  const known = await casesWithoutIt(context, proposal, timeoutSeconds);
  const binding = await baselines.passingChecks();

  return inCleanRoom(context, patch, async (sandbox): Promise<Reproduced> => {
    const checks = await runEach(sandbox, binding);
    const first = await runTests(sandbox, command, timeoutSeconds);
    const failure = failureIn(first, proposal, known, issue);
    if (typeof failure === "string") return { kind: "refused", reason: failure, output: clip(first.output, 4000) };

    const second = await runTests(sandbox, command, timeoutSeconds);
    const again = failureIn(second, proposal, known, issue);
    if (typeof again === "string" || signature(again) !== signature(failure)) {
      return {
        kind: "refused",
        reason: "It was run twice and did not fail the same way. It must not be flaky.",
        output: clip(second.output, 4000),
      };
    }

    const leftovers = (await touchedFiles(sandbox, context.base))
      .map(({ path }) => path)
      .filter((path) => !proposal.files.includes(path));
    const passing = failure.passing.filter((id) => again.passing.includes(id));
    const reproduction = {
      ...proposal,
      ...failure,
      passing,
      timeoutSeconds,
      output: gistOf(first, failure.failing),
      failedChecks: checks.filter(({ passed }) => !passed).map((check) => check.command),
      leftovers,
    };
    return { kind: "reproduced", reproduction, blemish: await blemishOf(baselines, reproduction, checks, issue) };
  });
}

const signature = ({ failing, unfinished }: Failure): string =>
  JSON.stringify([failing.toSorted(), unfinished.toSorted()]);

/** Where the test joins an existing file, that file's own cases must be told from the new ones. */
async function casesWithoutIt(
  context: RunContext,
  { patch, files, command }: Proposal,
  seconds: number,
): Promise<Map<string, TestCase>> {
  const existing = await Promise.all(files.map((path) => context.repository.readFile(context.base, path)));
  if (!patch || existing.every((content) => content === null)) return new Map();
  const { cases } = await inCleanRoom(context, "", (sandbox) => runTests(sandbox, command, seconds));
  return new Map(cases.map((each) => [each.id, each]));
}

/** How the run shows the issue, or a sentence on why it does not. */
function failureIn(run: TestRun, { files }: Proposal, known: Map<string, TestCase>, issue: string): Failure | string {
  const isItsFile = ({ file }: { file: string | null }): boolean => file === null || files.includes(file);
  // An existing case is the reproduction's own only when the reporter made it fail.
  const isOwn = (each: TestCase): boolean => {
    const before = known.get(each.id)?.status;
    return isItsFile(each) && (before === undefined || (before !== "failed" && each.status === "failed"));
  };
  const ids = (cases: TestCase[]): string[] => cases.map(({ id }) => id);
  const failed = run.cases.filter((each) => isOwn(each) && each.status === "failed");
  const loadErrors = run.loadErrors.filter(isItsFile);
  const failure: Failure = {
    byName: run.runners.length > 0,
    failing: ids(failed),
    unfinished: [...new Set(loadErrors.flatMap(({ file }) => file ?? files))],
    passing: ids(run.cases.filter((each) => isOwn(each) && each.status === "passed")),
    others: [...new Set([...known.keys(), ...ids(run.cases.filter((each) => !isOwn(each)))])].filter(
      (id) => !ids(failed).includes(id),
    ),
  };

  if (run.exitCode === null) {
    return describesHang(issue)
      ? { ...failure, failing: [], unfinished: files }
      : "It ran out of time, and the issue is not about a hang.";
  }
  if (!failure.byName) {
    if (run.exitCode === 0) return "It passes on the unfixed code.";
    if (run.exitCode >= 126 && run.exitCode <= 127) return "Its command was not found, or cannot be run.";
    return unrelatedReason({ message: run.output, file: files[0] ?? null, atLoad: false }, issue) ?? failure;
  }
  for (const each of [...loadErrors, ...failed]) {
    const isCase = "id" in each;
    const reason = unrelatedReason({ message: each.message ?? "", file: each.file, atLoad: !isCase }, issue);
    if (reason)
      return `${code(isCase ? each.id : (each.file ?? "The test"))} fails, but not because of the issue. ${reason}`;
  }
  if (failed.length + loadErrors.length > 0) return failure;
  return run.cases.some(isItsFile)
    ? "None of its cases fails on the unfixed code."
    : "Its command ran no test from the files that were named.";
}

async function blemishOf(
  baselines: Baselines,
  { byName }: Reproduction,
  checks: CommandRun[],
  issue: string,
): Promise<Refusal | null> {
  // A type checker may rightly reject a test of something that does not exist yet.
  const broken = checks.find(
    ({ passed, output }) => !passed && unrelatedReason({ message: output, file: null, atLoad: true }, issue),
  );
  if (broken)
    return { reason: `It breaks ${code(broken.command)}, which the pull request must pass.`, output: broken.output };
  if (byName) return null;

  const before = await baselines.whole();
  if (!("runners" in before.suite) || before.suite.runners.length === 0) return null;
  return {
    reason: `Its command gives only an exit status. Run it with ${before.suite.runners.join(" or ")}, so that its cases are seen by name.`,
    output: "",
  };
}
