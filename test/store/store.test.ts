import { setMaxListeners } from "node:events";
import { join } from "node:path";
import fc from "fast-check";
import Database from "libsql";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { sqliteStore } from "../../src/adapters/store/sqlite.js";
import { resolveConfig } from "../../src/core/config/file.js";
import { Ledger } from "../../src/core/ledger.js";
import type { Store } from "../../src/core/ports/store.js";
import { type GitHubTrigger, Interrupted } from "../../src/core/run.js";
import { claimNext } from "../support/claim.js";
import { scratchFolder } from "../support/sandboxes.js";

afterEach(() => void vi.useRealTimers());

const newFile = () => join(scratchFolder(), "fix-me.db");

async function open(file = newFile()) {
  const store = await sqliteStore(file);
  onTestFinished(store.close);
  return store;
}

function labelled(delivery: string, more: Partial<GitHubTrigger> = {}): GitHubTrigger {
  return {
    kind: "label",
    delivery,
    installation: 1,
    repository: "a/b",
    issue: 1,
    sender: "m",
    label: "fix-me",
    at: 100,
    title: "t",
    body: "",
    ...more,
  };
}

const event = { version: 1, path: "start", kind: "start" as const, at: "", ms: 0, data: "é\0" };

describe("the queue", () => {
  test("takes a delivery once, even when it is resent after its run has ended", async () => {
    const store = await open();
    for (const delivery of ["1", "1", "2"]) await store.accept(labelled(delivery));
    await (await claimNext(store))?.finish("fixed");
    for (const delivery of ["1", "2"]) await store.accept(labelled(delivery));
    expect(await claimNext(store)).toBeNull();
  });

  test("runs one run of an issue at a time, and never one of the command line's", async () => {
    const store = await open();
    await (await store.begin({ kind: "command-line", repository: "c/d", issue: 1 })).release(0);
    for (const trigger of [labelled("1"), labelled("2", { label: "bug" }), labelled("3", { issue: 2 })])
      await store.accept(trigger);
    const [first, second, third] = [await claimNext(store), await claimNext(store), await claimNext(store)];
    expect([first?.trigger.issue, second?.trigger.issue, third]).toEqual([1, 2, null]);
    await first?.finish("ignored");
    expect((await claimNext(store))?.trigger.issue).toBe(1);
  });

  test("does not let a late removal of the label cancel the run that came after it", async () => {
    const store = await open();
    await store.accept(labelled("1", { at: 200 }));
    const run = await claimNext(store);
    await store.cancel({ installation: 1, repository: "a/b", issue: 1, label: "fix-me", at: 150, reason: "late" });
    await store.cancel({
      installation: 1,
      repository: "a/b",
      issue: 1,
      label: "bug",
      at: 250,
      reason: "another label",
    });
    expect(await run?.renew(0)).toBeNull();
    await store.cancel({ installation: 1, repository: "a/b", issue: 1, at: 250, reason: "closed" });
    expect(await run?.renew(0)).toBe("closed");
  });

  test("gives a dead worker's run to another within 30 seconds, with its journal and time, and fences the first", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    const file = newFile();
    const [one, two] = [await open(file), await open(file)];
    await one.accept(labelled("1"));
    const dead = await claimNext(one);
    await dead?.append(event);
    await dead?.renew(1234);
    expect(await claimNext(two)).toBeNull();
    vi.advanceTimersByTime(30_000);
    expect(await claimNext(two)).toMatchObject({ id: dead?.id, workedMs: 1234 });
    expect(await two.events(dead?.id ?? "")).toEqual([event]);
    await expect(dead?.append({ ...event, path: "more" })).rejects.toThrow(Interrupted);
    await expect(dead?.finish("fixed")).rejects.toThrow(Interrupted);
  });
});

test("a database from a newer version is refused", async () => {
  const file = newFile();
  await (await sqliteStore(file)).close();
  new Database(file).exec("insert into kysely_migration values ('999', '2999-01-01')");
  await expect(sqliteStore(file)).rejects.toThrow("a newer Fix-Me wrote it");
});

describe("the ledger", () => {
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
    await fc.assert(
      fc.asyncProperty(fc.array(planned, { minLength: 5, maxLength: 25 }), async (calls) => {
        const store = await sqliteStore(":memory:");
        const budget = { usd_per_issue: 1.5, usd_per_day: 3, tokens: 9000 };
        const ledgers = [await ledgerIn(store, budget), await ledgerIn(store, budget), await ledgerIn(store, budget)];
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
        await store.close();
      }),
      { seed: 3, numRuns: 12 },
    );
  });

  test("waits for another's reservation to settle before it gives up", async () => {
    const ledger = await ledgerIn(await open(), { usd_per_issue: 0.6 });
    const first = await reserved(ledger);
    const second = ledger.reserve(call, signal);
    await first.settle(used(100, 10));
    expect(await second).toMatchObject({ kind: "reserved", outputTokens: 1000 });
  });

  test("counts a dead worker's call at its reservation, and does not wait for it", async () => {
    vi.useFakeTimers({ toFake: ["Date"], now: Date.UTC(2030, 0, 15) });
    const store = await open();
    await reserved(await ledgerIn(store, {}));
    vi.advanceTimersByTime(30_000);
    await expect(reserved(await ledgerIn(store, { usd_per_day: 0.6 }))).rejects.toThrow("budget.usd_per_day");
  });

  test("keeps days and months in UTC, and repositories apart", async () => {
    vi.useFakeTimers({ toFake: ["Date"], now: Date.UTC(2030, 0, 30, 23, 59, 59) });
    const store = await open();
    const spend = async (repository?: string) => {
      const ledger = await ledgerIn(store, { usd_per_day: 0.6, usd_per_month: 1.1 }, repository);
      await (await reserved(ledger)).settle("unknown");
    };
    await spend();
    await expect(spend()).rejects.toThrow("budget.usd_per_day");
    await spend("c/d");
    vi.setSystemTime(Date.UTC(2030, 0, 31));
    await spend();
    await expect(reserved(await ledgerIn(store, { usd_per_month: 1.1 }))).rejects.toThrow("budget.usd_per_month");
    vi.setSystemTime(Date.UTC(2030, 1, 1));
    await spend();
  });
});
