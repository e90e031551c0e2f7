import { readFileSync, rmSync, writeFileSync } from "node:fs";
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

test("one that was too slow twice is not waited for a third time", async () => {
  const env = { FIX_ME_DATA: scratchFolder() };
  const tries = join(scratchFolder(), "tries");
  const config = { budget: { minutes: 2.5 }, environment: { test: `echo >> ${tries}; sleep 600` } };
  const { repository } = await runFix({ env, config });
  await runFix({ env, config, repository });
  const third = await runFix({ env, config, repository });
  expect(third.report).toContain("takes over 10 s");
  expect(readFileSync(tries, "utf8")).toBe("\n\n");
});
