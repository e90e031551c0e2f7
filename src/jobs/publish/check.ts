import { fitted } from "../../core/markdown/layout.js";
import type { CheckRequest } from "../../core/ports/collaboration.js";
import type { Verdict } from "../../core/verdict.js";
import type { Job } from "../conduct.js";
import { headline, proof } from "./proof.js";
import { findingList } from "./sections.js";

export const CHECK_NAME = "Fix-Me";

/** Shows on a pushed commit the verdict on its tree. No failing tree is ever pushed. */
export async function showVerdict(forge: Job["forge"], commit: string, verdict: Verdict, base: string): Promise<void> {
  const isProved = verdict.result === "fixed";
  const check: CheckRequest = {
    commit,
    name: CHECK_NAME,
    conclusion: isProved ? "success" : "neutral",
    title: isProved ? "Verified" : "Not verified",
    summary: fitted(
      [headline(verdict), findingList(verdict.findings)],
      [verdict.evidence && proof(verdict.evidence, base, { blame: false })],
      [],
    ),
    annotations: [],
  };
  // The pull request says the same, so it is no reason to stop.
  await forge.ensureCheck?.(check).catch(() => {});
}
