import type { Copy, Housekeeping } from "../../core/ports/housekeeping.js";
import type { Sandboxes } from "../../core/ports/sandbox.js";
import { DAY_MS, type Quota } from "../../core/quota.js";
import { evictSnapshots, removeSnapshotsOf } from "../../environment/snapshots.js";

/** What one machine keeps. */
export interface Premises {
  store: Housekeeping;
  sandboxes: Sandboxes;
  copies(): Promise<Copy[]>;
  quota: Quota;
}

/** No run lasts longer than this, so a mirror that has been left alone for so long is not in use. */
const IN_USE_MS = DAY_MS;

export function sweepJournals({ store, quota }: Premises): Promise<number> {
  return store.thinJournals({ before: Date.now() - quota.keepMs, bytes: quota.journalBytes });
}

export async function sweepSandboxes({ sandboxes, quota }: Premises): Promise<void> {
  await sandboxes.sweep();
  await evictSnapshots(sandboxes, quota.snapshotBytes, Date.now() - quota.keepMs);
}

/** Removes mirrors and caches, least recently used first, until the rest fit and are recent. */
export async function sweepCopies({ copies, quota }: Premises): Promise<void> {
  let total = 0;
  for (const copy of (await copies()).sort((a, b) => b.usedAt - a.usedAt)) {
    total += await copy.bytes();
    const idleMs = Date.now() - copy.usedAt;
    if (idleMs > IN_USE_MS && (total > quota.copyBytes || idleMs > quota.keepMs)) await copy.remove();
  }
}

/** Removes this machine's files of the repositories that were purged from the store since then. */
export async function removePurged({ store, sandboxes, copies }: Premises, since: number): Promise<void> {
  const repositories = await store.purgedSince(since);
  if (repositories.length === 0) return;
  for (const copy of await copies()) if (repositories.some(copy.isOf)) await copy.remove();
  await removeSnapshotsOf(sandboxes, repositories);
}
