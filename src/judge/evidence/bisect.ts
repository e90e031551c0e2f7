import { isDeepStrictEqual } from "node:util";
import { isMendable } from "../../core/errors.js";
import type { Reproduction } from "../../core/report.js";
import type { TestRun } from "../../core/test-run.js";
import { runTests } from "../../ecosystems/runners/run-tests.js";
import { shapeOf } from "../compare.js";
import { overlayReproduction } from "../inline-tests/overlay.js";
import { reproductionCases } from "../reproduction.js";
import type { Testbed } from "../testbed.js";
import { inRoomUntilSignal } from "./room.js";
import { type Sighting, turningPoint } from "./turning-point.js";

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
    const runner = await runnerOf(testbed, reproduction);
    const run = failsByName(reproduction) ? runner : wary(runner);
    const seen = new Map<string, Sighting>();
    async function look(commit: string): Promise<Sighting> {
      const sighting = seen.get(commit) ?? (await run(commit));
      seen.set(commit, sighting);
      return sighting;
    }
    const isSteady = async (commit: string): Promise<boolean> =>
      (await run(commit)).result === (await look(commit)).result;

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

type Runner = (commit: string) => Promise<Sighting>;

/**
 * An exit status, or a file that does not load, cannot tell the bug from an old commit's other faults. Such a failure
 * counts only where it reads as that of the first commit tried, which is the base.
 */
function wary(run: Runner): Runner {
  let first: Sighting | undefined;
  return async (commit) => {
    const sighting = await run(commit);
    first ??= sighting;
    return sighting.result === "fails" && !isDeepStrictEqual(sighting, first) ? CANNOT_RUN : sighting;
  };
}

/** Runs the reproduction's files on top of a commit. */
async function runnerOf(testbed: Testbed, reproduction: Reproduction): Promise<Runner> {
  const { signal } = testbed;
  const { files, command, timeoutSeconds } = reproduction;
  const [project] = await testbed.environment.projectsFor(files, signal);
  return async (commit) => {
    const tree = await overlayReproduction(testbed, commit, reproduction);
    return inRoomUntilSignal(testbed, project?.environment ?? testbed.environment, tree, async (sandbox, builds) =>
      // After a failed build, the tests might run what set-up built from the base.
      builds.every(({ passed }) => passed)
        ? sightingOf(reproduction, await runTests(sandbox, command, timeoutSeconds))
        : CANNOT_RUN,
    ).catch((error: unknown) => {
      if (signal.aborted || !isMendable(error)) throw error;
      return CANNOT_RUN;
    });
  };
}

const CANNOT_RUN: Sighting = { result: "cannot-run" };

function sightingOf(reproduction: Reproduction, run: TestRun): Sighting {
  const targets = reproductionCases(reproduction, run).filter(({ before }) => before !== "passed");
  if (targets.length > 0 && targets.every(({ after }) => after === "passed")) return { result: "passes" };
  if (!failsByName(reproduction))
    return { result: "fails", how: targets.map(({ message = "" }) => wordsOf(message)).join("\n") };
  const failed = targets.filter(({ after }) => after === "failed");
  if (failed.length === 0) return CANNOT_RUN;
  const openingOf = (message = ""): string => wordsOf(message.trim().split("\n")[0] ?? "");
  return { result: "fails", how: failed.map(({ message }) => openingOf(message)).join("\n") };
}

/** A message without what differs from one sandbox to the next: paths, times and addresses. */
function wordsOf(message: string): string {
  return shapeOf(message.replace(/(?<!\S)\S*\/\S*/g, ""));
}

function failsByName({ byName, failing }: Reproduction): boolean {
  return byName && failing.length > 0;
}
