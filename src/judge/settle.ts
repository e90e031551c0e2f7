import type { Comparison } from "../core/measurements.js";
import type { TestRun } from "../core/test-run.js";
import type { Baseline } from "./baseline.js";
import { compare, counted, endingOf, joined, withStatus } from "./compare.js";
import { confirmed } from "./confirm.js";
import { withOldPaths } from "./moved-tests.js";
import type { SlowSuite } from "./suite-task.js";

/** A run of a slow suite with the patch, held against as little of the base as it needs. */
export interface Settled extends Comparison {
  hasCases: boolean;
  /** Failing tests, and files, that the base could not answer for. */
  unsettled: string[];
  unsettledFiles: string[];
  /** On the base, the narrowed command fails some files, or everything, where the whole one was not seen to. */
  distrusts: "nothing" | "files" | "command";
}

/** Runs the base only for the files in which something failed, skipped or vanished. `files` is null for the whole suite. */
export async function settle(
  suite: SlowSuite,
  command: string,
  after: TestRun,
  files: string[] | null,
): Promise<Settled> {
  const { task, base } = suite;
  const asked = files ?? suite.affected;
  const blamed = suspectsIn(base, after, files);
  const suspects = blamed ?? asked;
  const tried = await onBase(suite, suspects, { mayRunWhole: files === null, mustRun: blamed === null });
  // Files that are named like tests and hold none are silent on both sides, which some runners take for an error.
  const before = tried && blamed && after.cases.length > 0 && holdsNothing(base, after, tried, blamed) ? null : tried;
  const plain: Omit<Settled, keyof Comparison> = {
    hasCases: after.cases.length > 0,
    unsettled: [],
    unsettledFiles: [],
    distrusts: "nothing",
  };

  // Where the base did not run, the tests that pass with the patch are the ones that count.
  const ranThere = new Set(before?.cases.map(({ file }) => file));
  const passing = withStatus(counted(after), "passed").filter(
    ({ id, file }) => !ranThere.has(file) && !task.ownIds.has(id),
  );
  const counting = (comparison: Comparison): Comparison => ({
    ...comparison,
    counts: { ...comparison.counts, passed: comparison.counts.passed + passing.length },
  });
  if (before?.exitCode === null) {
    const { regressions } = compare(command, null, after, task.ownIds);
    const unsettledFiles = suspects.length > 0 ? suspects : asked;
    return { ...counting(joined([])), ...plain, unsettled: regressions.map(({ id }) => id), unsettledFiles };
  }
  const doubted = before && before.command !== base.command ? doubtedFiles(base, before, suspects) : [];
  if (doubted?.length !== 0 && files === null)
    return settle({ ...suite, narrow: async () => null }, command, after, null);
  if (doubted === null) return { ...joined([]), ...plain, unsettledFiles: asked, distrusts: "command" };
  const comparison = counting(await confirmed(task, { command, before, after, files: asked }));
  return { ...comparison, ...plain, unsettledFiles: doubted, distrusts: doubted.length > 0 ? "files" : "nothing" };
}

function holdsNothing(whole: Baseline, after: TestRun, narrowed: Baseline, files: string[]): boolean {
  const isHeard = [whole, after].some((run) =>
    [...run.cases, ...run.loadErrors].some(({ file }) => file !== null && files.includes(file)),
  );
  return !isHeard && narrowed.exitCode !== null && narrowed.cases.length + narrowed.loadErrors.length === 0;
}

/** The files that need the base. Null when something went wrong that no file can be blamed for. */
function suspectsIn(base: Baseline, after: TestRun, asked: string[] | null): string[] | null {
  const { exitCode, finished, failures } = endingOf(after);
  if (!finished || (exitCode !== 0 && failures === 0)) return null;
  const reported = new Set(after.cases.map(({ id }) => id));
  const reporting = new Set(after.cases.map(({ file }) => file));
  const wasAsked = (file: string | null): boolean => asked === null || (file !== null && asked.includes(file));
  const suspects = [
    ...after.cases.filter(({ status }) => status !== "passed"),
    ...after.loadErrors,
    ...withStatus(base, "passed").filter(({ id, file }) => wasAsked(file) && !reported.has(id)),
  ].map(({ file }) => file);
  const silent = reporting.has(null) ? [] : (asked ?? []).filter((file) => !reporting.has(file));
  const named = suspects.filter((file) => file !== null);
  return named.length < suspects.length ? null : [...new Set([...named, ...silent])];
}

/** These files' tests on the base. Null when it has none of them, unless the whole suite may and must answer instead. */
async function onBase(
  { task, narrow, base: whole }: SlowSuite,
  files: string[],
  { mayRunWhole, mustRun }: { mayRunWhole: boolean; mustRun: boolean },
): Promise<Baseline | null> {
  const { repository, base, time } = task.testbed;
  const present = new Set((await repository.listFiles(base)).map(({ path }) => path));
  const old = withOldPaths(files, task.moves).filter((path) => present.has(path));
  if (old.length === 0 && !mustRun) return null;
  const narrowed = old.length > 0 && !(mayRunWhole && mustRun) ? await narrow(base, old) : null;
  const command = narrowed ?? (mayRunWhole ? whole.command : null);
  return command === null ? null : task.baselines.part(task.project.before, command, Math.max(1, time.secondsLeft()));
}

/**
 * A narrowed command may have lost an option, so that tests fail with and without the patch and guard nothing. A file
 * is doubted if it fails what the whole command passes, or if all of it fails and the whole one was not seen to fail it.
 * Null when the command fails with no file to blame, as it does under a threshold of coverage.
 */
export function doubtedFiles(whole: Baseline, narrowed: Baseline, files: string[]): string[] | null {
  const filesOf = (items: { file: string | null }[]): Set<string | null> => new Set(items.map(({ file }) => file));
  const failingIn = (run: TestRun): Set<string | null> => filesOf([...withStatus(run, "failed"), ...run.loadErrors]);
  const failedIds = new Set(withStatus(narrowed, "failed").map(({ id }) => id));
  const passing = filesOf(withStatus(narrowed, "passed"));
  const [failing, failingWhole] = [failingIn(narrowed), failingIn(whole)];
  const lost = withStatus(whole, "passed").filter(
    ({ id, file }) => failedIds.has(id) || (file !== null && files.includes(file) && !passing.has(file)),
  );
  const doubted = new Set([
    ...filesOf(lost),
    ...[...failing].filter((file) => !passing.has(file) && !failingWhole.has(file)),
  ]);
  if (doubted.has(null) || (narrowed.exitCode !== 0 && failing.size === 0)) return null;
  return [...doubted].filter((file) => file !== null);
}
