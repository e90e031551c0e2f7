import type { Config } from "../../core/config/schema.js";
import type { Journal } from "../../core/journal/journal.js";
import type { Checkout } from "../../core/ports/forge.js";
import { prepareEnvironment } from "../../environment/prepare.js";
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
  const settings = config.environment;
  return {
    environment: await prepareEnvironment({ name, checkout, settings, sandboxes, operator, repair, signal }),
    repository: checkout.repository,
    base: checkout.commit,
    time: testTime(config.budget.minutes, workedMs),
    cache: cacheFor(name),
    journal,
    signal,
    syntax,
  };
}
