import type { Attempt, Stop } from "../core/attempt.js";
import type { PassingTest } from "../core/journal/issue-shapes.js";
import type { Patch, Report, Reproduction } from "../core/report.js";
import type { Capped } from "../core/spend.js";
import type { Baselines } from "../judge/baseline.js";
import type { Briefing } from "./briefing/briefing.js";
import type { Judging } from "./judging/candidate.js";
import type { ReproductionRefusal } from "./judging/reproduce.js";
import type { RunContext } from "./loop/context.js";

/** How the work on the bug report ended. */
export type Reported =
  /** With no reproduction, a fix can still be tried, but never proved. */
  | { kind: "reported"; report: Report; reproduction: Reproduction | null }
  /** `passingTest` is a test of the issue that was seen to pass on the base. */
  | { kind: "not_reproduced"; report: Report; refusal: ReproductionRefusal | null; passingTest?: PassingTest }
  | { kind: "needs_info"; report: Report }
  | Stop;

/** What all attempts in a run start from. */
export interface Assignment {
  briefing: Briefing;
  report: Report;
  reproduction: Reproduction | null;
  judging: Judging;
}

/** What sets one attempt apart from the others. */
export interface Guidance {
  number: number;
  intention: string | null;
  /** What earlier attempts did, and how they failed. */
  history: string;
  /** Its place in the journal, when that is not `attempt/NUMBER`. */
  path?: string;
  rework?: Rework;
  /** Present while the reproduction can still be disputed. `path` is the call's place in the journal. */
  dispute?(path: string, evidence: string): Promise<Hearing | Capped>;
}

/** A patch that passed, and the changes that a review or a challenge wants in it. */
export interface Rework {
  patch: Patch;
  requests: string;
  /** Present for a challenge's finding, which the fixer may leave unmended. Told when it says that it means to. */
  onIntended?(): void;
}

/** What came of a dispute, and the assignment from then on. `spent`: another call had the run's one dispute. */
export type Hearing = (Ruling | { kind: "spent" }) & { assignment: Assignment };

/** A way to get from an issue to a report, and from a report to a judged candidate. A search can wrap any of them. */
export interface Pipeline {
  report(context: RunContext, briefing: Briefing, baselines: Baselines): Promise<Reported>;
  attempt(context: RunContext, assignment: Assignment, guidance: Guidance): Promise<Attempt>;
}

export type Ruling =
  | { kind: "upheld"; reason: string }
  | { kind: "revised"; reason: string; report: Report; reproduction: Reproduction }
  /** The reporter gave no answer that counts, so the reproduction stands. */
  | { kind: "unanswered" };
