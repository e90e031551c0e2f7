import type { LoadError, TestCase, TestRun } from "../../core/test-run.js";
import { clip } from "../../core/text.js";
import { readable, type WorkTreePaths } from "./checkout.js";
import { groupBy } from "./group-by.js";

export interface FoundCase {
  /** What the id starts with, and what an error can strike: the file, or a target where the runner has those. */
  unit: string;
  name: string[];
  file: string | null;
  status: TestCase["status"] | "unfinished";
  message?: string;
  isGroup?: boolean;
}

/** A failure outside any one test: of a whole unit, or of the group in it called `name`. */
export interface FoundError {
  unit: string | null;
  name: string[];
  file: string | null;
  message: string;
}

/** What one report says. */
export interface Findings {
  runner: string;
  cases: FoundCase[];
  errors: FoundError[];
  /** The runner did not reach the end of its tests. */
  cutShort?: boolean;
}

const MESSAGE_LIMIT = 4000;
/** One broken hook can fail a whole suite with the same long trace. Past this much, only a line or two of each is kept. */
const ALL_MESSAGES_LIMIT = 2_000_000;
const LATE_MESSAGE_LIMIT = 160;
const UNFINISHED = "The test did not finish: its process exited, crashed or timed out.";
const SEVERITY = { skipped: 0, passed: 1, failed: 2 };

/** Joins reports. A test that several of them name has failed if it failed in any. */
export function combine(reports: Findings[], checkout: WorkTreePaths): Omit<TestRun, "exitCode" | "output" | "ms"> {
  let room = ALL_MESSAGES_LIMIT;
  const tidy = (message: string): string => {
    const limit = room > 0 ? MESSAGE_LIMIT : LATE_MESSAGE_LIMIT;
    // Colours and paths make a message longer, but not ten times.
    const tidied = clip(readable(clip(message, 10 * limit), checkout).trim(), limit);
    room -= tidied.length;
    return tidied;
  };
  const cases = new Map<string, TestCase>();
  const loadErrors = new Map<string, LoadError>();
  const found = reports.map((report) => report.cases.map((test) => ({ ...test })));
  const byUnit = groupBy(found.flat(), (test) => test.unit);

  for (const error of reports.flatMap((report) => report.errors)) {
    if (strike(error, (error.unit && byUnit.get(error.unit)) || [])) continue;
    const message = tidy(error.message);
    loadErrors.set(`${error.file}\0${message}`, { file: error.file, message });
  }
  for (const report of found) {
    const nextId = numbering();
    for (const { unit, name, file, status, message = "", isGroup } of report) {
      const id = nextId(readable(`${unit === "." ? "" : `${unit}::`}${name.join(" > ")}`, checkout));
      const test: TestCase =
        status === "passed" || status === "skipped"
          ? { id, file, status }
          : { id, file, status: "failed", message: tidy(status === "failed" ? message : `${UNFINISHED}\n${message}`) };
      if (isGroup) test.isGroup = true;
      const earlier = cases.get(id);
      if (!earlier || SEVERITY[test.status] > SEVERITY[earlier.status]) cases.set(id, test);
    }
  }
  return {
    runners: [...new Set(reports.map((report) => report.runner))].sort(),
    cases: [...cases.values()],
    loadErrors: [...loadErrors.values()],
    finished: reports.every(({ cutShort, cases }) => !cutShort && cases.every(({ status }) => status !== "unfinished")),
  };
}

/**
 * Lays an error on the tests under it: on those that it cut short, or else on all, as when a hook fails after them.
 * False when there are none, which makes it a load error.
 */
function strike(error: FoundError, unit: FoundCase[]): boolean {
  const under = unit.filter((test) => error.name.every((part, index) => test.name[index] === part));
  const unfinished = under.filter((test) => test.status === "unfinished");
  for (const test of unfinished) test.message = [test.message, error.message].join("\n");
  if (unfinished.length > 0) return true;
  for (const test of under) {
    test.message = test.status === "failed" ? `${error.message}\n${test.message}` : error.message;
    test.status = "failed";
  }
  return under.length > 0;
}

/** Tells apart tests of the same name, in the order of their report. */
function numbering(): (id: string) => string {
  const counts = new Map<string, number>();
  return function next(id: string): string {
    const count = (counts.get(id) ?? 0) + 1;
    counts.set(id, count);
    return count === 1 ? id : next(`${id} #${count}`);
  };
}
