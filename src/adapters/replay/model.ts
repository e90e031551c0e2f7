import type { JournalEvent } from "../../core/journal/events.js";
import type { Model } from "../../core/ports/model.js";

/** Answers each request with the reply that a journal holds at the same path. Commands and tests still really run. */
export function replayModel(
  events: JournalEvent[],
  prices: Pick<Model, "price" | "worstPrice">,
): Model & { name: string | null } {
  const replies = events.filter((event) => event.kind === "model");
  const byPath = new Map(replies.map(({ path, data }) => [path, data]));
  const hasChallenge = replies.some(({ data }) => data.agent === "challenge");
  return {
    ...prices,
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
