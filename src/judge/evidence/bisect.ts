import { isMendable } from "../../core/errors.js";
import type { CaseResult } from "../../core/measurements.js";
import type { Reproduction } from "../../core/report.js";
import { runTests } from "../../ecosystems/runners/run-tests.js";
import { shapeOf } from "../compare.js";
import { overlayReproduction } from "../inline-tests/overlay.js";
import { reproductionCases } from "../reproduction.js";
import type { Testbed } from "../testbed.js";
import { inRoomUntilSignal } from "./room.js";
import { type CommitResult, turningPoint } from "./turning-point.js";

export interface Bisection {
  /** Its `patch` applies to the testbed's base, and its `failing` cases are the ones that are watched. */
  reproduction: Reproduction;
  /** The code at fault. The commits that changed it are tried first. */
  paths: string[];
  /** Whether the reproduction fails on the base since some commit `broke` it, or passes since one `mended` it. */
  seek: "broke" | "mended";
  seconds: number;
}

export type Bisected = { kind: "found"; commit: string } | { kind: "none" } | { kind: "out-of-time" };

const MOST_COMMITS = 5000;

/**
 * Looks back from the base for the commit at which the reproduction turned. It is named only when both it and its
 * parent were each seen twice. Old commits run with the base's dependencies, so the search ends where those no longer do.
 */
export async function bisect(outer: Testbed, { reproduction, paths, seek, seconds }: Bisection): Promise<Bisected> {
  const timeUp = AbortSignal.timeout(Math.ceil(seconds * 1000));
  const testbed = { ...outer, signal: AbortSignal.any([outer.signal, timeUp]) };
  const { repository, base } = testbed;
  const newest = seek === "broke" ? "fails" : "passes";
  try {
    const run = await sighterOf(testbed, reproduction, seek);
    const seen = new Map<string, CommitResult>();
    async function look(commit: string): Promise<CommitResult> {
      const sighting = seen.get(commit) ?? (await run(commit));
      seen.set(commit, sighting);
      return sighting;
    }
    const isSteady = async (commit: string): Promise<boolean> => (await run(commit)) === (await look(commit));

    async function turnBefore(tip: string): Promise<string | null> {
      const commits = await repository.firstParents(tip, MOST_COMMITS, []);
      const touching = new Set(await repository.firstParents(tip, MOST_COMMITS, paths));
      const suspects = commits.flatMap((commit, place) => (touching.has(commit) ? place : []));
      const lineage = { length: commits.length, suspects, look: (place: number) => look(commits[place] ?? tip) };
      const place = await turningPoint(lineage, newest);
      const [commit, parent] = place === null ? [] : commits.slice(place);
      if (!commit || !parent) return null;
      // A merge brings the turn from its branch, unless only the two sides together make it.
      const [, branch] = await repository.parentsOf(commit);
      const onBranch = branch && (await turnBefore(branch));
      return onBranch || ((await isSteady(commit)) && (await isSteady(parent)) ? commit : null);
    }
    const commit = await turnBefore(base);
    return commit ? { kind: "found", commit } : { kind: "none" };
  } catch (error) {
    if (timeUp.aborted && !outer.signal.aborted) return { kind: "out-of-time" };
    throw error;
  }
}

/**
 * An old commit may fail for reasons of its own, such as today's dependencies. So a failure is the bug only where it reads
 * as one of the base's, which is tried first. Where the base passes, it must at least be that of a named test.
 */
async function sighterOf(
  testbed: Testbed,
  reproduction: Reproduction,
  seek: Bisection["seek"],
): Promise<(commit: string) => Promise<CommitResult>> {
  const run = await runnerOf(testbed, reproduction);
  const isNamed = reproduction.byName && reproduction.failing.length > 0;
  // Without a name to go by, the whole output must agree, and not only its first line.
  const wordsOf = ({ id, message = "" }: CaseResult): string =>
    withoutPathsOrNumbers(`${id}\n${isNamed ? openingOf(message) : message}`);
  let onBase: string[] | undefined;
  return async (commit) => {
    const targets = (await run(commit)).filter(({ before }) => before !== "passed");
    if (targets.length > 0 && targets.every(({ after }) => after === "passed")) return "passes";
    const failures = targets.filter(({ after }) => (isNamed ? after === "failed" : after !== "passed")).map(wordsOf);
    onBase ??= failures;
    const isTheBug = seek === "mended" ? isNamed : failures.every((words) => onBase?.includes(words));
    return failures.length > 0 && isTheBug ? "fails" : "unclear";
  };
}

/** The line that says what went wrong. Python prints that after the trace. */
function openingOf(message: string): string {
  const withoutTrace = message.replace(/^Traceback .*\n(?: .*\n)*/, "");
  return withoutTrace.trim().split("\n")[0] ?? "";
}

function withoutPathsOrNumbers(message: string): string {
  return shapeOf(message.replace(/(?<!\S)\S*\/\S*/g, ""));
}

/** Runs the reproduction's files on top of a commit. There are no results where that cannot be built. */
async function runnerOf(
  testbed: Testbed,
  reproduction: Reproduction,
): Promise<(commit: string) => Promise<CaseResult[]>> {
  const { signal } = testbed;
  const { files, command, timeoutSeconds } = reproduction;
  const [project] = await testbed.environment.projectsFor(files, signal);
  return async (commit) => {
    const tree = await overlayReproduction(testbed, commit, reproduction);
    return inRoomUntilSignal(testbed, project?.environment ?? testbed.environment, tree, async (sandbox, builds) =>
      // After a failed build, the tests might run what set-up built from the base.
      builds.every(({ passed }) => passed)
        ? reproductionCases(reproduction, await runTests(sandbox, command, timeoutSeconds))
        : [],
    ).catch((error: unknown) => {
      if (signal.aborted || !isMendable(error)) throw error;
      return [];
    });
  };
}
