import type { Model, ModelRequest } from "../../src/core/ports/model.js";

export type Call = [name: string, input: object];

/** Answers at once, with each of a conversation's calls in turn and then the last one for ever. */
export function instantModel(scriptFor: (submit: string, request: ModelRequest) => Call[]): Model {
  return {
    price: () => 0,
    worstPrice: () => 0,
    abilities: () => ({ contextTokens: null, seesImages: false }),
    async complete(request) {
      const script = scriptFor(request.tools.find(({ name }) => name.startsWith("submit_"))?.name ?? "", request);
      const turn = request.messages.filter(({ role }) => role === "assistant").length;
      const [name, input] = script[Math.min(turn, script.length - 1)] as Call;
      const calls = [{ id: request.path, name, arguments: JSON.stringify(input) }];
      const usage = { inputTokens: 1, outputTokens: 1, cachedTokens: 0, cacheWriteTokens: 0, reasoningTokens: 0 };
      return { kind: "reply", message: { role: "assistant", text: "", calls }, usage, cutOff: false };
    },
  };
}
