import { z } from "zod";
import { flag, number, text, texts, variant } from "./shapes.js";

/** A test of an issue that passes on the base. */
export const passingTest = z.object({
  patch: text,
  files: texts,
  command: text,
  /** Its own cases, and the others that its command runs. */
  cases: texts,
  others: texts,
});
export type PassingTest = z.infer<typeof passingTest>;

export const alreadyFixed = z.object({
  /** The tag or commit that the issue names, on which `cases` fail. */
  version: text,
  cases: texts,
  /** The cases pass on this commit, and fail on its parent. Null when no such commit was found. */
  mendedBy: z.object({ commit: text, subject: text, firstTag: text.nullable() }).nullable(),
});
export type AlreadyFixed = z.infer<typeof alreadyFixed>;

/** An open pull request that says that it fixes the issue. */
export const claimant = z.object({
  number,
  author: text.nullable(),
  head: text,
  base: text,
  draft: flag,
  own: flag,
});
export type Claimant = z.infer<typeof claimant>;

export const rivalTrial = z.discriminatedUnion("kind", [
  variant("untested", {
    why: z.enum(["other-base", "gone", "conflicts", "cannot-run", "no-time"]),
    /** For the operator, on the run's page. */
    fault: text.optional(),
  }),
  variant("judged", {
    /** The judge would let Fix-Me offer this very patch, or lacked only the time to run every test. */
    passes: flag,
    /** Of the reproduction's cases that fail on the base. */
    reproduction: z.object({ passed: number, total: number }),
    /** `names` has only tests that the base has too: a stranger's own tests could be named with anything that they read. */
    broken: z.object({ count: number, names: texts }),
    failedChecks: texts,
    weakensTests: flag,
    testFiles: z.object({ ran: number, total: number }).nullable(),
    /** Without its tests. */
    size: z.object({ added: number, removed: number }),
    /** The same for changes that differ only in layout, comments and tests. */
    key: text.nullable(),
    /** How many of each were found. Null where they were not looked for. */
    evidence: z
      .object({ uncovered: number.nullable(), unneeded: number.nullable(), survivors: number.nullable() })
      .nullable(),
  }),
]);
export type RivalTrial = z.infer<typeof rivalTrial>;

export const rival = claimant.extend({ trial: rivalTrial });
export type Rival = z.infer<typeof rival>;

export const triaged = z.object({
  /** Stands for the issue's text, so that a later triage can tell whether it has changed. */
  key: text,
  commit: text,
  finding: z.discriminatedUnion("kind", [
    /** `test` is null in a finding that an earlier triage has offered it with. */
    variant("reproduced", { test: z.object({ patch: text, command: text }).nullable() }),
    variant("already-fixed", alreadyFixed.shape),
    variant("needs-info", { question: text }),
    variant("not-reproduced", { why: text }),
    variant("failed", { message: text }),
    variant("closed", {}),
  ]),
});
export type Triaged = z.infer<typeof triaged>;

export const triageList = z.object({
  issues: z.array(z.object({ number, title: text, key: text, earlier: triaged.nullable() })),
  /** There are more open issues than one triage lists. */
  hasMore: flag,
});
export type TriageList = z.infer<typeof triageList>;
