import type { Config } from "../../core/config/schema.js";
import { Journal } from "../../core/journal/journal.js";
import type { Checkout } from "../../core/ports/forge.js";
import { prepareEnvironment } from "../../environment/prepare.js";
import { Baselines } from "../../judge/baseline.js";
import type { Testbed } from "../../judge/testbed.js";
import type { TestbedServices } from "./services.js";

export interface TestbedRequest {
  /** The key under which the repository's snapshots and caches are kept. */
  name: string;
  checkout: Checkout;
  config: Config;
  journal: Journal;
  signal: AbortSignal;
  /** How much of `budget.minutes` has been used. */
  workedMs(): number;
  /** Mends a set-up that fails. Without it, no model is involved. */
  repair?: Parameters<typeof prepareEnvironment>[0]["repair"];
}

/** Sets the checkout's commit up, ready for the judge. Every job and every evaluation gets its testbed here. */
export async function openTestbed(
  { sandboxes, operator, syntax, cacheFor, testTime }: TestbedServices,
  { name, checkout, config, journal, signal, workedMs, repair }: TestbedRequest,
): Promise<Testbed> {
  const bare = {
    repository: checkout.repository,
    base: checkout.commit,
    time: testTime(config.budget.minutes, workedMs),
    cache: cacheFor(name),
    trials: new Map(),
    signal,
    syntax,
  };
  const environment = await prepareEnvironment({
    ...bare,
    name,
    checkout,
    settings: config.environment,
    sandboxes,
    operator,
    repair,
    // The trial of a recipe is no part of a run's record. The one that is chosen enters it as the baseline.
    runSuite: (each) => new Baselines({ ...bare, environment: each, journal: new Journal([], async () => {}) }).trial(),
  });
  return { ...bare, environment, journal };
}
