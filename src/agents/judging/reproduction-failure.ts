import { code, codeList } from "../../core/markdown/safe.js";
import type { Reproduction } from "../../core/report.js";
import type { TestCase, TestRun } from "../../core/test-run.js";
import { type Failure, HANG, neverRan, unrelatedReason } from "../../ecosystems/failure-reason.js";

export type Cases = Pick<Reproduction, "byName" | "failing" | "unfinished" | "passing" | "others">;

export type Reading =
  /** `doubt` is a heuristic's reason to think that the failure is not the issue's. */
  | { kind: "fails"; cases: Cases; doubt: string | null }
  /** `passes` is there when it was refused only because its cases pass. */
  | { kind: "refused"; reason: string; passes?: Cases };

/** What one run on the base shows. `known` are the cases that the command reports without the reporter's changes. */
export function readFailure(run: TestRun, files: string[], known: Map<string, TestCase>, issue: string): Reading {
  const isItsFile = ({ file }: { file: string | null }): boolean => file === null || files.includes(file);
  // An existing case is the reproduction's own only when the reporter made it fail, which a changed fixture can do too.
  const isOwn = (each: TestCase): boolean => {
    const before = known.get(each.id)?.status;
    return before === undefined ? isItsFile(each) : before !== "failed" && each.status === "failed";
  };
  const ids = (cases: TestCase[]): string[] => cases.map(({ id }) => id);
  const failed = run.cases.filter((each) => isOwn(each) && each.status === "failed");
  const loadErrors = run.loadErrors.filter(isItsFile);
  const cases: Cases = {
    byName: run.runners.length > 0,
    failing: ids(failed),
    unfinished: [...new Set(loadErrors.flatMap(({ file }) => file ?? files))],
    passing: ids(run.cases.filter((each) => isOwn(each) && each.status === "passed")),
    others: [...new Set([...known.keys(), ...ids(run.cases.filter((each) => !isOwn(each)))])].filter(
      (id) => !ids(failed).includes(id),
    ),
  };
  const refused = (reason: string): Reading => ({ kind: "refused", reason });

  if (run.exitCode === null) {
    // A stopped run reports nothing of the cases after the one that hangs, so none is known by name.
    return { kind: "fails", cases: { ...cases, failing: [], unfinished: files }, doubt: HANG };
  }
  if (!cases.byName) {
    if (run.exitCode === 0) return refused("It passes on the unfixed code.");
    if (run.exitCode >= 126 && run.exitCode <= 127) return refused("Its command was not found, or cannot be run.");
    return weighed(cases, [{ message: run.output, file: files[0] ?? null, atLoad: false, lead: "" }], issue);
  }
  if (failed.length + loadErrors.length === 0) {
    const old = ids(run.cases.filter(({ id, status }) => status === "failed" && known.has(id)));
    const uncounted =
      old.length > 0
        ? ` What failed before it was written does not count: ${codeList(old, 3)}. If that is this issue, show it in a new case.`
        : "";
    if (!run.cases.some(isItsFile))
      return refused(`Its command ran no test from the files that were named.${uncounted}`);
    const own = run.cases.filter(isOwn);
    if (own.length > 0 && own.every(({ status }) => status === "skipped"))
      return refused(`Its cases are skipped here, so none can fail. The sandbox may lack what they need.${uncounted}`);
    const reason = `None of its cases fails on the unfixed code.${uncounted}`;
    return { kind: "refused", reason, passes: cases };
  }
  const lead = (name: string): string => `${code(name)} fails, but it seems not because of the issue. `;
  const failures = [
    ...loadErrors.map(({ file, message }) => ({ file, message, atLoad: true, lead: lead(file ?? "The test") })),
    ...failed.map(({ id, file, message = "" }) => ({ file, message, atLoad: false, lead: lead(id) })),
  ];
  return weighed(cases, failures, issue);
}

/** A doubt refuses a test only where the test never got as far as the code under test. */
function weighed(cases: Cases, failures: (Failure & { lead: string })[], issue: string): Reading {
  const doubts = failures.flatMap((failure) => {
    const reason = unrelatedReason(failure, issue);
    return reason ? { reason: `${failure.lead}${reason}`, isFinal: neverRan(failure) } : [];
  });
  const final = doubts.find(({ isFinal }) => isFinal);
  return final ? { kind: "refused", reason: final.reason } : { kind: "fails", cases, doubt: doubts[0]?.reason ?? null };
}
