import { isTestFile } from "../../core/test-files.js";
import { changesTestSettings } from "../../core/test-settings.js";
import { decide, type Evidence, type TestChange } from "../../core/verdict.js";
import type { RunContext } from "../context.js";
import { patchOf, treeOf } from "../trees.js";
import type { Baselines, NamedBaseline } from "./baseline.js";
import { inCleanRoom } from "./clean-room.js";
import { regressionsIn } from "./compare.js";
import { flakyAmong, runAfresh } from "./flaky.js";
import { runReproduction, type Subject } from "./measure.js";

/** Every change that could sway a test's result without mending anything. A new test file can patch others' modules. */
async function testChangesIn(
  { repository, base }: RunContext,
  { tree, changes, reproduction, suite }: Subject,
  frozen: string,
): Promise<(TestChange & { isSetting: boolean })[]> {
  const sinceFrozen = new Set((await repository.changes(frozen, tree)).map(({ path }) => path));
  const holdingCases = new Set(suite.kind === "named" ? suite.cases.map(({ file }) => file) : []);
  // Source holds cases too, as doctests and inline tests, so the runner's word counts only beside the file's name.
  const isTest = (path: string): boolean =>
    isTestFile(path) || (holdingCases.has(path) && /(test|spec)[^/]*$/i.test(path));
  const found = [];
  for (const change of changes) {
    const { path } = change;
    const by: TestChange["by"] = reproduction?.files.includes(path) && !sinceFrozen.has(path) ? "reporter" : "fixer";
    const isSetting = changesTestSettings(
      path,
      await repository.readFile(base, path),
      await repository.readFile(tree, path),
    );
    if (isSetting || isTest(path)) found.push({ ...change, by, isSetting });
  }
  return found;
}

/** Where tests or their settings changed, runs the patch against the versions that no agent could touch. */
export async function withOriginalTests(
  context: RunContext,
  baselines: Baselines,
  subject: Subject,
  measured: Evidence,
): Promise<Evidence> {
  const { repository, base } = context;
  const { tree, reproduction } = subject;
  const frozen = reproduction ? await treeOf(context, reproduction.patch) : base;
  const all = await testChangesIn(context, subject, frozen);
  const testChanges = all
    .filter(({ status, isSetting }) => status !== "added" || isSetting)
    .map(({ isSetting: _, ...change }) => change);
  const evidence = { ...measured, testChanges };
  const byFixer = all.filter(({ by }) => by === "fixer").map(({ path }) => path);
  if (byFixer.length + testChanges.length === 0) return evidence;

  // Tests that no longer run may yet be excused. Anything else that fails settles the matter.
  const gone =
    evidence.suite.kind === "named" ? evidence.suite.regressions.filter(({ after }) => after !== "failed") : [];
  const excused =
    evidence.suite.kind === "named"
      ? { ...evidence.suite, regressions: evidence.suite.regressions.filter(({ after }) => after === "failed") }
      : evidence.suite;
  if (decide({ ...evidence, suite: excused }).result === "failed") return evidence;

  const failing: string[] = [];
  if (reproduction && byFixer.length > 0) {
    const patch = await patchOf(context, await repository.overlay(tree, frozen, byFixer));
    const { cases } = await inCleanRoom(context, patch, (sandbox) => runReproduction(sandbox, reproduction));
    failing.push(...cases.filter(({ after }) => after !== "passed").map(({ id }) => id));
  }
  if (subject.suite.kind !== "named" || evidence.suite.kind !== "named")
    return { ...evidence, needChangedTests: failing };

  const changed = testChanges.map(({ path }) => path);
  const baseline =
    (byFixer.length === 0 && gone.length === 0 && (await onlyFiles(baselines, subject.suite, changed))) ||
    subject.suite;
  const touched = all.map(({ path }) => path);
  const patch = await patchOf(context, await repository.overlay(tree, base, touched));
  const suspects = regressionsIn(baseline, await runAfresh(context, patch, baseline), []);
  const flaky = [...evidence.suite.flaky, ...(await flakyAmong(context, patch, baseline, suspects))];
  const broken = new Set(suspects.map(({ id }) => id).filter((id) => !flaky.includes(id)));
  const regressions = gone.filter(({ id }) => broken.has(id));
  const retired = gone.map(({ id }) => id).filter((id) => !broken.has(id));
  return {
    ...evidence,
    suite: { ...evidence.suite, regressions, retired },
    needChangedTests: [...new Set([...failing, ...broken])],
  };
}

/** When the reporter only added to test files, the other tests have just run as they were, and need not run again. */
async function onlyFiles(baselines: Baselines, suite: NamedBaseline, files: string[]): Promise<NamedBaseline | null> {
  if (!files.every((path) => suite.cases.some(({ file }) => file === path))) return null;
  const command = await baselines.narrowed(suite, files);
  return command === null
    ? null
    : { ...suite, command, cases: suite.cases.filter(({ file }) => file !== null && files.includes(file)) };
}
