import { readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { unisolatedSandboxes } from "../../../src/adapters/sandbox/none.js";
import { withLeases } from "../../../src/adapters/sandbox/snapshot-leases.js";
import { scratchFolder, startSandbox } from "../../support/sandboxes.js";

test.each(["its run ends", "it has died"])("another process's snapshot is kept until %s", async (ending) => {
  const [dataDir, leases] = [scratchFolder(), scratchFolder()];
  const processNamed = (name: string) => withLeases(unisolatedSandboxes(dataDir, process.env, []), leases, name);
  const [worker, sweeper] = [processNamed("worker"), processNamed("sweeper")];
  const run = new AbortController();
  const sandbox = await startSandbox(worker, { signal: run.signal });
  await sandbox.snapshot("installed");
  await sandbox.close();

  await sweeper.removeSnapshot("installed");
  expect(await sweeper.snapshots()).toMatchObject([{ name: "installed" }]);

  if (ending === "its run ends") run.abort();
  else utimesSync(join(leases, "installed.worker"), 0, 0);
  await sweeper.removeSnapshot("installed");
  expect([await sweeper.snapshots(), readdirSync(leases)]).toEqual([[], []]);
  run.abort();
});
