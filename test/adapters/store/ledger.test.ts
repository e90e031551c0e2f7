import { setMaxListeners } from "node:events";
import fc from "fast-check";
import { expect, test } from "vitest";
import { resolveConfig } from "../../../src/core/config/file.js";
import { Ledger } from "../../../src/core/ledger.js";
import type { Store } from "../../../src/core/ports/store.js";
import { entryOf, onBothStores } from "./rig.js";

onBothStores((newSite) => {
  const price = (input: number, output: number) => (input + 4 * output) / 10_000;
  const prices = {
    price: (_, usage) => price(usage.inputTokens, usage.outputTokens),
    worstPrice: (_, input, output) => price(input, output),
  };
  const used = (inputTokens: number, outputTokens: number) => ({
    inputTokens,
    outputTokens,
    cachedTokens: 0,
    cacheWriteTokens: 0,
    reasoningTokens: 0,
  });
  const call = { path: "p", agent: "fixer", model: "m", requestBytes: 1000, maxOutputTokens: 1000 };
  const { signal } = new AbortController();
  setMaxListeners(0, signal);

  async function ledgerIn(store: Store, budget: object, repository = "a/b") {
    return new Ledger(
      await store.begin({ kind: "command-line", repository, issue: null }),
      resolveConfig({ budget }).budget,
      prices,
    );
  }

  async function reserved(ledger: Ledger) {
    const reservation = await ledger.reserve(call, signal);
    if (reservation.kind === "capped") throw new Error(reservation.cap.key);
    return reservation;
  }

  test("passes no cap, whatever runs and calls go on side by side", async () => {
    const planned = fc.record({
      run: fc.nat(2),
      bytes: fc.integer({ min: 1, max: 4000 }),
      share: fc.double({ min: 0, max: 1, noNaN: true }),
      abandoned: fc.boolean(),
    });
    const { open } = await newSite();
    const stores = [await open(), await open(), await open()];
    let round = 0;
    await fc.assert(
      fc.asyncProperty(fc.array(planned, { minLength: 5, maxLength: 25 }), async (calls) => {
        const repository = `a/${round++}`;
        const budget = { usd_per_issue: 1.5, usd_per_day: 3, tokens: 9000 };
        const ledgers = await Promise.all(stores.map((store) => ledgerIn(store, budget, repository)));
        const spend = async ({ run, bytes, share, abandoned }) => {
          const reservation = await ledgers[run].reserve({ ...call, requestBytes: bytes }, signal);
          if (reservation.kind === "capped") return;
          await reservation.settle(
            abandoned ? "unknown" : used(Math.floor(bytes * share), Math.floor(reservation.outputTokens * share)),
          );
        };
        await Promise.all(calls.map(spend));
        for (const ledger of ledgers) {
          const { totals } = await ledger.book.statement();
          expect(totals.runUsd).toBeLessThanOrEqual(1.5 + 1e-9);
          expect(totals.dayUsd).toBeLessThanOrEqual(3 + 1e-9);
          expect(totals.runTokens).toBeLessThanOrEqual(9000);
        }
      }),
      { seed: 3, numRuns: 12 },
    );
  });

  test("of many workers that reserve at once, only as many succeed as the day's cap has room for", async () => {
    const { open } = await newSite();
    const stores = [await open(), await open(), await open()];
    const runs = await Promise.all(
      [...stores, ...stores, ...stores].map((store) =>
        store.begin({ kind: "command-line", repository: "a/b", issue: null }),
      ),
    );
    const decide = ({ committed }) => ({ cap: null, entry: committed.dayUsd < 2 ? entryOf(1) : undefined });
    const decisions = await Promise.all(runs.map((run) => run.reserve(decide)));
    expect(decisions.filter(({ entry }) => entry)).toHaveLength(2);
  });

  test("accounts for a repository's spending and pull requests, whatever the order of their news", async () => {
    const { open, clock } = await newSite();
    const store = await open();
    for (const [issue, usd, days] of [
      [1, 1, 0],
      [2, 2, 31],
      [1, 4, 1],
      [1, null, 0],
    ] as const) {
      clock.now += days * 86_400_000;
      const run = await store.begin({ kind: "command-line", repository: "a/b", issue });
      await run.reserve(() => ({ cap: null, entry: entryOf(usd) }));
    }
    await (await store.tuning.beginTrial("a/b")).reserve(() => ({ cap: null, entry: entryOf(8) }));
    for (const [number, state, at] of [
      [7, "merged", 5],
      [7, "open", 5],
      [8, "closed", 1],
      [8, "open", 2],
      [8, "closed", 1],
    ] as const)
      await store.recordPullRequest({ repository: "a/b", number, issue: 1, state, at });

    expect(await store.accounts("a/b", 1)).toMatchObject({ dayUsd: 0, totalUsd: 3, reservedUsd: 4 });
    // Once their leases have ended, nobody will settle the last calls.
    clock.now += 60_000;
    const pullRequests = { open: 1, merged: 1, closed: 0 };
    expect(await store.accounts("a/b", 1)).toEqual({
      dayUsd: 4,
      monthUsd: 6,
      totalUsd: 7,
      issueUsd: 5,
      reservedUsd: 0,
      unpricedCalls: 1,
      pullRequests,
    });
    expect(await store.pullRequests("a/b", "open")).toEqual([
      { repository: "a/b", number: 8, issue: 1, state: "open", at: 2 },
    ]);
    expect(await store.tuning.monthUsd("a/b")).toBe(8);
  });

  test("waits for another's reservation to settle before it gives up", async () => {
    const ledger = await ledgerIn(await (await newSite()).open(), { usd_per_issue: 0.6 });
    const first = await reserved(ledger);
    const second = ledger.reserve(call, signal);
    await first.settle(used(100, 10));
    expect(await second).toMatchObject({ kind: "reserved", outputTokens: 1000 });
  });

  test("counts a dead worker's call at its reservation, and does not wait for it", async () => {
    const { open, clock } = await newSite();
    const store = await open();
    await reserved(await ledgerIn(store, {}));
    clock.now += 30_000;
    await expect(reserved(await ledgerIn(store, { usd_per_day: 0.6 }))).rejects.toThrow("budget.usd_per_day");
  });

  test("keeps days and months in UTC, and repositories apart", async () => {
    const { open, clock } = await newSite();
    clock.now = Date.UTC(2030, 0, 30, 23, 59, 59);
    const store = await open();
    const spend = async (repository?: string) => {
      const ledger = await ledgerIn(store, { usd_per_day: 0.6, usd_per_month: 1.1 }, repository);
      await (await reserved(ledger)).settle("unknown");
    };
    await spend();
    await expect(spend()).rejects.toThrow("budget.usd_per_day");
    await spend("c/d");
    clock.now = Date.UTC(2030, 0, 31);
    await spend();
    await expect(reserved(await ledgerIn(store, { usd_per_month: 1.1 }))).rejects.toThrow("budget.usd_per_month");
    clock.now = Date.UTC(2030, 1, 1);
    await spend();
  });
});
