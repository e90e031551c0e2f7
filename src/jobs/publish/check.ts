import { Outage } from "../../core/errors.js";
import { fitted, paragraphs } from "../../core/markdown/layout.js";
import type { CheckRequest } from "../../core/ports/collaboration.js";
import { lacksOnlyTime, type Verdict } from "../../core/verdict.js";
import type { Job } from "../run/job.js";
import { evidenceAnnotations, evidenceLines } from "./evidence.js";
import { headline, type JudgedCode } from "./headline.js";
import { changedExpectations } from "./old-tests.js";
import { proof } from "./proof.js";
import { region } from "./regions.js";
import { findingList } from "./sections.js";

export const CHECK_NAME = "Fix-Me";
/** The check on a commit that somebody else made. */
export const VERIFY_CHECK = "Fix-Me verify";
/** The check's title on a commit whose proof the repository's own tests can complete. Promotion goes by it. */
export const AWAITING_CI = "Not verified: tested in part";
/** The words that promotion then replaces, in the check and in the pull request. */
export const UNTESTED_REGION = "untested";

/** The headline with what the proof lacks, and any expectations that changed. Only the App `hearsCi`. */
export function verdictLines(verdict: Verdict, judged: JudgedCode, { hearsCi }: { hearsCi: boolean }): string {
  const lines = paragraphs(headline(verdict, judged), verdict.findings.length > 0 && findingList(verdict.findings));
  return paragraphs(
    hearsCi && lacksOnlyTime(verdict) ? region(UNTESTED_REGION, paragraphs(lines, CI_CAN_COMPLETE)) : lines,
    changedExpectations(verdict.measurements),
  );
}

const CI_CAN_COMPLETE = "If the repository's own test jobs pass on this commit, Fix-Me will say so here.";

/** Shows on a pushed commit the verdict on its tree. No failing tree is ever pushed. */
export async function showVerdict(forge: Job["forge"], commit: string, verdict: Verdict, base: string): Promise<void> {
  const isProved = verdict.result === "fixed";
  const check: CheckRequest = {
    commit,
    name: CHECK_NAME,
    conclusion: isProved ? "success" : "neutral",
    title: isProved ? "Verified" : lacksOnlyTime(verdict) ? AWAITING_CI : "Not verified",
    summary: fitted(
      [verdictLines(verdict, { head: commit, base: null }, { hearsCi: true })],
      [verdict.measurements && proof(verdict.measurements, base, { blame: false }), evidenceLines(verdict.evidence)],
      [],
    ),
    annotations: evidenceAnnotations(verdict.evidence),
  };
  // The pull request says the same, so a refusal is no reason to stop.
  await forge.ensureCheck?.(check).catch((error: unknown) => {
    if (error instanceof Outage && !error.needsMending) throw error;
  });
}
