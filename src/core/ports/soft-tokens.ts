import type { Embedder, Vector } from "./embedder.js";
import type { Model } from "./model.js";

/** A language model that can read a vector as one token of its prompt. */
export interface SoftTokens {
  /** The only encoder whose vectors it understands. They must not be normalised. */
  encoder: Embedder;
  /** Its name in requests and in the ledger. */
  model: string;
  /** That model, with the vector's token set before the text of each request's first user message. */
  primedWith(vector: Vector): Model;
}
