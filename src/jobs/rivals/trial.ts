import type { GatheredEvidence } from "../../core/evidence.js";
import type { RivalTrial } from "../../core/journal/issue-shapes.js";
import { type Measurements, namedSuites, targetsOf, totalsOf } from "../../core/measurements.js";
import type { Reproduction } from "../../core/report.js";
import { lacksOnlyTime, type Verdict } from "../../core/verdict.js";
import { isTestFile } from "../../ecosystems/test-files.js";
import type { Baselines } from "../../judge/baseline.js";
import { withEvidence } from "../../judge/evidence/gather.js";
import { patchKey } from "../../judge/patch-key.js";
import type { Testbed } from "../../judge/testbed.js";
import { judgeChange } from "../verify/judge-change.js";

export interface RivalTask {
  /** The base with somebody's change. */
  tree: string;
  reproduction: Reproduction;
  /** The time for its existing tests, and then for its evidence. */
  seconds: number;
  evidenceMinutes: number;
}

/** Holds somebody's change to the reproduction and the existing tests, as Fix-Me's own patch would be. */
export async function tryRival(testbed: Testbed, baselines: Baselines, task: RivalTask): Promise<RivalTrial> {
  const { tree, reproduction, seconds, evidenceMinutes: minutes } = task;
  const { repository, base, syntax, time } = testbed;
  const end = performance.now() + seconds * 1000;
  const secondsLeft = (): number => Math.min(time.secondsLeft(), Math.max(0, end - performance.now()) / 1000);
  const timed = { ...testbed, time: { ...time, secondsLeft } };
  const { verdict } = await judgeChange(timed, baselines, { head: tree, given: reproduction });
  const { measurements } = verdict;
  if (!measurements) return { kind: "untested", why: "cannot-run" };

  const passes = verdict.result === "fixed" || lacksOnlyTime(verdict);
  const { evidence }: Pick<Verdict, "evidence"> = passes
    ? await withEvidence(timed, { verdict, reproduction, minutes })
    : {};
  const sources = (await repository.changes(base, tree)).filter(({ path }) => !isTestFile(path));
  const lines = (side: "added" | "removed"): number =>
    sources.reduce((sum, each) => sum + (each.lines?.[side] ?? 0), 0);
  return {
    kind: "judged",
    passes,
    ...testsOf(measurements),
    size: { added: lines("added"), removed: lines("removed") },
    key: await patchKey(repository, base, tree, syntax),
    evidence: evidence ? countsOf(evidence) : null,
  };
}

type TestFacts = Omit<Extract<RivalTrial, { kind: "judged" }>, "kind" | "passes" | "size" | "key" | "evidence">;

function testsOf(measurements: Measurements): TestFacts {
  const { reproduction, suites, checks, needChangedTests, oldTests } = measurements;
  const targets = targetsOf(measurements);
  const { ran, total, broken } = totalsOf(measurements);
  const guards = reproduction?.cases.filter(({ before, after }) => before === "passed" && after !== "passed") ?? [];
  const lost = [...guards, ...broken];
  const redSuites = suites.flatMap((suite) =>
    suite.kind === "exit-status" && suite.before && !suite.after ? suite.command : [],
  );
  return {
    reproduction: { passed: targets.filter(({ after }) => after === "passed").length, total: targets.length },
    broken: {
      count: lost.length,
      names: lost.flatMap(({ id, before }) => (before === "passed" ? id : [])).slice(0, 5),
    },
    failedChecks: [
      ...checks.flatMap(({ command, before, after }) => (before && after === false ? command : [])),
      ...redSuites,
    ],
    weakensTests: needChangedTests.length + (oldTests?.removed.length ?? 0) > 0,
    testFiles: namedSuites(measurements).length > 0 ? { ran, total } : null,
  };
}

function countsOf({
  uncovered,
  unneeded,
  survivors,
}: GatheredEvidence): Record<"uncovered" | "unneeded" | "survivors", number | null> {
  return {
    uncovered: uncovered?.flatMap(({ lines }) => lines).length ?? null,
    unneeded: unneeded?.length ?? null,
    survivors: survivors?.length ?? null,
  };
}
