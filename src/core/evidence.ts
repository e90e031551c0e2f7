import { type Measurements, targetsOf, totalsOf } from "./measurements.js";

/** What was measured about a patch, as `--json` prints it. A field that was not measured is null. */
export interface Evidence {
  now_passing: string[];
  broken: string[];
  test_files: { ran: number; total: number } | null;
  uncovered: null;
  unneeded: null;
  survivors: null;
  introduced_by: null;
}

export function evidenceOf(measurements: Measurements): Evidence {
  const { ran, total, broken } = totalsOf(measurements);
  return {
    now_passing: targetsOf(measurements).flatMap(({ id, after }) => (after === "passed" ? id : [])),
    broken: broken.map(({ id }) => id),
    test_files: measurements.suites.some(({ kind }) => kind === "named") ? { ran, total } : null,
    uncovered: null,
    unneeded: null,
    survivors: null,
    introduced_by: null,
  };
}
