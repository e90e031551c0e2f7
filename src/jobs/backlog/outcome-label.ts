import type { Config } from "../../core/config/schema.js";
import type { Collaboration } from "../../core/ports/collaboration.js";
import type { ListedEnding } from "../../core/ports/records.js";

const LABELS: Partial<Record<ListedEnding, string>> = {
  fixed: "fix-me: fixed",
  unverified: "fix-me: unverified",
  reproduced: "fix-me: reproduced",
  not_reproduced: "fix-me: not reproduced",
  needs_info: "fix-me: needs info",
  not_fixed: "fix-me: not fixed",
  over_budget: "fix-me: over budget",
  error: "fix-me: error",
};

interface Labelled {
  forge: Pick<Collaboration, "ensureLabel">;
  config: Config;
}

/** An outcome that has no label, such as `cancelled`, takes the former one off. */
export async function ensureOutcomeLabel({ forge, config }: Labelled, outcome: ListedEnding): Promise<void> {
  if (config.outcome_label) await forge.ensureLabel(LABELS[outcome] ?? null, Object.values(LABELS));
}

/** The same run, which then puts its outcome on the issue: any outcome, or `only` one of these. */
export function labelling<Result extends { outcome: ListedEnding }>(
  job: Labelled,
  run: () => Promise<Result>,
  only?: ListedEnding[],
): () => Promise<Result> {
  return async () => {
    const result = await run();
    if (only?.includes(result.outcome) ?? true) await ensureOutcomeLabel(job, result.outcome);
    return result;
  };
}
