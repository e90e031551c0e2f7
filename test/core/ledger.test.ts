import fc from "fast-check";
import { expect, test } from "vitest";
import { sqliteStore } from "../../src/adapters/store/sqlite.js";
import { resolveConfig } from "../../src/core/config/file.js";
import { Ledger, spendOf } from "../../src/core/ledger.js";

const { signal } = new AbortController();
/** Prices are powers of two, so that sums are exact. */
const priceOf = (model: string, input: number, output: number) =>
  model === "priced" ? (input + 4 * output) / 4096 : null;
const prices = { price: (model, usage) => priceOf(model, usage.inputTokens, usage.outputTokens), worstPrice: priceOf };

const budgets = fc.record({
  usd_per_issue: fc.integer({ min: 1, max: 12 }),
  usd_per_day: fc.integer({ min: 1, max: 20 }),
  usd_per_month: fc.integer({ min: 1, max: 20 }),
  tokens: fc.integer({ min: 1000, max: 30_000 }),
});
const calls = fc.record({
  run: fc.nat(1),
  model: fc.constantFrom("priced", "priced", "priced", "unpriced"),
  requestBytes: fc.integer({ min: 1, max: 4000 }),
  maxOutputTokens: fc.integer({ min: 1, max: 512 }),
  ending: fc.constantFrom("answered", "unknown", "free"),
  percent: fc.nat(100),
});

test("for any budget, a call is refused only by a cap that it would pass, and the books add up", () =>
  fc.assert(
    fc.asyncProperty(budgets, fc.array(calls, { maxLength: 30, size: "max" }), async (limits, planned) => {
      const store = await sqliteStore(":memory:");
      const { budget } = resolveConfig({ budget: limits });
      const begin = async () => ({
        ledger: new Ledger(await store.begin({ kind: "command-line", repository: "a/b", issue: null }), budget, prices),
        usd: 0,
        tokens: 0,
        isUnpriced: false,
      });
      const runs = [await begin(), await begin()];

      for (const { run: index, ending, percent, ...call } of planned) {
        const run = runs[index];
        const worst = priceOf(call.model, call.requestBytes, call.maxOutputTokens);
        const more = worst ?? 1 / 8192;
        const wouldBe = {
          usd_per_issue: run.usd + more,
          usd_per_day: runs[0].usd + runs[1].usd + more,
          usd_per_month: runs[0].usd + runs[1].usd + more,
          tokens: run.tokens + call.requestBytes + call.maxOutputTokens,
        };
        const passed = Object.keys(limits)
          .filter((key) => wouldBe[key] > limits[key])
          .map((key) => ({ key: `budget.${key}`, limit: limits[key] }));
        const answer = await run.ledger.reserve({ ...call, path: "p", agent: "fixer" }, signal);
        if (answer.kind === "capped") {
          expect(passed).toContainEqual(answer.cap);
          continue;
        }
        expect(passed).toEqual([]);

        const share = { answered: percent / 100, unknown: 1, free: 0 }[ending];
        const [inputTokens, outputTokens] = [call.requestBytes, call.maxOutputTokens].map((most) =>
          Math.floor(most * share),
        );
        const usage = { inputTokens, outputTokens, cachedTokens: 0, cacheWriteTokens: 0, reasoningTokens: 0 };
        const entry = await answer.settle(ending === "answered" ? usage : ending);
        expect(entry.estimated).toBe(ending === "unknown");
        run.usd += priceOf(call.model, inputTokens, outputTokens) ?? 0;
        run.tokens += inputTokens + outputTokens;
        run.isUnpriced ||= worst === null && ending !== "free";
      }

      for (const { ledger, usd, tokens, isUnpriced } of runs) {
        const { totals, entries } = await ledger.book.statement();
        expect(totals).toMatchObject({ runUsd: usd, runTokens: tokens, monthUsd: runs[0].usd + runs[1].usd });
        expect(spendOf(entries).usd).toEqual(isUnpriced ? null : expect.closeTo(usd, 8));
      }
      await store.close();
    }),
    { seed: 11, numRuns: 40 },
  ));
