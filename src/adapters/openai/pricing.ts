import { calcPrice, type ModelPrice, type PriceCalculation, type Usage as Units } from "@pydantic/genai-prices";
import { LRUCache } from "lru-cache";
import type { Model, Usage } from "../../core/ports/model.js";
import type { Variables } from "../../core/variables.js";
import { readTariff, type Tariff } from "./endpoint.js";
import { servedName } from "./providers.js";

type Pricing = Pick<Model, "price" | "worstPrice">;

/** What the table says of a model, whatever it is asked. */
interface Listing {
  entry: PriceCalculation | null;
  window: number | undefined;
}

const MILLION = 1_000_000;

const listings = new LRUCache<string, Listing, Parameters<typeof listingOf>>({
  max: 100,
  memoMethod(_key, _old, { context: [tariff, model] }) {
    const entry = lookUp(tariff, model, {});
    return { entry, window: entry?.model.context_window ?? atMaker(model, {})?.model.context_window };
  },
});

/** Each step asks several times, and the table is slow to search. New prices begin at midnight, UTC. */
function listingOf(tariff: Tariff, model: string): Listing {
  const key = [new Date().toISOString().slice(0, 10), tariff.provider?.id, tariff.baseUrl, model].join(" ");
  return listings.memo(key, { context: [tariff, model] });
}

/** Prices alone, which need no key. */
export function pricing(env: Variables): Pricing {
  return pricingOf(readTariff(env));
}

export function pricingOf(tariff: Tariff): Pricing {
  const { prices } = tariff;
  if (prices) {
    const flat = (input: number, output: number): number => (input * prices.input + output * prices.output) / MILLION;
    return {
      price: (_model, usage) => usage.usd ?? flat(usage.inputTokens, usage.outputTokens),
      worstPrice: (_model, input, output) => flat(input, output),
    };
  }
  return {
    price: (model, usage) => usage.usd ?? lookUp(tariff, model, unitsOf(usage))?.total_price ?? null,
    worstPrice(model, input, output) {
      const { entry } = listingOf(tariff, model);
      return entry && worstOf(entry, input, output);
    },
  };
}

export function listedWindow(tariff: Tariff, model: string): number | undefined {
  return listingOf(tariff, model).window;
}

/** A known provider has its own list. Behind any other address, the maker's price is the best guide. */
function lookUp({ provider, baseUrl }: Tariff, model: string, units: Units): PriceCalculation | null {
  const entry = provider
    ? calcPrice(units, servedName(provider, model), { providerApiUrl: baseUrl })
    : atMaker(model, units);
  // The table also lists models for which it has no price.
  const isPriced = entry?.model_price.input_mtok !== undefined || model.endsWith(":free");
  return isPriced ? entry : null;
}

function atMaker(model: string, units: Units): PriceCalculation | null {
  return calcPrice(units, model.slice(model.lastIndexOf("/") + 1));
}

/** The library throws when parts exceed their total, as a careless server's may. */
function unitsOf(usage: Usage): Units {
  const written = Math.min(usage.cacheWriteTokens, usage.inputTokens);
  return {
    input_tokens: usage.inputTokens,
    cache_write_tokens: written,
    cache_read_tokens: Math.min(usage.cachedTokens, usage.inputTokens - written),
    output_tokens: usage.outputTokens,
    output_reasoning_tokens: Math.min(usage.reasoningTokens, usage.outputTokens),
  };
}

/** Every token at the dearest rate that could apply to it, at any tier reached and any hour of the day. */
function worstOf({ model, model_price }: PriceCalculation, input: number, output: number): number {
  const periods = Array.isArray(model.prices) ? model.prices : [];
  const variesByHour = periods.some((period) => period.constraint?.type === "time_of_date");
  const lists = variesByHour ? periods.map((period) => period.prices) : [model_price];
  const dearest = (...keys: string[]): number =>
    Math.max(...lists.flatMap((list) => keys.flatMap((key) => ratesUpTo(list[key], input))));
  const inputRate = dearest("input_mtok", "cache_write_mtok", "cache_read_mtok");
  const outputRate = dearest("output_mtok", "output_reasoning_mtok");
  return (input * inputRate + output * outputRate) / MILLION + dearest("requests_kcount") / 1000;
}

function ratesUpTo(rate: ModelPrice[string], inputTokens: number): number[] {
  if (typeof rate !== "object") return [rate ?? 0];
  return [rate.base, ...rate.tiers.filter((tier) => tier.start <= inputTokens).map((tier) => tier.price)];
}
