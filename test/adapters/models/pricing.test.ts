import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { pricing } from "../../../src/adapters/models/pricing.js";
import type { Usage } from "../../../src/core/ports/model.js";

const usage = (inputTokens: number, outputTokens: number, parts: Partial<Usage> = {}): Usage => ({
  inputTokens,
  outputTokens,
  cachedTokens: 0,
  cacheWriteTokens: 0,
  reasoningTokens: 0,
  ...parts,
});

test.each([
  ["anthropic/claude-sonnet-4-20250514", usage(1e5, 1e4, { cachedTokens: 6e4, cacheWriteTokens: 2e4 }), 0.303],
  ["openrouter/anthropic/claude-sonnet-4", usage(1e5, 1e4), 0.45],
  ["o3", usage(1e5, 1e4, { reasoningTokens: 9000 }), 0.28],
  ["gemini/gemini-2.5-pro", usage(1e5, 1e4), 0.225],
  ["gemini/gemini-2.5-pro", usage(3e5, 1e4), 0.9],
  ["gpt-4o", usage(1000, 0, { cachedTokens: 5000, reasoningTokens: 5 }), 0.00125],
])("%s is priced without a key (%#)", (LLM_MODEL, used, usd) => {
  expect(pricing({ LLM_MODEL }).price(LLM_MODEL, used)).toBeCloseTo(usd, 9);
});

test.each(["my-deployment", "openai/my-model", "ollama/qwen3:8b", "gpt-oss-mine-20b", "claude-like:7b"])(
  "the price of %s is unknown, not zero",
  (LLM_MODEL) => {
    const { price, worstPrice } = pricing({ LLM_MODEL, LLM_BASE_URL: "http://127.0.0.1:1/v1" });
    expect([price(LLM_MODEL, usage(9, 9)), worstPrice(LLM_MODEL, 9, 9)]).toEqual([null, null]);
  },
);

test.each([
  ["claude-sonnet-99", undefined, "claude-opus-4-1"],
  ["gpt-99", undefined, "o1-pro"],
  ["groq/brand-new", undefined, "groq/moonshotai/kimi-k2-instruct"],
  ["openrouter/anthropic/claude-sonnet-99", undefined, "claude-opus-4-1"],
  ["openrouter/newcomer/brand-new", undefined, "o1-pro"],
  ["my-deployment", "https://mine.openai.azure.com/openai/v1", "o1"],
  ["claude-sonnet-99", "http://127.0.0.1:1/v1", "claude-opus-4-1"],
])("%s (at %s) is not in the table, so its estimate is no less than %s costs", (LLM_MODEL, LLM_BASE_URL, dear) => {
  const { price, worstPrice, priceIsEstimate } = pricing({ LLM_MODEL, LLM_BASE_URL });
  const listed = pricing({ LLM_MODEL: dear });
  const used = usage(10_000, 1000);
  expect([priceIsEstimate(LLM_MODEL), listed.priceIsEstimate(dear)]).toEqual([true, false]);
  expect(price(LLM_MODEL, used)).toBeGreaterThanOrEqual(listed.price(dear, used) ?? Number.NaN);
  expect(price(LLM_MODEL, used)).toBe(worstPrice(LLM_MODEL, 10_000, 1000));
});

test("every hosted model that the manual tells a newcomer to use is in the table", () => {
  const pages = ["README.md", "docs/models.md", "docs/installing.md", "docs/openhands.md"];
  const text = pages.map((page) => readFileSync(new URL(`../../../${page}`, import.meta.url), "utf8")).join("\n");
  const models = [...text.matchAll(/(?:LLM_MODEL=|model: )((?:anthropic\/|gpt-|claude-)[\w.-]+)/g)];
  expect(models.length).toBeGreaterThan(3);
  for (const [, LLM_MODEL = ""] of models) expect(pricing({ LLM_MODEL }).priceIsEstimate(LLM_MODEL)).toBe(false);
});

test("a price that rises at midnight is reserved from then on", () => {
  onTestFinished(() => void vi.useRealTimers());
  const LLM_MODEL = "gemini/gemini-3.6-flash";
  const { worstPrice } = pricing({ LLM_MODEL });
  vi.setSystemTime("2026-12-31T23:59:59Z");
  expect(worstPrice(LLM_MODEL, 1e6, 0)).toBe(0.75);
  vi.setSystemTime("2027-01-01T00:00:00Z");
  expect(worstPrice(LLM_MODEL, 1e6, 0)).toBe(1.5);
});

test("the operator's prices replace the table's, and the provider's own charge replaces both", () => {
  const { price, worstPrice } = pricing({ LLM_INPUT_PRICE: "1", LLM_OUTPUT_PRICE: "0" });
  expect([price("gpt-4o", usage(2e6, 1e6)), worstPrice("my-deployment", 2e6, 1e6)]).toEqual([2, 2]);
  expect(price("gpt-4o", usage(2e6, 1e6, { usd: 0 }))).toBe(0);
});

test.each([
  "claude-sonnet-4-5",
  "gpt-5.4",
  "gemini/gemini-2.5-pro",
  "deepseek/deepseek-chat",
  "openrouter/anthropic/claude-sonnet-4",
])("no call to %s costs more than its worst price, which grows with the call", (LLM_MODEL) => {
  const { price, worstPrice } = pricing({ LLM_MODEL });
  const share = fc.constantFrom(0, 0.3, 1);
  const size = fc.oneof(fc.nat(400_000), fc.constantFrom(200_000, 200_001, 272_000));
  fc.assert(
    fc.property(size, size, size, share, share, (input, output, more, written, cached) => {
      const cacheWriteTokens = Math.floor(input * written);
      const cachedTokens = Math.floor((input - cacheWriteTokens) * cached);
      const used = usage(input, output, { cacheWriteTokens, cachedTokens, reasoningTokens: output });
      const worst = worstPrice(LLM_MODEL, input, output) ?? Number.NaN;
      expect(price(LLM_MODEL, used)).toBeLessThanOrEqual(worst + 1e-12);
      expect(worstPrice(LLM_MODEL, input + more, output)).toBeGreaterThanOrEqual(worst);
      expect(worstPrice(LLM_MODEL, input, output + more)).toBeGreaterThanOrEqual(worst);
    }),
    { seed: 1, numRuns: 100 },
  );
});
