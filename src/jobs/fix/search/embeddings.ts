import { outageOf } from "../../../agents/loop/ask.js";
import type { ModelContext } from "../../../agents/loop/context.js";
import { ExplainedError } from "../../../core/errors.js";
import type { JournalEvent } from "../../../core/journal/events.js";
import { dataOf } from "../../../core/journal/events.js";
import type { Embedder, EmbeddingRequest, Embeddings, Vector } from "../../../core/ports/embedder.js";
import type { ModelFailure } from "../../../core/ports/model.js";
import type { Capped } from "../../../core/spend.js";
import { clip } from "../../../core/text.js";
import { lengthOf } from "../../../search/vectors.js";

/** A vector as the journal keeps it: 16-bit whole numbers in base64, and what to multiply them by. */
interface Packed {
  scale: number;
  base64: string;
}

const LONGEST_TEXT = 2000;
/** Tokens that a model sets around each text. */
const MARKERS = 4;

/**
 * Embeds texts once for a run. The search reads only what was journalled, a lasting failure included, so a resumed
 * one makes the same choices.
 */
export function journalledEmbedder(
  context: ModelContext,
  embedder: Embedder,
): (request: EmbeddingRequest) => Promise<Vector[] | Capped> {
  let dimensions: number | undefined;
  return async ({ path, texts }) => {
    const recorded = await context.journal.step("embeddings", path, async () => {
      const answer = await paidFor(context, embedder, { path, texts: texts.map((text) => clip(text, LONGEST_TEXT)) });
      context.signal.throwIfAborted();
      // Only a search needs this model, so its outage holds back no other repository.
      if (answer.kind === "failure" && (answer.cause === "transient" || answer.cause === "blocked"))
        throw outageOf({ ...answer, ofRepository: true });
      return answer.kind === "embeddings" ? { kind: "packed", vectors: answer.vectors.map(pack) } : answer;
    });
    if (recorded.kind === "capped") return recorded;
    if (recorded.kind === "failure") throw aidLost("embedding model");
    const vectors = recorded.vectors.map(unpack);
    dimensions ??= vectors[0]?.length;
    if (vectors.length === texts.length && vectors.every((each) => each.length === dimensions && lengthOf(each) > 0))
      return vectors;
    throw new ExplainedError("The embedding model did not give one usable vector for each text.");
  };
}

/** This is posted in the issue. The cause is about the operator's own set-up, so it stays in the journal. */
export function aidLost(aid: string): ExplainedError {
  return new ExplainedError(
    `The ${aid} could not be used. Whoever operates Fix-Me can see why with \`fix-me doctor\`.`,
  );
}

/** Answers as a recorded run's embedder did. */
export function recordedEmbedder(events: JournalEvent[]): Embedder {
  return {
    paidModel: null,
    async embed({ path }) {
      const recorded = dataOf(
        events.filter((event) => event.path === path),
        "embeddings",
      )[0];
      if (recorded?.kind === "packed")
        return { kind: "embeddings", vectors: recorded.vectors.map(unpack), usage: null };
      if (recorded?.kind === "failure") return recorded;
      return { kind: "failure", cause: "final", message: "The journal holds no such embeddings.", maybeBilled: false };
    },
  };
}

async function paidFor(
  { ledger, signal }: ModelContext,
  embedder: Embedder,
  request: EmbeddingRequest,
): Promise<Embeddings | ModelFailure | Capped> {
  if (embedder.paidModel === null) return embedder.embed(request, signal);
  const requestBytes = request.texts.reduce((total, text) => total + Buffer.byteLength(text) + MARKERS, 0);
  const call = { path: request.path, agent: "embedder", model: embedder.paidModel, requestBytes, maxOutputTokens: 0 };
  // A ledger learns what to expect from the calls that it settles, and these are unlike a conversation's.
  const reservation = await ledger.share(1).reserve(call, signal);
  if (reservation.kind === "capped") return reservation;
  const answer = await embedder.embed(request, signal);
  if (answer.kind === "embeddings") await reservation.settle(answer.usage ?? "unknown");
  else await reservation.settle(answer.maybeBilled ? "unknown" : "free");
  return answer;
}

function pack(vector: Vector): Packed {
  const scale = vector.reduce((largest, value) => Math.max(largest, Math.abs(value)), 0) / 32_767 || 0;
  const numbers = Int16Array.from(vector, (value) => Math.round(value / scale));
  return { scale, base64: Buffer.from(numbers.buffer).toString("base64") };
}

function unpack({ scale, base64 }: Packed): Vector {
  const numbers = new Int16Array(Uint8Array.from(Buffer.from(base64, "base64")).buffer);
  return Float32Array.from(numbers, (value) => value * scale);
}
