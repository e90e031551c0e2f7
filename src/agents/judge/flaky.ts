import type { Patch } from "../../core/report.js";
import type { TestRun } from "../../core/test-run.js";
import type { CaseResult } from "../../core/verdict.js";
import type { RunContext } from "../context.js";
import { runTests } from "../runners/run-tests.js";
import type { NamedBaseline } from "./baseline.js";
import { inCleanRoom } from "./clean-room.js";

export function runAfresh(
  context: RunContext,
  patch: Patch,
  { command, timeoutSeconds }: NamedBaseline,
): Promise<TestRun> {
  return inCleanRoom(context, patch, (sandbox) => runTests(sandbox, command, timeoutSeconds));
}

/**
 * A test that passed on the base and has just failed is flaky if it passes on a second try, or now fails on the base
 * too. The second try is the whole command in a new sandbox: a test that fails only after another one, or only on a
 * clean checkout, is broken and not flaky.
 */
export async function flakyAmong(
  context: RunContext,
  patch: Patch,
  baseline: NamedBaseline,
  suspects: CaseResult[],
): Promise<string[]> {
  const ids = suspects.filter(({ before, after }) => before === "passed" && after === "failed").map(({ id }) => id);
  if (ids.length === 0) return [];
  const having = async (status: string, on: Patch): Promise<string[]> => {
    const { cases } = await runAfresh(context, on, baseline);
    return cases.filter((each) => each.status === status && ids.includes(each.id)).map(({ id }) => id);
  };
  const passing = await having("passed", patch);
  return passing.length === ids.length ? passing : [...new Set([...passing, ...(await having("failed", ""))])];
}
