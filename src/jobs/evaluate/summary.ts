import type { RunResult } from "../../core/journal/result.js";
import { spendOf } from "../../core/ledger.js";
import type { LedgerEntry } from "../../core/ports/ledger-book.js";
import { count, dollars } from "../../core/text.js";
import type { Grade } from "./grade.js";

/** How an instance ended. An `error` is tried again the next time. */
export type InstanceResult =
  | { outcome: Exclude<RunResult["outcome"], "error">; model: string; patch: string; grade: Grade | null }
  | { outcome: "error" | "postponed"; reason: string };

export interface InstanceState {
  id: string;
  /** Null until it has been run to an end. */
  result: InstanceResult | null;
  entries: LedgerEntry[];
}

export interface Summary {
  instances: number;
  unfinished: number;
  outcomes: Record<string, number>;
  graded: number;
  resolved: number;
  ungradable: number;
  /** Of the runs that ended `fixed`, those that could be graded and those that the hidden tests agree with. */
  fixed: { graded: number; confirmed: number };
  cost: { usd: number | null; calls: number; input_tokens: number; output_tokens: number; cached_tokens: number };
  results: { instance_id: string; outcome: string | null; grade: Grade["kind"] | null; usd: number | null }[];
}

export function summarise(states: InstanceState[]): Summary {
  const results = states.map(({ id, result, entries }) => ({
    instance_id: id,
    outcome: result?.outcome ?? null,
    grade: (result && "grade" in result && result.grade?.kind) || null,
    usd: spendOf(entries).usd,
  }));
  const outcomes: Summary["outcomes"] = {};
  for (const { outcome } of results) if (outcome) outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
  const graded = results.filter(({ grade }) => grade === "resolved" || grade === "unresolved");
  const resolved = results.filter(({ grade }) => grade === "resolved");
  const fixedAmong = (some: typeof results): number => some.filter(({ outcome }) => outcome === "fixed").length;
  const spend = spendOf(states.flatMap(({ entries }) => entries));
  return {
    instances: results.length,
    unfinished: states.filter(({ result }) => !result || "reason" in result).length,
    outcomes,
    graded: graded.length,
    resolved: resolved.length,
    ungradable: results.filter(({ grade }) => grade === "ungradable").length,
    fixed: { graded: fixedAmong(graded), confirmed: fixedAmong(resolved) },
    cost: {
      usd: spend.usd,
      calls: spend.calls,
      input_tokens: spend.inputTokens,
      output_tokens: spend.outputTokens,
      cached_tokens: spend.cachedTokens,
    },
    results,
  };
}

export function renderSummary(summary: Summary): string {
  const { instances, unfinished, outcomes, graded, resolved, ungradable, fixed, cost } = summary;
  const tally = Object.entries(outcomes).map(([outcome, times]) => `${times} ${outcome}`);
  const tokens = `${count(cost.input_tokens, "input token")}, ${count(cost.output_tokens, "output token")}`;
  return [
    `${count(instances, "instance")}: ${tally.join(", ") || "none has ended"}`,
    graded > 0 && `Resolved: ${resolved} of ${graded} graded (${((100 * resolved) / graded).toFixed(1)}%)`,
    ungradable > 0 && `Ungradable here: ${ungradable}`,
    fixed.graded > 0 && `The hidden tests confirm ${fixed.confirmed} of ${fixed.graded} called fixed`,
    `Cost: ${cost.usd === null ? "price unknown" : dollars(cost.usd)}, ${count(cost.calls, "model call")}, ${tokens}`,
    unfinished > 0 && `Unfinished: ${unfinished}. Run the same command again to go on.`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** One line for each finished instance, with the keys that SWE-bench's harness reads. */
export function formatPredictions(states: InstanceState[]): string {
  return states
    .flatMap(({ id, result }) =>
      result && "patch" in result
        ? `${JSON.stringify({ instance_id: id, model_name_or_path: `fix-me-${result.model}`, model_patch: result.patch })}\n`
        : [],
    )
    .join("");
}
