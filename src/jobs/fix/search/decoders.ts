import { ask } from "../../../agents/loop/ask.js";
import type { ModelContext } from "../../../agents/loop/context.js";
import { prompt } from "../../../agents/loop/prompts.js";
import { proposeIntentions } from "../../../agents/roles/strategist.js";
import type { Attempt } from "../../../core/attempt.js";
import { ExplainedError, Outage, rethrowOutage } from "../../../core/errors.js";
import { Ledger } from "../../../core/ledger.js";
import type { Embedder, Vector } from "../../../core/ports/embedder.js";
import type { SoftTokens } from "../../../core/ports/soft-tokens.js";
import type { Capped } from "../../../core/spend.js";
import type { Decoder, Embed } from "../../../search/decoder.js";
import { poolDecoder } from "../../../search/pool-decoder.js";
import { softTokenDecoder } from "../../../search/soft-token-decoder.js";
import type { Allowance } from "./allowance.js";
import { aidLost, journalledEmbedder } from "./embeddings.js";
import type { FixRequest } from "./request.js";

const SENTENCE_TOKENS = 96;

/** The configured decoder, with all that it asks of a model paid for through the ledger and journalled under `search/`. */
export function decoderFor(context: ModelContext, request: FixRequest, allowance: Allowance): Decoder<Attempt> {
  const { aids, dispute, earlier } = request;

  function embedWith(embedder: Embedder): Embed {
    const embed = journalledEmbedder(context, embedder);
    return async (path, texts) => {
      const vectors = allowance.unlessCapped(await embed({ path: `search/${path}/embeddings`, texts }));
      return texts.map((text, at) => ({ text, vector: vectors[at] as Vector }));
    };
  }

  /** A lasting failure is an answer too: were it not journalled, a resumed search could succeed here and take another course. */
  async function orFailure<Answer>(work: () => Promise<Answer>): Promise<{ answer: Answer } | { failure: string }> {
    try {
      return { answer: await work() };
    } catch (error) {
      context.signal.throwIfAborted();
      rethrowOutage(error);
      if (error instanceof ExplainedError) return { failure: error.message };
      throw error;
    }
  }

  function answerIn<Answer extends object>(result: { answer: Answer | Capped } | { failure: string }): Answer {
    if ("failure" in result) throw new ExplainedError(result.failure);
    return allowance.unlessCapped(result.answer);
  }

  async function sentenceFor(softTokens: SoftTokens, path: string, vector: Vector): Promise<{ text: string } | Capped> {
    const model = softTokens.primedWith(vector);
    const ledger = new Ledger(context.ledger.book, context.ledger.budget, model);
    const answer = await ask({ ...context, model, ledger, waiting: undefined }, "decoder", {
      path,
      model: softTokens.model,
      messages: [{ role: "user", text: prompt("strategist", "soft-token", dispute.assignment) }],
      tools: [],
      maxOutputTokens: SENTENCE_TOKENS,
      // All the variety is to come from the vector.
      temperature: 0,
    }).catch((error: unknown) => {
      // The decoder is not the provider: no other repository need wait for it, and its words are the operator's.
      if (error instanceof Outage && error.of === "provider")
        throw new Outage("The soft-token decoder is busy or down.", { of: "repository", output: error.message });
      rethrowOutage(error);
      throw error instanceof ExplainedError ? aidLost("soft-token decoder") : error;
    });
    if (answer.kind === "failure") throw aidLost("soft-token decoder");
    return answer.kind === "capped" ? answer : { text: answer.message.text };
  }

  const { softTokens } = aids;
  if (context.config.search.decoder === "soft-token" && softTokens) {
    return softTokenDecoder({
      embed: embedWith(softTokens.encoder),
      async verbalise(step, vector) {
        const path = `search/${step}`;
        const work = () => orFailure(() => sentenceFor(softTokens, `${path}/decoder`, vector));
        return answerIn<{ text: string }>(await context.journal.step("sentence", `${path}/sentence`, work)).text;
      },
    });
  }
  return poolDecoder({
    embed: embedWith(aids.embedder),
    async propose(step, attempts) {
      const situation = { assignment: dispute.assignment, attempts, earlier };
      const work = () => orFailure(() => proposeIntentions(context, `search/${step}/strategist`, situation));
      return answerIn<string[]>(await context.journal.step("intentions", `search/${step}/pool`, work));
    },
  });
}
