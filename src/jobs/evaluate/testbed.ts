import type { Config } from "../../core/config/schema.js";
import { Journal } from "../../core/journal/journal.js";
import type { Checkout } from "../../core/ports/forge.js";
import type { OperatorEnvironment } from "../../environment/operator.js";
import type { Testbed } from "../../judge/testbed.js";
import type { TestbedServices } from "../run/services.js";
import { openTestbed } from "../run/testbed.js";

/**
 * The services, and a name for the repository, with snapshots that belong to this commit alone. Snapshots go by the
 * repository's name, and one that was installed at a later commit may hold traces of the fix.
 */
export function isolatedAtCommit<Given extends TestbedServices>(
  services: Given,
  repository: string,
  commit: string,
): { name: string; services: Given } {
  const name = `${repository}@${commit}`;
  const { operator } = services;
  const accessFor: OperatorEnvironment["accessFor"] = (asked) =>
    operator.accessFor(asked === name ? repository : asked);
  return {
    name,
    services: { ...services, operator: { ...operator, accessFor }, cacheFor: () => services.cacheFor(repository) },
  };
}

/** Works in the very environment that a trial on this commit has, so that neither sets it up a second time. */
export async function inTestbed<Result>(
  shared: TestbedServices,
  task: { repository: string; checkout: Checkout; config: Config; signal: AbortSignal },
  work: (testbed: Testbed) => Promise<Result>,
): Promise<Result> {
  const { repository, checkout, config } = task;
  const done = new AbortController();
  const signal = AbortSignal.any([task.signal, done.signal]);
  const { name, services } = isolatedAtCommit(shared, repository, checkout.commit);
  const journal = new Journal([], async () => {});
  try {
    const testbed = await openTestbed(services, { name, checkout, config, journal, signal, workedMs: () => 0 });
    // Grading is not bound by `budget.minutes`.
    return await work({ ...testbed, time: { ...testbed.time, secondsLeft: () => Infinity } });
  } finally {
    done.abort();
  }
}
