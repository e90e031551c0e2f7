import type { StandingChange } from "./challenge.js";
import type { GatheredEvidence } from "./evidence.js";
import type { LeftOut } from "./left-out.js";
import { type Measurements, targetsOf, totalsOf } from "./measurements.js";
import type { FileChange } from "./ports/repository.js";
import type { Patch } from "./report.js";
import { clip } from "./text.js";

/** One sentence of Markdown, and the output behind it. */
export interface Finding {
  text: string;
  output?: string;
  /** All that is missing is the time to run more tests, which the repository's own CI can make up for. */
  lacksTime?: true;
  /** Present when a challenge showed that the patch changes behaviour. */
  change?: StandingChange;
}

export interface Verdict {
  result: "fixed" | "unverified" | "failed";
  /** Why it failed, or what its proof lacks. */
  findings: Finding[];
  /** What was judged, reproduction included. */
  patch: Patch;
  tree: string;
  changes: FileChange[];
  leftOut: LeftOut[];
  /** Null for a patch that was rejected before any test ran. */
  measurements: Measurements | null;
  /** Gathered only for the verdict that is published. It is about this tree, so no later verdict inherits it. */
  evidence?: GatheredEvidence;
}

export function standingChangeOf({ findings }: Pick<Verdict, "findings">): StandingChange | undefined {
  return findings.find(({ change }) => change)?.change;
}

/** Whether the patch would be `fixed`, had the tests that there was no time for passed. */
export function lacksOnlyTime({ result, findings }: Pick<Verdict, "result" | "findings">): boolean {
  return result === "unverified" && findings.every(({ lacksTime }) => lacksTime);
}

/** The shares of the reproduction's failing cases, and of the base's passing tests, that pass. Unknown counts as none. */
export function sharesOf({ measurements }: Pick<Verdict, "measurements">): { f2p: number; p2p: number } {
  if (!measurements) return { f2p: 0, p2p: 0 };
  const targets = targetsOf(measurements);
  const f2p = targets.filter(({ after }) => after === "passed").length / Math.max(1, targets.length);
  const { passed, broken } = totalsOf(measurements);
  const lost = broken.filter(({ before }) => before === "passed").length;
  return { f2p, p2p: passed === 0 ? 0 : 1 - lost / passed };
}

/** It steers a search and decides nothing: over 1 does not mean fixed. */
export function scoreOf(verdict: Pick<Verdict, "measurements">): number {
  const { f2p, p2p } = sharesOf(verdict);
  return f2p + p2p / 60;
}

/** A verdict's findings for a model to read, first failure first. */
export function feedbackOn({ findings }: Pick<Verdict, "findings">, limit: number): string {
  const share = Math.floor(limit / Math.max(1, findings.length));
  return findings.map(({ text, output = "" }) => clip(`${text}\n${output}`.trim(), share)).join("\n\n");
}
