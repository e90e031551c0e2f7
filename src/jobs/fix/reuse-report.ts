import { reproduce } from "../../agents/judging/reproduce.js";
import type { RunContext } from "../../agents/loop/context.js";
import { jsonKey } from "../../core/hash.js";
import { dataOf } from "../../core/journal/events.js";
import type { HeldRun } from "../../core/ports/store.js";
import type { Report, Reproduction } from "../../core/report.js";
import type { Baselines } from "../../judge/baseline.js";

export interface ReportFindings {
  /** The note on the dispute that revised the reproduction, which every pull request that rests on it must carry. */
  disputed?: string;
  report: Report;
  reproduction: Reproduction | null;
}

const KEPT = { first: "report/first", revised: "report/revised" };
/** Where a run notes what it found in earlier runs' journals. */
export const REUSED = "report/earlier";

function keyOf({ issue, base, config, defaultModel }: RunContext): string {
  const { title, body, comments } = issue;
  // More steps, like more money, would not change a report that was finished.
  const { steps: _, ...reporter } = config.agents.reporter;
  return jsonKey([
    title,
    body,
    comments,
    base,
    config.pipeline,
    config.environment,
    reporter,
    reporter.model ?? defaultModel,
  ]);
}

/** Leaves a report in the journal for later runs to find. One made without the dependencies is not worth reusing. */
export async function keepReport(context: RunContext, as: keyof typeof KEPT, findings: ReportFindings): Promise<void> {
  if (context.environment.failedSetup) return;
  await context.journal.step("report", KEPT[as], async () => ({ key: keyOf(context), ...findings }));
}

/** The latest report of an earlier run that was given the same, provided that its test is seen to fail again. */
export async function reuseReport(
  context: RunContext,
  baselines: Baselines,
  earlier: HeldRun["earlier"],
): Promise<ReportFindings | null> {
  const { journal } = context;
  const kept = await journal.step("earlier-report", REUSED, async () => {
    const key = keyOf(context);
    const events = [...(await earlier(KEPT.first)), ...(await earlier(KEPT.revised))];
    const reports = dataOf(
      events.toSorted((a, b) => a.at.localeCompare(b.at)),
      "report",
    );
    return reports.findLast((each) => each.key === key) ?? null;
  });
  if (!kept?.reproduction) return kept;

  const { patch, files, command } = kept.reproduction;
  const result = await journal.step("reproduction", `${REUSED}/reproduce`, () =>
    reproduce(context, baselines, { patch, files, command }),
  );
  return result.kind === "reproduced" ? { ...kept, reproduction: result.reproduction } : null;
}
