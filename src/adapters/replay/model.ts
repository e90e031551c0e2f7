import { dataOf, type JournalEvent } from "../../core/journal/events.js";
import type { Model } from "../../core/ports/model.js";

type Prices = Pick<Model, "price" | "worstPrice" | "priceIsEstimate">;

/** Answers each request with the reply that a journal holds at the same path. Commands and tests still really run. */
export function replayModel(events: JournalEvent[], prices: Prices): Model & { name: string | null } {
  const replies = events.filter((event) => event.kind === "model");
  const byPath = new Map(replies.map(({ path, data }) => [path, data]));
  const hasChallenge = replies.some(({ data }) => data.agent === "challenge");
  // A run that reached its cap has no replies beyond it, so its replay must reach the cap too.
  const wasCapped = dataOf(events, "end").some(({ cap }) => cap?.key.includes("usd"));
  return {
    ...(wasCapped ? prices : withoutEstimates(prices)),
    name: [...byPath.values()][0]?.model ?? null,
    abilities: () => ({ contextTokens: null, seesImages: false }),
    async complete({ path, tools }) {
      // A run goes on without its challenge, so a journal that lacks one has not gone differently.
      const lacksChallenge = !hasChallenge && tools.some(({ name }) => name === "submit_challenge");
      const message = lacksChallenge
        ? "the replayed journal has no challenge."
        : `The journal has no reply for \`${path}\`, so this run has gone differently from the recorded one. Replay it with the same commit, issue and settings.`;
      return byPath.get(path) ?? { kind: "failure", cause: "final", message, maybeBilled: false };
    },
  };
}

/** The dearest rate stands in for an unknown price to guard real money, and a replay spends none. */
function withoutEstimates(prices: Prices): Prices {
  return {
    price: (model, usage) => (prices.priceIsEstimate?.(model) ? (usage.usd ?? null) : prices.price(model, usage)),
    worstPrice: (model, input, output) =>
      prices.priceIsEstimate?.(model) ? null : prices.worstPrice(model, input, output),
  };
}
