import { randomUUID } from "node:crypto";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Sandboxes } from "../../core/ports/sandbox.js";
import { checkSnapshotName } from "./snapshot-name.js";

const THIS_PROCESS = randomUUID();
const RENEW_MS = 30_000;
const LAPSE_MS = 5 * 60_000;

/**
 * Keeps processes that share a data folder from removing each other's snapshots. To save or start from one leases it
 * until that sandbox's signal fires. A lease is a file, `NAME.HOLDER`, which lapses when its process stops renewing it.
 */
export function withLeases(sandboxes: Sandboxes, folder: string, holder: string = THIS_PROCESS): Sandboxes {
  const leases = new Map<string, WeakRef<AbortSignal>[]>();
  const watched = new WeakSet<AbortSignal>();
  let timer: NodeJS.Timeout | undefined;

  /** Synchronous, so that a process that ends straight after its run leaves no lease behind. */
  function renew(): void {
    clearTimeout(timer);
    for (const [name, signals] of leases) {
      const live = signals.filter((signal) => signal.deref()?.aborted === false);
      if (live.length > 0) leases.set(name, live);
      else leases.delete(name);
      try {
        if (live.length > 0) writeFileSync(join(folder, `${name}.${holder}`), "");
        else rmSync(join(folder, `${name}.${holder}`), { force: true });
      } catch {
        // The disk is full, or the data folder is gone. The run learns of that from its own work.
      }
    }
    if (leases.size > 0) timer = setTimeout(renew, RENEW_MS).unref();
  }

  function lease(name: string, signal: AbortSignal): void {
    const signals = leases.get(checkSnapshotName(name)) ?? [];
    if (signals.some((each) => each.deref() === signal)) return;
    mkdirSync(folder, { recursive: true });
    leases.set(name, [...signals, new WeakRef(signal)]);
    if (!watched.has(signal)) signal.addEventListener("abort", renew, { once: true });
    watched.add(signal);
    renew();
  }

  /** The snapshots that other processes need. Lapsed leases are removed on the way. */
  async function leasedElsewhere(): Promise<string[]> {
    const names: string[] = [];
    for (const file of await readdir(folder).catch(() => [])) {
      const [name = "", other] = file.split(".");
      const renewedAt = (await stat(join(folder, file)).catch(() => null))?.mtimeMs;
      if (other === holder || renewedAt === undefined) continue;
      if (Date.now() - renewedAt < LAPSE_MS) names.push(name);
      else await rm(join(folder, file), { force: true });
    }
    return names;
  }

  return {
    ...sandboxes,
    async start(options) {
      if ("snapshot" in options.from) lease(options.from.snapshot, options.signal);
      const sandbox = await sandboxes.start(options);
      const save = sandbox.snapshot.bind(sandbox);
      sandbox.snapshot = async (name) => {
        lease(name, options.signal);
        await save(name);
      };
      return sandbox;
    },
    async removeSnapshot(name) {
      if (!(await leasedElsewhere()).includes(name)) await sandboxes.removeSnapshot(name);
    },
  };
}
