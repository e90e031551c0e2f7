import {
  calcPrice,
  findProvider,
  type ModelInfo,
  type ModelPrice,
  type PriceCalculation,
  type Usage as Units,
} from "@pydantic/genai-prices";
import { LRUCache } from "lru-cache";
import type { Model, Usage } from "../../core/ports/model.js";
import type { Variables } from "../../core/variables.js";
import { readTariff, type Tariff } from "./endpoint.js";
import { providerOfModel, servedName } from "./providers.js";

type Pricing = Required<Pick<Model, "price" | "worstPrice" | "priceIsEstimate">>;

/** What the table says of a model, whatever it is asked. */
interface Listing {
  entry: PriceCalculation | null;
  /** For a model that the table lacks: the price lists of all its provider's models. Otherwise empty. */
  siblings: ModelPrice[];
  window: number | undefined;
}

const MILLION = 1_000_000;

const listings = new LRUCache<string, Listing, Parameters<typeof listingOf>>({
  max: 100,
  memoMethod(_key, _old, { context: [tariff, model] }) {
    const entry = lookUp(tariff, model, {});
    return {
      entry,
      siblings: entry ? [] : siblingsOf(tariff, model),
      window: entry?.model.context_window ?? atMaker(model, {})?.model.context_window,
    };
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
      priceIsEstimate: () => false,
    };
  }
  function worstPrice(model: string, input: number, output: number): number | null {
    const { entry, siblings } = listingOf(tariff, model);
    const lists = entry ? listsInForce(entry) : siblings;
    return lists.length > 0 ? worstOf(lists, input, output) : null;
  }
  return {
    price: (model, usage) =>
      usage.usd ??
      lookUp(tariff, model, unitsOf(usage))?.total_price ??
      worstPrice(model, usage.inputTokens, usage.outputTokens),
    worstPrice,
    priceIsEstimate: (model) => listingOf(tariff, model).siblings.length > 0,
  };
}

export function listedWindow(tariff: Tariff, model: string): number | undefined {
  return listingOf(tariff, model).window;
}

/** A known provider has its own list. Behind any other address, the maker's price is the best guide. */
function lookUp({ provider, baseUrl }: Tariff, model: string, units: Units): PriceCalculation | null {
  const entry = provider
    ? calcPrice(units, servedName(provider, model), { providerApiUrl: provider.baseUrl ?? baseUrl })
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

/** A hosted model may be newer than the table. A router or a gateway passes on the prices of the model's maker. */
function siblingsOf({ provider, baseUrl }: Tariff, model: string): ModelPrice[] {
  const name = model.slice(model.lastIndexOf("/") + 1);
  // A version tells a maker's model from one of the operator's own that merely borrows the name.
  const maker = /\d/.test(name) && !name.includes(":") ? providerOfModel(name) : undefined;
  const resells = !provider || provider.id === "openrouter" || provider.id === "azure";
  const providerApiUrl = (resells && maker?.baseUrl) || (provider && (provider.baseUrl ?? baseUrl));
  const models = providerApiUrl ? (findProvider({ providerApiUrl })?.models ?? []) : [];
  return models.flatMap(listsOf);
}

function listsOf({ prices }: ModelInfo): ModelPrice[] {
  return Array.isArray(prices) ? prices.map((period) => period.prices) : [prices];
}

/** A call may end in another hour than it began. */
function listsInForce({ model, model_price }: PriceCalculation): ModelPrice[] {
  const periods = Array.isArray(model.prices) ? model.prices : [];
  return periods.some((period) => period.constraint?.type === "time_of_date") ? listsOf(model) : [model_price];
}

/** Every token at the dearest rate that could apply to it, in any of these lists and at any tier reached. */
function worstOf(lists: ModelPrice[], input: number, output: number): number {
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
