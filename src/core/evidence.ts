import { z } from "zod";
import { type CaseResult, type Measurements, targetsOf, totalsOf, withoutGroups } from "./measurements.js";

const place = z.object({ path: z.string(), line: z.int() });

/** Lines are those of the patched file. A list is null, and never empty, when its measuring was not finished. */
export const gatheredEvidenceSchema = z.object({
  /** Changed lines that no test runs. */
  uncovered: z.array(z.object({ path: z.string(), lines: z.array(z.int()) })).nullable(),
  /** Hunks that the tests pass without. */
  unneeded: z.array(place).nullable(),
  /** Small faults, planted on changed lines, that the tests pass with. */
  survivors: z.array(place.extend({ change: z.string() })).nullable(),
  /** The reproduction was seen to fail on this commit, and to pass on its parent. */
  introduced_by: z.string().nullable(),
  /** What was not measured, or only in part. `why` is a clause of Markdown. */
  gaps: z.array(z.object({ kind: z.enum(["uncovered", "unneeded", "survivors", "introduced_by"]), why: z.string() })),
});

/** What a passing verdict does not show. It tells a reviewer where to look, and never changes an outcome. */
export type GatheredEvidence = z.infer<typeof gatheredEvidenceSchema>;
export type EvidenceName = GatheredEvidence["gaps"][number]["kind"];

export const NOTHING_GATHERED: GatheredEvidence = {
  uncovered: null,
  unneeded: null,
  survivors: null,
  introduced_by: null,
  gaps: [],
};

/** What was measured about a patch, as `--json` prints it. A field that was not measured is null. */
export interface Evidence extends GatheredEvidence {
  now_passing: string[];
  broken: string[];
  test_files: { ran: number; total: number } | null;
}

/** A reproduction that still fails is unmended, and not broken. Those of its tests that passed on the base can break. */
export function evidenceOf(measurements: Measurements, gathered = NOTHING_GATHERED): Evidence {
  const { ran, total, broken } = totalsOf(measurements);
  return {
    now_passing: targetsOf(measurements).flatMap(({ id, after }) => (after === "passed" ? id : [])),
    broken: [...ownFailures(measurements).filter(({ before }) => before === "passed"), ...broken].map(({ id }) => id),
    test_files: measurements.suites.some(({ kind }) => kind === "named") ? { ran, total } : null,
    ...gathered,
  };
}

/** Somebody's change brings its own tests, so one of those that does not pass leaves the suite broken too. */
export function evidenceOfChange(measurements: Measurements, gathered?: GatheredEvidence): Evidence {
  const evidence = evidenceOf(measurements, gathered);
  return { ...evidence, broken: [...new Set([...ownFailures(measurements).map(({ id }) => id), ...evidence.broken])] };
}

function ownFailures({ reproduction }: Measurements): CaseResult[] {
  return withoutGroups(reproduction?.cases ?? []).filter(({ after }) => after !== "passed");
}
