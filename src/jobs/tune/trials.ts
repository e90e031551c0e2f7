import { promptsDigest } from "../../agents/loop/prompts.js";
import { resolveConfig } from "../../core/config/file.js";
import type { Config } from "../../core/config/schema.js";
import { ExplainedError } from "../../core/errors.js";
import { jsonKey } from "../../core/hash.js";
import type { HeldTuning } from "../../core/ports/tuning-store.js";
import { dollars } from "../../core/text.js";
import { type Configuration, layerOf } from "../../search/tuning/configuration.js";
import type { Problem, TrialResult } from "../../search/tuning/problem.js";
import type { Task } from "./task.js";
import { spelled } from "./tuned.js";
import type { Tried, Workshop } from "./workshop.js";

export interface TrialOptions {
  held: HeldTuning;
  workshop: Workshop;
  /** The incumbent. */
  config: Config;
  seed: string;
  say(line: string): void;
  pause(): Promise<void>;
}

/** So many tasks lost one after another are an outage, and no fault of the tasks. */
const MOST_DROPS_IN_A_ROW = 3;

/** The tuner's trial function. Each result is kept, so a tuning that starts again pays for none of them twice. */
export function keptTrials({ held, workshop, config, seed, say, pause }: TrialOptions): Problem<Task>["trial"] {
  const prompts = promptsDigest();
  /** Kept only once a later trial has shown that they were no outage. */
  const drops = new Map<string, TrialResult>();

  async function twice(task: Task, settings: Config): Promise<Tried> {
    const first = await workshop.attempt(task, settings);
    if (first.kind !== "fault" || first.refused) return first;
    await pause();
    const second = await workshop.attempt(task, settings);
    return second.kind === "fault" ? { ...second, usd: first.usd + second.usd } : second;
  }

  return async (task, configuration, phase) => {
    const settings = resolveConfig(config, layerOf(configuration));
    const lasting = `trial/${jsonKey([task, whatMatters(settings), workshop.defaultModel, prompts])}`;
    // The holdout is run afresh in each tuning, and a fault says nothing to a later one.
    const passing = `${lasting}/${phase}/${seed}`;
    const kept =
      (await held.recall<TrialResult>(passing)) ?? (phase === "race" && (await held.recall<TrialResult>(lasting)));
    if (kept) return kept;

    await pause();
    const tried = await twice(task, settings);
    if (tried.kind === "out-of-money") return tried;
    say(`${phase} · ${task.id} · ${nameOf(configuration)} · ${verdictOn(tried)} · ${dollars(tried.usd)}`);
    if (tried.kind === "measured") {
      for (const [key, drop] of drops) await held.keep(key, drop);
      drops.clear();
      await held.keep(phase === "race" ? lasting : passing, tried);
      return tried;
    }
    if (tried.refused && Object.keys(configuration).length > 0) {
      // A setting that cannot be sent must lose, and must not take the task away from the others.
      const lost: TrialResult = { kind: "measured", resolved: false, usd: tried.usd, seconds: 0 };
      await held.keep(passing, lost);
      return lost;
    }
    const drop: TrialResult = { kind: "dropped", usd: tried.usd };
    if (drops.set(passing, drop).size < MOST_DROPS_IN_A_ROW) return drop;
    throw new ExplainedError(`${MOST_DROPS_IN_A_ROW} trials in a row could not be run. ${tried.message}`);
  };
}

/** The settings that can change how a trial goes. */
function whatMatters({ label, pull_request, tuning, base_branch, budget, ...rest }: Config): object {
  return [rest, budget.usd_per_issue, budget.tokens, budget.minutes];
}

function nameOf(configuration: Configuration): string {
  return spelled(configuration).join(", ") || "the settings in force";
}

function verdictOn(tried: Exclude<Tried, { kind: "out-of-money" }>): string {
  if (tried.kind === "fault") return `fault (${tried.message})`;
  return tried.resolved ? "resolved" : "unresolved";
}
