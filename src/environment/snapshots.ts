import { jsonKey } from "../core/hash.js";
import type { Sandboxes } from "../core/ports/sandbox.js";

export type SnapshotRole = "install" | "commit" | "partial" | "resolved";

const OURS = /^(install|commit|partial|resolved)-[0-9a-f]{12}-[0-9a-f]{32}$/;
const holds = new Set<{ name: string; holder: WeakRef<AbortSignal> }>();
const turns = new Map<string, Promise<unknown>>();

/** Short enough for a snapshot's name. */
export function shortKey(value: unknown): string {
  return jsonKey(value).slice(0, 32);
}

/** In the names of one repository's snapshots, so that they can be removed with it. A trial's is `NAME@COMMIT`. */
function markOf(repository: string): string {
  return `-${shortKey(repository.replace(/@[0-9a-f]{40}$/, "")).slice(0, 12)}-`;
}

/** Names a snapshot, and keeps it from eviction until `signal` fires or nothing refers to it any more. */
export function holdSnapshot(
  role: SnapshotRole,
  key: unknown,
  { repository, signal }: { repository: string; signal: AbortSignal },
): string {
  const name = `${role}${markOf(repository)}${shortKey(key)}`;
  holds.add({ name, holder: new WeakRef(signal) });
  return name;
}

export async function hasSnapshot(sandboxes: Sandboxes, name: string): Promise<boolean> {
  return (await sandboxes.snapshots()).some((snapshot) => snapshot.name === name);
}

export async function removeSnapshotsOf(sandboxes: Sandboxes, repositories: string[]): Promise<void> {
  const marks = repositories.map(markOf);
  for (const { name } of await sandboxes.snapshots())
    if (marks.some((mark) => name.includes(mark))) await sandboxes.removeSnapshot(name);
}

/** Removes snapshots that no run holds, least recently used first, until the rest fit and were used after `since`. */
export async function evictSnapshots(sandboxes: Sandboxes, limitBytes: number, since = 0): Promise<void> {
  for (const hold of holds) if (hold.holder.deref()?.aborted ?? true) holds.delete(hold);
  const snapshots = (await sandboxes.snapshots()).filter(({ name }) => OURS.test(name));
  let total = snapshots.reduce((sum, { bytes }) => sum + bytes, 0);
  for (const { name, bytes, usedAt } of snapshots.sort((a, b) => a.usedAt - b.usedAt)) {
    if (total <= limitBytes && usedAt >= since) return;
    if ([...holds].some((hold) => hold.name === name)) continue;
    await sandboxes.removeSnapshot(name);
    if (!(await hasSnapshot(sandboxes, name))) total -= bytes;
  }
}

/** Does `work` once earlier work under this name has ended, however it ended. Waiting stops when `signal` fires. */
export async function inTurn<T>(name: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  signal.throwIfAborted();
  const earlier = turns.get(name) ?? Promise.resolve();
  const mine = new Promise<void>((resolve, reject) => {
    const stop = (): void => reject(signal.reason);
    signal.addEventListener("abort", stop);
    void earlier.then(() => {
      signal.removeEventListener("abort", stop);
      resolve();
    });
  }).then(work);
  const both = Promise.allSettled([earlier, mine]).then(() => {
    if (turns.get(name) === both) turns.delete(name);
  });
  turns.set(name, both);
  return mine;
}
