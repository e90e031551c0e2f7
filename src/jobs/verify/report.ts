import { fitted, paragraphs } from "../../core/markdown/layout.js";
import { block, code, codeList, prose } from "../../core/markdown/safe.js";
import { type Measurements, targetsOf } from "../../core/measurements.js";
import type { CheckRequest } from "../../core/ports/collaboration.js";
import { count } from "../../core/text.js";
import type { Verdict } from "../../core/verdict.js";
import { FREE } from "../check/report.js";
import { evidenceLines } from "../publish/evidence.js";
import { extentOf, whatWasProved } from "../publish/headline.js";
import { proof } from "../publish/proof.js";
import { findingList, noteList } from "../publish/sections.js";
import type { RunState, Stopped } from "../run/state.js";

export interface Verified {
  verdict: Verdict;
  /** Null for a work tree, which is in no commit that its reader has. */
  head: string | null;
  annotations: CheckRequest["annotations"];
}

export const CONCLUSIONS = { fixed: "success", unverified: "neutral", failed: "failure" } as const;

export function titleOf({ result, measurements }: Verdict): string {
  if (result === "failed") return "Broken";
  if (result === "unverified" || !measurements) return "Unproved";
  return `Proved by ${count(targetsOf(measurements).length, "test")}`;
}

/** One line on how a change was judged, and with how much of the suite, then why it falls short if it does. */
export function judgement(
  { result, measurements, findings }: Verdict,
  head: string | null,
  unnamed = "the work tree",
): string {
  const name = head?.slice(0, 7) ?? unnamed;
  const extent = measurements ? extentOf(measurements, name) : `No test ran on ${name}.`;
  const opening =
    result === "fixed" && measurements
      ? `✅ **Proved.** ${whatWasProved(measurements)}`
      : result === "failed"
        ? "❌ **Broken.**"
        : "⚠️ **Unproved.** Nothing was seen to break, but the proof is not whole.";
  return paragraphs(`${opening} ${extent}`, findings.length > 0 && findingList(findings));
}

/** What was measured before and after, and what a reviewer must still agree with. */
export function measuredDetails({ measurements, evidence }: Verdict, base: string): string[] {
  if (!measurements) return [];
  return [...caveatsOf(measurements), proof(measurements, base, { blame: false }), evidenceLines(evidence)];
}

function caveatsOf(measurements: Measurements): string[] {
  const rewritten = measurements.oldTests?.rewritten ?? [];
  const passing = targetsOf(measurements).filter(({ after }) => after === "passed");
  return [
    rewritten.length > 0 &&
      `**Changed expectations** in ${count(rewritten.length, "existing test")}, whose new versions fail without the change: ${codeList(rewritten, 8)}.`,
    passing.length > 0 &&
      passing.every(({ before }) => before === "could not run") &&
      "Without the change, its tests cannot load or finish. That shows that they need it, but no assertion was seen failing.",
  ].filter((line) => line !== false);
}

export function renderVerified({ verdict, head }: Verified, { base, notes }: RunState): string {
  return fitted(
    [judgement(verdict, head), base && `Compared with ${code(base.branch)} at ${base.commit.slice(0, 7)}.`],
    [...measuredDetails(verdict, base?.commit ?? ""), ...noteList(notes)],
    [FREE],
  );
}

export function renderStopped(stopped: Stopped, { stages, stage }: RunState): string {
  switch (stopped.outcome) {
    case "error":
      return paragraphs(
        "**Fix-Me could not verify this.**",
        prose(stopped.message, 3000),
        stopped.output?.trim() && block(stopped.output, 4000),
      );
    case "cancelled":
      return `**The verification was cancelled,** because ${stopped.reason}.`;
    case "over_budget":
      return `**Fix-Me could not verify this:** it ran out of time while ${stages[stage]}. Raise \`budget.minutes\` in the base's \`.github/fix-me.yml\`.`;
  }
}
