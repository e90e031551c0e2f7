import type { JudgingContext } from "../../agents/loop/context.js";
import { isMendable } from "../../core/errors.js";
import { issueText } from "../../core/issue.js";
import type { AlreadyFixed, PassingTest } from "../../core/journal/issue-shapes.js";
import type { Reproduction } from "../../core/report.js";
import type { TestCase } from "../../core/test-run.js";
import { unrelatedReason } from "../../ecosystems/failure-reason.js";
import { runTests } from "../../ecosystems/runners/run-tests.js";
import { inCleanRoom } from "../../judge/clean-room.js";
import { bisect } from "../../judge/evidence/bisect.js";
import { overlayReproduction } from "../../judge/inline-tests/overlay.js";
import { limitWithin } from "../../judge/time.js";
import { patchOf } from "../../judge/trees.js";
import { type NamedVersion, namedVersion } from "./named-version.js";

const TEST_SECONDS = 120;
const BISECT_SECONDS = 300;

/**
 * Whether a test that passes on the base fails at the version that the issue names, and which commit mended it.
 * `paths` is the code that the report takes to be at fault.
 */
export function findAlreadyFixed(
  context: JudgingContext,
  test: PassingTest,
  paths: string[],
): Promise<AlreadyFixed | null> {
  return context.journal.step("already-fixed", "report/already-fixed", async () => {
    const { repository, base, issue } = context;
    const version = await namedVersion(repository, base, issueText(issue));
    if (!version || version.commit === base) return null;
    const cases = await mendedCases(context, test, version.commit);
    if (cases.length === 0) return null;
    return { version: version.name, cases, mendedBy: await findMend(context, watching(test, cases), paths, version) };
  });
}

/** The test's own cases that fail twice on an old commit, for no reason other than the issue's, and pass again on the base. */
async function mendedCases(context: JudgingContext, test: PassingTest, old: string): Promise<string[]> {
  const issue = issueText(context.issue);
  const showsIssue = ({ status, message = "", file }: TestCase): boolean =>
    status === "failed" && !unrelatedReason({ message, file, atLoad: false }, issue);
  const passes = ({ status }: TestCase): boolean => status === "passed";
  let cases = test.cases;
  for (const [commit, isAsExpected] of [
    [old, showsIssue],
    [old, showsIssue],
    [context.base, passes],
  ] as const) {
    const seen = cases.length > 0 ? await runAt(context, test, commit) : [];
    cases = cases.filter((id) => seen.some((each) => each.id === id && isAsExpected(each)));
  }
  return cases;
}

/** An old commit runs with the base's dependencies. Where it does not build or start with those, no case is reported. */
async function runAt(
  context: JudgingContext,
  { patch, files, command }: PassingTest,
  commit: string,
): Promise<TestCase[]> {
  const { signal, time } = context;
  const [project] = await context.environment.projectsFor(files, signal);
  const room = { environment: project?.environment ?? context.environment, signal };
  try {
    const tree = await overlayReproduction(context, commit, { patch, files });
    return await inCleanRoom(room, await patchOf(context, tree), async (sandbox, builds) =>
      builds.every(({ passed }) => passed)
        ? (await runTests(sandbox, command, limitWithin(time, TEST_SECONDS))).cases
        : [],
    );
  } catch (error) {
    if (signal.aborted || !isMendable(error)) throw error;
    return [];
  }
}

/** The test as the reproduction that it would have been before the mend. */
function watching({ patch, files, command, cases, others }: PassingTest, failing: string[]): Reproduction {
  const unused = { unfinished: [], output: "", failedChecks: [], leftovers: [] };
  const passing = cases.filter((id) => !failing.includes(id));
  return { ...unused, patch, files, command, timeoutSeconds: TEST_SECONDS, byName: true, failing, passing, others };
}

async function findMend(
  context: JudgingContext,
  reproduction: Reproduction,
  paths: string[],
  version: NamedVersion,
): Promise<AlreadyFixed["mendedBy"]> {
  const { repository, base, time } = context;
  const seconds = Math.min(BISECT_SECONDS, time.secondsLeft() / 2);
  const found = await bisect(context, { reproduction, paths, seek: "mended", seconds });
  if (found.kind !== "found") return null;
  const { commit } = found;
  // A commit that the faulty version has already cannot be what mended it.
  if ((await repository.mergeBase(commit, version.commit)) === commit) return null;
  const [[latest], [firstTag = null]] = await Promise.all([
    repository.history(commit, 1),
    repository.tagsUpTo(base, commit),
  ]);
  return { commit, subject: latest?.id === commit ? latest.subject : "", firstTag };
}
