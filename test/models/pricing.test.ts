import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { pricing } from "../../src/adapters/openai/pricing.js";
import type { Usage } from "../../src/core/ports/model.js";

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

test.each(["my-deployment", "gemini/gemma-3", "ollama/qwen3:8b"])(
  "the price of %s is unknown, not zero",
  (LLM_MODEL) => {
    const { price, worstPrice } = pricing({ LLM_MODEL });
    expect([price(LLM_MODEL, usage(9, 9)), worstPrice(LLM_MODEL, 9, 9)]).toEqual([null, null]);
  },
);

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
