import { messageOf } from "../../core/errors.js";
import { type GatheredEvidence, NOTHING_GATHERED } from "../../core/evidence.js";
import { code } from "../../core/markdown/safe.js";
import type { Measurements } from "../../core/measurements.js";
import type { Reproduction } from "../../core/report.js";
import { Interrupted } from "../../core/run.js";
import type { Verdict } from "../../core/verdict.js";
import type { Testbed } from "../testbed.js";
import { treeOf } from "../trees.js";
import { introducedBy } from "./introduced-by.js";
import { type EvidenceKind, type EvidenceSoFar, type Inquiry, OUT_OF_TIME } from "./kind.js";
import { changedSources } from "./sources.js";
import { survivors } from "./survivors.js";
import { uncovered } from "./uncovered.js";
import { unneeded } from "./unneeded.js";
import { Unmeasurable, Variants } from "./variants.js";

/** In the order that they are gathered. */
const KINDS: EvidenceKind[] = [uncovered, unneeded, survivors, introducedBy];
/** The share of the time that is kept for each kind that is still to come. */
const KEPT_SHARE = 0.15;

export interface EvidenceRequest {
  verdict: Verdict;
  reproduction: Reproduction | null;
  minutes: number;
}

/**
 * The same verdict, with its evidence. A measurement that fails or runs out of time becomes a gap, and nothing more.
 * That holds for an outage too, since no patch should wait for its evidence.
 */
export async function withEvidence(testbed: Testbed, request: EvidenceRequest): Promise<Verdict> {
  const { verdict, minutes } = request;
  const { measurements } = verdict;
  if (minutes === 0 || verdict.result === "failed" || !measurements) return verdict;
  const evidence = await testbed.journal.step("evidence", `evidence/${verdict.tree}`, async () => {
    const gathered = await gather(testbed, request, measurements).catch((error: unknown) => ({
      ...NOTHING_GATHERED,
      gaps: KINDS.map(({ name }) => ({ kind: name, why: faultIn(error) })),
    }));
    // A run that is handed over measures again when it resumes. One that is out of minutes goes on to publish.
    const { reason } = testbed.signal;
    if (reason instanceof Interrupted && reason.interruption.kind !== "capped") throw reason;
    return gathered;
  });
  return { ...verdict, evidence };
}

async function gather(
  testbed: Testbed,
  { verdict, reproduction, minutes }: EvidenceRequest,
  measurements: Measurements,
): Promise<GatheredEvidence> {
  const ms = 1000 * Math.min(minutes * 60, testbed.time.secondsLeft());
  const end = performance.now() + ms;
  // The tree is made again, since the judge may have written it on another machine.
  const judged = { ...verdict, tree: await treeOf(testbed, verdict.patch) };
  const inquiry: Inquiry = {
    testbed,
    reproduction,
    changed: verdict.changes.map(({ path }) => path),
    sources: await changedSources(testbed, judged),
    variants: new Variants(judged, measurements, reproduction),
    gaps: [],
  };
  const { gaps } = inquiry;
  const found: EvidenceSoFar = { uncovered: [], unneeded: [], survivors: [], introduced_by: null };
  const kinds = KINDS.filter((kind) => kind.appliesTo(inquiry));
  for (const [index, kind] of kinds.entries()) {
    const why = await gatherUntil(end - (kinds.length - 1 - index) * KEPT_SHARE * ms, kind, inquiry, found);
    if (why) gaps.push({ kind: kind.name, why });
  }
  // Where the measuring was not whole, an empty list would say that there is nothing to find.
  const known = kinds.filter(({ name }) => found[name]?.length || !gaps.some(({ kind }) => kind === name));
  return { ...NOTHING_GATHERED, ...Object.fromEntries(known.map(({ name }) => [name, found[name]])), gaps };
}

async function gatherUntil(
  end: number,
  kind: EvidenceKind,
  inquiry: Inquiry,
  found: EvidenceSoFar,
): Promise<string | null> {
  const secondsLeft = (): number => Math.max(0, end - performance.now()) / 1000;
  if (secondsLeft() === 0) return OUT_OF_TIME;
  const timeUp = AbortSignal.timeout(Math.ceil(secondsLeft() * 1000));
  const signal = AbortSignal.any([inquiry.testbed.signal, timeUp]);
  const testbed = { ...inquiry.testbed, signal, time: { ...inquiry.testbed.time, secondsLeft } };
  try {
    return await kind.gather({ ...inquiry, testbed }, found);
  } catch (error) {
    // A kind may also meet the end of an earlier one's time, in a measurement that they share.
    const isLate = timeUp.aborted || signal.aborted || (error instanceof Error && error.name === "TimeoutError");
    return isLate ? OUT_OF_TIME : faultIn(error);
  }
}

function faultIn(error: unknown): string {
  return error instanceof Unmeasurable ? error.message : `it failed with ${code(messageOf(error))}`;
}
