import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runFix } from "../support/run.js";
import { scratchFolder } from "../support/sandboxes.js";

test("a suite that was too slow on a busy machine runs whole once the machine is free", async () => {
  const env = { FIX_ME_DATA: scratchFolder() };
  const busy = join(scratchFolder(), "busy");
  const config = { budget: { minutes: 4 }, environment: { test: `[ ! -e ${busy} ] || sleep 600; node --test` } };
  writeFileSync(busy, "");
  const first = await runFix({ env, config });
  expect(first.report).toContain("takes over 16 s");

  rmSync(busy);
  const second = await runFix({ env, config, repository: first.repository });
  expect(second.report).toContain("No regression in the 2 tests");
});
