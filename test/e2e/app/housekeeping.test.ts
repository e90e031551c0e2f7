import { mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { ensureMirror, folderName } from "../../../src/adapters/git/mirror.js";
import { copiesIn } from "../../../src/adapters/store/copies.js";
import { openStore } from "../../../src/app/wiring.js";
import { readQuota } from "../../../src/core/quota.js";
import { sweepCopies } from "../../../src/jobs/housekeeping/sweep.js";
import { startApp } from "../../support/app.js";
import { CART, CART_ISSUE } from "../../support/samples.js";
import { needsSandbox, scratchFolder } from "../../support/sandboxes.js";
import { submitReport } from "../../support/script.js";

const asks = [submitReport({ status: "needs_info", summary: "What did you put in the cart?" })];
const ASKED = /needs more information/;
const DAY = 24 * 3600;

/** Mirrors, caches and snapshots. */
const filesOf = ({ FIX_ME_DATA }) =>
  ["mirrors", "cache", "sandboxes/bubblewrap/names"].map((folder) => readdirSync(join(FIX_ME_DATA, folder)).length);

async function storeOf(env) {
  const store = await openStore(env);
  onTestFinished(() => store.close());
  return store;
}

describe("a service that was down", () => {
  needsSandbox("bubblewrap");

  test("gets the deliveries that it missed, and finds labels whose deliveries are gone, once each", async () => {
    const app = await startApp({ config: "label: bot\n", script: { report: asks } });
    const [commanded, forgotten, smuggled] = [
      await app.repository.openIssue(CART_ISSUE),
      await app.repository.openIssue(CART_ISSUE),
      await app.repository.openIssue(CART_ISSUE),
    ];
    app.env.PORT = new URL(app.url()).port;
    app.github.webhooks.down = true;
    await smuggled.label("bot", "stranger");
    await forgotten.label("bot");
    app.github.webhooks.attempts.length = 0;
    await app.issue.label("bot");
    await commanded.say("/fix-me retry");
    app.github.webhooks.down = false;

    await app.restart();
    for (const issue of [app.issue, commanded, forgotten]) await app.says(ASKED, issue);
    // With its database lost as well, it still leaves alone what it has answered.
    app.env.FIX_ME_DATA = scratchFolder();
    app.github.webhooks.url = null;
    const last = await app.repository.openIssue(CART_ISSUE);
    await last.label("bot");
    await app.restart();
    await app.says(ASKED, last);

    expect(app.provider.requests).toHaveLength(4);
    expect([app.issue, commanded, forgotten, smuggled].map(({ comments }) => comments.length)).toEqual([2, 3, 2, 0]);
  });
});

describe("what is kept", () => {
  needsSandbox("bubblewrap");

  test("uninstalling ends a repository's runs and removes its code and journals, and leaves the ledger and its neighbour", async () => {
    let hangs = false;
    const app = await startApp({ script: { report: asks }, respond: () => (hangs ? { silent: true } : undefined) });
    const neighbour = await app.github.addRepository("acme/shop", { files: CART }).openIssue({ title: "Shop" });
    for (const issue of [app.issue, neighbour]) await issue.label("fix-me");
    for (const issue of [app.issue, neighbour]) await app.says(ASKED, issue);
    const both = filesOf(app.env);
    hangs = true;
    await app.issue.say("/fix-me retry, with a private hint");
    await app.github.until(() => app.provider.requests.length === 3);

    await app.github.removeFromInstallation(app.repository);
    await expect.poll(() => filesOf(app.env), { timeout: 90_000 }).toEqual(both.map((count) => count / 2));
    await app.github.endInstallation("deleted");
    await expect.poll(() => filesOf(app.env), { timeout: 90_000 }).toEqual([0, 0, 0]);

    expect((await (await storeOf(app.env)).accounts("acme/cart", 1)).totalUsd).toBeGreaterThan(0);
    const files = readdirSync(app.env.FIX_ME_DATA).filter((name) => name.startsWith("fix-me.db"));
    const database = files.map((name) => readFileSync(join(app.env.FIX_ME_DATA, name), "latin1")).join();
    expect(database.match(/empty cart crashes|private hint|What did you put/g)).toBeNull();
  });

  test("old journals, and the oldest past the quota, keep their start and end; a run under way keeps all", async () => {
    const store = await storeOf({ FIX_ME_DATA: scratchFolder() });
    const runs = [];
    for (const finished of [false, true, true, true]) {
      const run = await store.begin({ kind: "command-line", repository: "acme/cart", issue: 1 });
      for (const path of ["start", "reporter/1", "end"])
        await run.append({ version: 1, path, kind: "tool", at: "", ms: 0, data: { text: "x".repeat(992) } });
      if (finished) await run.finish("fixed");
      runs.push(run.id);
      const begun = Date.now();
      await expect.poll(Date.now).toBeGreaterThan(begun);
    }
    const lengths = () => Promise.all(runs.map(async (run) => (await store.events(run)).length));

    await store.housekeeping.thinJournals({ before: 0, bytes: 7000 });
    expect(await lengths()).toEqual([3, 2, 3, 3]);
    await store.housekeeping.thinJournals({ before: Date.now(), bytes: 1e9 });
    expect(await lengths()).toEqual([3, 2, 2, 2]);
  });

  test("a repository's copies are told from those of one whose name reads the same", async () => {
    const data = scratchFolder();
    for (const name of ["acme-web/app", "acme/web-app"]) await ensureMirror(data, folderName(name, ["1"]));
    expect((await copiesIn(data)).filter(({ isOf }) => isOf("acme/web-app"))).toHaveLength(1);
  });

  test("mirrors and caches go when they are old or over the quota, but never while a run may be using one", async () => {
    const data = scratchFolder();
    const ages = { "mirrors/today": 0.5, "cache/recent": 2, "mirrors/older": 3, "cache/ancient": 100 };
    for (const [name, days] of Object.entries(ages)) {
      mkdirSync(join(data, name), { recursive: true });
      writeFileSync(join(data, name, "pack"), Buffer.alloc(1e6, 1));
      utimesSync(join(data, name), 0, Date.now() / 1000 - days * DAY);
    }
    const leftUnder = async (megabytes: number) => {
      await sweepCopies({
        copies: () => copiesIn(data),
        quota: readQuota({ FIX_ME_DISK_GB: String(megabytes / 200) }),
      });
      return ["mirrors", "cache"].flatMap((folder) => readdirSync(join(data, folder))).sort();
    };
    expect(await leftUnder(100)).toEqual(["older", "recent", "today"]);
    expect(await leftUnder(2.5)).toEqual(["recent", "today"]);
    expect(await leftUnder(0.1)).toEqual(["today"]);
  });
});
