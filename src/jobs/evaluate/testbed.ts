import type { Config } from "../../core/config/schema.js";
import { Journal } from "../../core/journal.js";
import type { Checkout } from "../../core/ports/forge.js";
import type { OperatorEnvironment } from "../../environment/operator.js";
import { prepareEnvironment } from "../../environment/prepare.js";
import type { Testbed } from "../../judge/testbed.js";
import type { Services } from "../run/services.js";

/** Snapshots go by the repository's name, and one installed at a later commit may hold traces of the fix. */
export function apartAt(
  { operator }: Services,
  repository: string,
  commit: string,
): { name: string; operator: OperatorEnvironment } {
  const name = `${repository}@${commit}`;
  return {
    name,
    operator: { ...operator, accessFor: (asked) => operator.accessFor(asked === name ? repository : asked) },
  };
}

/** Works in the very environment that a trial on this commit has, so that neither sets it up a second time. */
export async function inTestbed<Result>(
  services: Services,
  task: { repository: string; checkout: Checkout; config: Config; signal: AbortSignal },
  work: (testbed: Testbed) => Promise<Result>,
): Promise<Result> {
  const { repository, checkout, config } = task;
  const done = new AbortController();
  const signal = AbortSignal.any([task.signal, done.signal]);
  const site = { ...apartAt(services, repository, checkout.commit), sandboxes: services.sandboxes };
  try {
    return await work({
      // A grade has no minutes to keep to.
      time: { ...services.testTime(config.budget.minutes, () => 0), secondsLeft: () => Infinity },
      signal,
      journal: new Journal([], async () => {}),
      repository: checkout.repository,
      base: checkout.commit,
      environment: await prepareEnvironment({ ...site, checkout, settings: config.environment, signal }),
      cache: services.cacheFor(repository),
      syntax: services.syntax,
    });
  } finally {
    done.abort();
  }
}
