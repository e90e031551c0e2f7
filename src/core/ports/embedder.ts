import type { ModelFailure, Usage } from "./model.js";

export type Vector = Float32Array;

export interface EmbeddingRequest {
  /** The call's place in the journal, by which a recording finds its vectors. */
  path: string;
  texts: string[];
}

export interface Embeddings {
  kind: "embeddings";
  /** One for each text, in order, at the length that the model gave it. */
  vectors: Vector[];
  /** Null when the provider reported none. */
  usage: Usage | null;
}

export interface Embedder {
  /** The model to charge the ledger for; null when it runs on this machine, for nothing. */
  paidModel: string | null;
  /** One request, never retried. An abort resolves to a failure, so that the call can still be settled. */
  embed(request: EmbeddingRequest, signal: AbortSignal): Promise<Embeddings | ModelFailure>;
}
