import { z } from "zod";
import type { Attempt } from "../attempt.js";
import { challengeSchema, standingChangeSchema } from "../challenge.js";
import { type Evidence, gatheredEvidenceSchema } from "../evidence.js";
import { isLeftOutReason, type LeftOut } from "../left-out.js";
import type { CaseResult, Measurements, SuiteResult } from "../measurements.js";
import type { TestRun } from "../test-run.js";
import type { Verdict } from "../verdict.js";
import { capped, flag, number, shapeOf, text, texts, variant } from "./shapes.js";

export const leftOut = z.array(
  shapeOf<LeftOut>()(z.object({ path: text, why: z.custom<LeftOut["why"]>(isLeftOutReason) })),
);

export const testRun = shapeOf<TestRun>()(
  z.object({
    runners: texts,
    cases: z.array(z.object({ id: text, file: text.nullable(), status: z.enum(["passed", "failed", "skipped"]) })),
    loadErrors: z.array(z.object({ file: text.nullable(), message: text })),
    finished: flag,
    exitCode: number.nullable(),
    output: text,
    ms: number,
  }),
);

export const commandRun = z.object({ command: text, passed: flag, timedOut: flag, output: text });

const cases = z.array(
  shapeOf<CaseResult>()(
    z.object({
      id: text,
      file: text.nullable(),
      before: z.enum(["failed", "passed", "could not run"]),
      after: z.enum(["passed", "failed", "skipped", "did not run"]),
      message: text.optional(),
    }),
  ),
);

const fileChange = z.object({
  path: text,
  status: z.enum(["added", "modified", "deleted"]),
  mode: text,
  bytes: number,
  lines: z.object({ added: number, removed: number }).nullable(),
});

const failedStep = z.object({ command: text, output: text });
const runEnding = z.object({ exitCode: number.nullable(), finished: flag, failures: number, output: text });

const suite = shapeOf<SuiteResult>()(
  z.discriminatedUnion("kind", [
    variant("named", {
      project: text,
      command: text,
      runs: z.array(z.object({ command: text, before: runEnding.nullable(), after: runEnding })),
      counts: z.object({ passed: number, failed: number, unloadableFiles: number }),
      scope: z.object({ whole: flag, ran: number, affected: number, total: number }),
      regressions: cases,
      vanished: cases,
      renamed: cases,
      flaky: texts,
      baseRanWhole: flag,
      failedBuild: failedStep.nullable(),
      unsettled: texts,
      retired: texts,
    }),
    variant("exit-status", { project: text, command: text, before: flag, after: flag, output: text }),
    variant("missing", { project: text, reason: text, output: text }),
  ]),
);

export const measurements = shapeOf<Measurements>()(
  z.object({
    reproduction: z.object({ command: text, byName: flag, cases }).nullable(),
    suites: z.array(suite),
    checks: z.array(
      z.object({
        command: text,
        before: flag.nullable(),
        after: flag.nullable(),
        output: text,
        blamesReproduction: flag,
      }),
    ),
    testChanges: z.array(fileChange.extend({ by: z.enum(["reporter", "fixer"]) })),
    needChangedTests: texts,
    altered: texts,
    failedSetup: failedStep.nullable(),
  }),
);

export const verdict = shapeOf<Verdict>()(
  z.object({
    result: z.enum(["fixed", "unverified", "failed"]),
    findings: z.array(z.object({ text, output: text.optional(), change: standingChangeSchema.optional() })),
    patch: text,
    tree: text,
    changes: z.array(fileChange),
    leftOut,
    measurements: measurements.nullable(),
    evidence: gatheredEvidenceSchema.optional(),
  }),
);

export const attempt = shapeOf<Attempt>()(
  z.object({
    number,
    intention: text.nullable(),
    summary: text.nullable(),
    title: text.nullable(),
    verdict,
    stopped: z.union([capped, variant("out-of-steps", {}), variant("stuck", { reason: text })]).nullable(),
    challenge: challengeSchema.optional(),
  }),
);

export const evidence = shapeOf<Evidence>()(
  gatheredEvidenceSchema.extend({
    now_passing: texts,
    broken: texts,
    test_files: z.object({ ran: number, total: number }).nullable(),
  }),
);
