import type { Deliveries, InstalledRepository } from "../../core/ports/deliveries.js";
import { SAME_MOMENT_MS, SCANNED } from "../../core/ports/store.js";
import { DAY_MS, HOUR_MS } from "../../core/quota.js";
import { acceptCutOff } from "../backlog/returned.js";
import { labelOf } from "../worker/admit.js";
import type { WorkerDeps } from "../worker/job-deps.js";
import type { Chore } from "./chores.js";

export interface Recovery extends WorkerDeps {
  deliveries: Deliveries;
  onQueued(): void;
}

const KEPT_MS = 3 * DAY_MS;
/** A delivery that the App will never take, such as an oversized one, is asked for at most this often in an hour. */
const MOST_ATTEMPTS = 5;

/** GitHub never sends an event again by itself, and lists failed ones for only three days. */
export function recovery(deps: Recovery): Chore[] {
  const { deliveries, services } = deps;
  let since = Date.now() - KEPT_MS;

  async function redeliver(signal: AbortSignal): Promise<void> {
    const began = Date.now();
    let next = began - HOUR_MS;
    for (const { id, attempts } of await deliveries.missed(since)) {
      signal.throwIfAborted();
      if (attempts >= MOST_ATTEMPTS) continue;
      await deliveries.redeliver(id).catch((err: unknown) => {
        warn({ delivery: id })(err);
        // The next look goes back far enough to find it again, for as long as GitHub lists it.
        next = Math.max(since, began - KEPT_MS);
      });
    }
    since = next;
  }

  async function scan(signal: AbortSignal): Promise<void> {
    const installed = await deliveries.repositories();
    await identifyOldNames(installed);
    for (const target of installed) {
      signal.throwIfAborted();
      if (services.rules.serves(target.name)) await acceptMissedLabels(deps, target).catch(warn(target));
    }
  }

  /** Records from before ids were kept may be under a name that their repository has since given up. */
  async function identifyOldNames(installed: InstalledRepository[]): Promise<void> {
    const { repositories } = deps.store;
    for (const repository of await repositories.unidentified()) {
      const found =
        installed.find(({ name }) => name === repository) ??
        (await deliveries.repositoryAt(repository).catch(warn({ repository })));
      if (found) await repositories.identify(repository, found);
    }
  }

  const warn = (about: object) => (err: unknown) =>
    services.log.warn({ ...about, err }, "An event could not be recovered");
  return [
    { name: "ask GitHub for missed deliveries", everyMs: 5 * 60_000, run: redeliver },
    { name: "look for missed labels", everyMs: 6 * HOUR_MS, run: scan },
  ];
}

/** Intake then checks who put each label on, as it does for a webhook. */
async function acceptMissedLabels(deps: Recovery, installed: InstalledRepository): Promise<void> {
  const { store, services, deliveries } = deps;
  const { installation, ...github } = installed;
  const target = { installation, github, repository: await store.repositories.keyOf(installed) };
  await acceptCutOff(store, target);
  const label = await labelOf(deps.unguardedForgeFor({ ...target, issue: 0 }));
  const known = await store.housekeeping.labelledAt(target.repository, label);
  const isKnown = (issue: number, at: number): boolean => at <= (known.get(issue) ?? 0) + SAME_MOMENT_MS;
  for (const { id, answered, title, body, ...labelling } of await deliveries.labelled(installed, label, isKnown)) {
    if (answered || isKnown(labelling.issue, labelling.at)) continue;
    const text = services.secrets.hideIn({ title, body });
    await store.accept({ ...target, ...labelling, ...text, kind: "label", label, delivery: `${SCANNED}${id}` });
    deps.onQueued();
  }
}
