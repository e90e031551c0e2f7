import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { sqliteStore } from "../../../src/adapters/store/sqlite.js";
import { parseConfigFile } from "../../../src/core/config/file.js";
import { Interrupted } from "../../../src/core/run.js";
import { nextDue } from "../../../src/core/schedule.js";
import { claimNext } from "../../support/claim.js";
import { scratchFolder } from "../../support/sandboxes.js";
import { labelling, NAME, ONE_CHOICE, startTuner, TARGET } from "./rig.js";

const DAY = 24 * 3_600_000;
const NOW = Date.UTC(2026, 0, 1);

function later(ms: number) {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + ms, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
}

test("weekly gives each repository its own moment, once a week", () => {
  const moments = Array.from({ length: 100 }, (_, index) => nextDue("weekly", `acme/${index}`, NOW) ?? 0);
  expect(new Set(moments.map((moment) => Math.floor((moment - NOW) / DAY)))).toEqual(new Set([0, 1, 2, 3, 4, 5, 6]));
  expect(nextDue("weekly", "acme/0", moments[0] ?? 0)).toBe((moments[0] ?? 0) + 7 * DAY);
});

test("a cron expression is read in UTC", () => {
  expect(nextDue("30 3 * * MON", NAME, NOW)).toBe(Date.UTC(2026, 0, 5, 3, 30));
});

test.each(["daily", "61 * * * *", "* * * * * *", "0 0 31 2 *", "a b c d e"])(
  "%j is an error on its line",
  (schedule) => {
    const text = `label: fix-me\ntuning:\n  schedule: "${schedule}"\n`;
    expect(() => parseConfigFile({ name: "fix-me.yml", text })).toThrow(
      /^fix-me.yml, line 3: .*cron expression[^\n]*$/,
    );
  },
);

test("of several workers one gets a due tuning, and another only after the first has died", async () => {
  const file = join(scratchFolder(), "fix-me.db");
  const stores = [await sqliteStore(file), await sqliteStore(file), await sqliteStore(file)] as const;
  onTestFinished(async () => void (await Promise.all(stores.map((store) => store.close()))));
  await stores[0].tuning.appoint(TARGET, { schedule: "weekly", dueAt: Date.now() });
  // A later run under the same schedule does not put it off.
  await stores[1].tuning.appoint(TARGET, { schedule: "weekly", dueAt: Date.now() + DAY });
  const claims = (await Promise.all(stores.map(({ tuning }) => tuning.claimDue()))).filter((held) => held !== null);
  expect(claims).toMatchObject([TARGET]);
  expect(await stores[2].tuning.hold(NAME)).toBeNull();

  later(30_000);
  expect(await stores[2].tuning.claimDue()).toMatchObject(TARGET);
  await expect(claims[0]?.keep("plan", {})).rejects.toThrow(Interrupted);
});

test("GitHub is asked nothing until a tuning is due and no run waits, and then once", async () => {
  const { store, github, poll } = await startTuner();
  await store.tuning.appoint(TARGET, { schedule: "weekly", dueAt: Date.now() + DAY });
  await poll();
  later(DAY);
  await store.accept(labelling(1));
  await poll();
  const run = await claimNext(store);
  await poll();
  expect(github.requests).toEqual([]);

  await run?.finish("fixed");
  await poll();
  expect(github.requests.splice(0)).toContain(`GET /repos/${NAME}/contents/.github/fix-me.yml`);
  await poll();
  expect(github.requests).toEqual([]);
});

test("a schedule that was turned off meanwhile runs nothing, then or later", async () => {
  const { store, tuneNow, world, reports } = await startTuner({ tuning: { schedule: "never", usd_per_month: 100 } });
  await tuneNow();
  later(400 * DAY);
  expect(await store.tuning.claimDue()).toBeNull();
  expect([...world.tried, ...reports()]).toEqual([]);
});

test("settings with an error put the tuning off to its next turn", async () => {
  const { store, tuneNow, world, reports } = await startTuner({ tuning: { usd_per_mnth: 1 } });
  await tuneNow();
  expect(reports()).toEqual([]);
  expect(String(world.errors)).toContain("usd_per_month");
  expect(await store.tuning.claimDue()).toBeNull();
  later(366 * DAY);
  expect(await store.tuning.claimDue()).toMatchObject(TARGET);
});

test("a report that is there already says that the settings have an error, and keeps its evidence", async () => {
  const { tuneNow, repository, reports } = await startTuner(ONE_CHOICE);
  await tuneNow();
  repository.push("main", { ".github/fix-me.yml": "tuning: { usd_per_mnth: 1 }\n" });
  await tuneNow();
  expect(reports()).toMatchObject([
    { body: expect.stringMatching(/did not start[\s\S]*usd_per_mnth[\s\S]*The last test[\s\S]*Version 1/) },
  ]);
});
