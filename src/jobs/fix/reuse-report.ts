import { reproduce } from "../../agents/judging/reproduce.js";
import type { RunContext } from "../../agents/loop/context.js";
import { jsonKey } from "../../core/hash.js";
import { dataOf } from "../../core/journal/events.js";
import type { HeldRun } from "../../core/ports/held-run.js";
import type { Report, Reproduction } from "../../core/report.js";
import type { Baselines } from "../../judge/baseline.js";
import { patchOf } from "../../judge/trees.js";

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
  await context.journal.step("report", KEPT[as], async () => ({
    ...findings,
    key: keyOf(context),
    base: context.base,
  }));
}

/**
 * The latest report of an earlier run that was given the same, provided that its test is seen to fail again.
 * One from another commit needs a test, which must still apply and fail in the same cases.
 */
export async function reuseReport(
  context: RunContext,
  baselines: Baselines,
  earlier: HeldRun["earlier"],
): Promise<ReportFindings | null> {
  const { journal } = context;
  const kept = await journal.step("earlier-report", REUSED, async () => {
    const events = [...(await earlier(KEPT.first)), ...(await earlier(KEPT.revised))];
    const reports = dataOf(
      events.toSorted((a, b) => a.at.localeCompare(b.at)),
      "report",
    );
    return (
      reports.findLast(
        ({ key, base = context.base, reproduction }) =>
          key === keyOf({ ...context, base }) && (base === context.base || reproduction),
      ) ?? null
    );
  });
  if (!kept?.reproduction) return kept;

  const { files, command } = kept.reproduction;
  const applied = await context.repository.apply(context.base, Buffer.from(kept.reproduction.patch, "base64"));
  if (applied.kind === "refused") return null;
  const patch = await patchOf(context, applied.tree);
  const result = await journal.step("reproduction", `${REUSED}/reproduce`, () =>
    reproduce(context, baselines, { patch, files, command }),
  );
  if (result.kind !== "reproduced") return null;
  // On another commit, a test can fail merely because what it uses has been renamed.
  const hasMoved = (kept.base ?? context.base) !== context.base;
  if (hasMoved && (result.doubt || failuresOf(result.reproduction) !== failuresOf(kept.reproduction))) return null;
  return { ...kept, reproduction: result.reproduction };
}

function failuresOf({ failing, unfinished }: Reproduction): string {
  return jsonKey([failing.toSorted(), unfinished.toSorted()]);
}
