import OpenAI from "openai";
import { z } from "zod";
import type { Embedder, Embeddings } from "../../core/ports/embedder.js";
import type { ModelFailure } from "../../core/ports/model.js";
import { delayOf } from "../models/delays.js";
import { createClient, type Endpoint } from "../models/endpoint.js";
import { errorIn, NotConnected } from "../models/http.js";
import { servedName } from "../models/providers.js";
import { isOutOfCredit, type ProviderRefusal } from "../models/refusals.js";

const TIMEOUT_MS = 60_000;

const answerSchema = z.object({
  data: z.array(z.object({ index: z.int().default(0), embedding: z.array(z.number()).min(1) })),
  usage: z
    .object({ prompt_tokens: z.int().min(0) })
    .nullable()
    .catch(null),
});

/** A model behind an OpenAI-compatible `/embeddings`. */
export function servedEmbedder(endpoint: Endpoint, model: string): Embedder {
  const client = createClient(endpoint);
  return {
    paidModel: model,
    embed: ({ texts }, signal) =>
      client.embeddings
        // Left to itself the SDK asks for base64, and garbles the numbers of a server that ignores the wish.
        .create(
          { model: servedName(endpoint.provider, model), input: texts, encoding_format: "float" },
          { signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]) },
        )
        .then(embeddingsIn, failureOf),
  };
}

function embeddingsIn(answer: unknown): Embeddings | ModelFailure {
  const parsed = answerSchema.safeParse(answer);
  if (!parsed.success) return failure("answered with no embeddings", true);
  const { data, usage } = parsed.data;
  return {
    kind: "embeddings",
    vectors: data.toSorted((a, b) => a.index - b.index).map(({ embedding }) => Float32Array.from(embedding)),
    usage: usage && {
      inputTokens: usage.prompt_tokens,
      outputTokens: 0,
      cachedTokens: 0,
      cacheWriteTokens: 0,
      reasoningTokens: 0,
    },
  };
}

/** The provider's own words are left out, since they may quote the key. */
function failureOf(error: Error): ModelFailure {
  if (error.cause instanceof NotConnected)
    return outage(error.cause.remedy ? "blocked" : "transient", `could not be reached (${error.cause.code})`);
  if (!(error instanceof OpenAI.APIError && error.status)) return failure("did not answer", true);
  const { status, headers } = error;
  const refusal: ProviderRefusal = { kind: "refusal", error: errorIn(error.error), http: { status, headers } };
  if (isOutOfCredit(refusal)) return outage("blocked", "has no credit left. The operator must add some");
  // A server with no such model, or no embeddings at all, answers 404, 500 or 501 for good. A search does without.
  if (![429, 502, 503, 504, 529].includes(status)) return failure(`answered ${status}`, false);
  return { ...outage("transient", "is busy or down"), retryAfterSeconds: delayOf(refusal) };
}

/** A run waits for these, and posts the message. */
function outage(cause: "transient" | "blocked", what: string): ModelFailure {
  return { kind: "failure", cause, message: `The embedding model's provider ${what}.`, maybeBilled: false };
}

function failure(what: string, maybeBilled: boolean): ModelFailure {
  const message = `The embeddings endpoint ${what}. Check EMBEDDING_MODEL, or unset it to use a local model.`;
  return { kind: "failure", cause: "final", message, maybeBilled };
}
