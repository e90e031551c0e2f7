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
import type { TrialOutcome, TrialRunner } from "./trial-runner.js";
import { asYamlLines } from "./values.js";

export interface TrialOptions {
  held: HeldTuning;
  runner: TrialRunner;
  /** The settings in force, which a challenger has to beat. */
  config: Config;
  seed: string;
  say(line: string): void;
  pause(): Promise<void>;
}

/** When this many tasks are dropped in a row, the cause is taken to be an outage and not the tasks. */
const MOST_DROPS_IN_A_ROW = 3;

/** The tuner's trial function. Each result is kept, so a tuning that starts again pays for none of them twice. */
export function keptTrials({ held, runner, config, seed, say, pause }: TrialOptions): Problem<Task>["trial"] {
  const prompts = promptsDigest();
  /** Dropped tasks are stored only after a later trial has worked, which shows that no outage caused them. */
  const drops = new Map<string, TrialResult>();

  async function twice(task: Task, settings: Config): Promise<TrialOutcome> {
    const first = await runner.attempt(task, settings);
    if (first.kind !== "fault" || first.refused) return first;
    await pause();
    const second = await runner.attempt(task, settings);
    return second.kind === "fault" ? { ...second, usd: first.usd + second.usd } : second;
  }

  return async (task, configuration, phase) => {
    const settings = resolveConfig(config, layerOf(configuration));
    const lasting = `trial/${jsonKey([task, whatMatters(settings), runner.defaultModel, prompts])}`;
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
  return asYamlLines(configuration).join(", ") || "the settings in force";
}

function verdictOn(tried: Exclude<TrialOutcome, { kind: "out-of-money" }>): string {
  if (tried.kind === "fault") return `fault (${tried.message})`;
  return tried.resolved ? "resolved" : "unresolved";
}
