import { randomUUID } from "node:crypto";
import { promptsDigest } from "../../agents/loop/prompts.js";
import type { ConfigLayer } from "../../core/config/file.js";
import { type Config, PROMPT_VARIANTS } from "../../core/config/schema.js";
import { ExplainedError } from "../../core/errors.js";
import { jsonKey } from "../../core/hash.js";
import { LEAST_HOLDOUT } from "../../search/tuning/holdout.js";
import type { TuningBudget } from "../../search/tuning/problem.js";
import type { Estimate, Tuning, TuningObstacle } from "../../search/tuning/result.js";
import { type Space, spaceOf } from "../../search/tuning/space.js";
import { estimate, tune } from "../../search/tuning/tune.js";
import { NO_MODEL } from "../run/services.js";
import type { Tasks } from "./task.js";
import { keptTrials, type TrialOptions } from "./trials.js";

export interface PaidOptions extends Omit<TrialOptions, "seed"> {
  written: ConfigLayer[];
  /** What is left of this month's `tuning.usd_per_month`. */
  leftUsd: number;
  /** What a past run has cost; null when there is none to go by. */
  usualUsd: number | null;
  lastHoldout: string[];
  dryRun: boolean;
}

export interface Found {
  /** Oldest first. */
  tasks: { id: string; title: string; failToPass: number }[];
  skipped: Tasks["skipped"];
  /** The operator's models that were left out for want of a price. */
  unpriced: string[];
}

export type Paid =
  | { kind: "off" }
  | { kind: "unpriced"; model: string }
  /** Present when this was known before any task was looked for. */
  | { kind: "blocked"; reason: TuningObstacle }
  | ({ kind: "estimated"; estimate: Estimate } & Found)
  | ({ kind: "tuned"; tuning: Tuning } & Found);

/** A tuning under way. With the same plan and the kept trials, the tuner makes the same choices again. */
interface Plan extends Tasks {
  /** A hash of the settings and tasks that the plan was made for. When it changes, the plan is made again. */
  key: string;
  seed: string;
  budget: TuningBudget;
  lastHoldout: string[];
}

/** The key under which the plan is stored, until the caller has acted on the result. */
export const PLAN = "plan";
const MOST_TRIALS = 1500;
const LEAST_TASKS = 3 * LEAST_HOLDOUT;
const MOST_TASKS = 300;

export async function tuneByTrials(options: PaidOptions): Promise<Paid> {
  const { held, runner, config, written, dryRun } = options;
  const defaultModel = config.model ?? runner.defaultModel;
  if (!defaultModel) throw new ExplainedError(NO_MODEL);
  const inForce = Object.values(config.agents).map(({ model }) => model ?? defaultModel);
  const model = inForce.find((each) => !runner.isPriced(each));
  if (model) return { kind: "unpriced", model };

  const models = runner.models.filter(({ name }) => runner.isPriced(name));
  const space = spaceOf({ config, defaultModel, models, prompts: [...PROMPT_VARIANTS], written });
  const key = jsonKey([config, space, defaultModel, runner.source, promptsDigest()]);
  const kept = await held.recall<Plan>(PLAN);
  const plan = kept?.key === key ? kept : await makePlan(options, space, key);
  if ("kind" in plan) return { kind: "blocked", reason: plan };

  const found: Found = {
    tasks: plan.tasks.map(({ id, issue, hidden }) => ({
      id,
      title: issue.title,
      failToPass: hidden.failToPass.length,
    })),
    skipped: plan.skipped,
    unpriced: runner.models.filter((each) => !models.includes(each)).map(({ name }) => name),
  };
  if (dryRun) return { kind: "estimated", estimate: estimate({ ...plan, space }), ...found };
  if (plan !== kept) await held.keep(PLAN, plan);
  const tuning = await tune({ ...plan, space, trial: keptTrials({ ...options, seed: plan.seed }) });
  return { kind: "tuned", tuning, ...found };
}

async function makePlan(options: PaidOptions, space: Space, key: string): Promise<Plan | TuningObstacle> {
  const { runner, config, lastHoldout, dryRun } = options;
  const seed = randomUUID();
  const budget = budgetOf(config, options);
  // Mining can take hours, so first see whether the fewest tasks that could do would be of any use.
  const fewest = Array.from({ length: LEAST_TASKS }, (_, index) => ({ id: `${index}` }));
  const outlook = estimate({ tasks: fewest, space, budget, seed, lastHoldout: [] });
  if (outlook.kind === "blocked" && !dryRun) return outlook.reason;
  return { key, seed, budget, lastHoldout, ...(await runner.findTasks(config, tasksWorthHaving(budget))) };
}

function budgetOf({ budget }: Config, { leftUsd, usualUsd }: PaidOptions): TuningBudget {
  const mostUsdPerTrial = budget.usd_per_issue;
  const usualUsdPerTrial = Math.min(mostUsdPerTrial, usualUsd ?? mostUsdPerTrial / 4);
  return { usd: leftUsd, trials: MOST_TRIALS, mostUsdPerTrial, usualUsdPerTrial };
}

/** Each task makes the holdout dearer. With this many, it takes about half of the trials that can be paid for. */
function tasksWorthHaving({ usd, mostUsdPerTrial, usualUsdPerTrial }: TuningBudget): number {
  const trials = (usd - mostUsdPerTrial) / usualUsdPerTrial || 0;
  return Math.min(MOST_TASKS, Math.max(LEAST_TASKS, Math.floor(0.6 * (trials - LEAST_TASKS))));
}
