import type { Attempt } from "../../../core/attempt.js";
import type { Embedder } from "../../../core/ports/embedder.js";
import type { SoftTokens } from "../../../core/ports/soft-tokens.js";
import type { ChoiceRequest } from "./choice.js";

/** What a search needs beyond the model. Each is loaded on first use. */
export interface SearchAids {
  embedder: Embedder;
  /** Null when the operator has set none up. */
  softTokens: SoftTokens | null;
}

export interface CostedAttempt extends Attempt {
  /** Null when the price is unknown. */
  usd: number | null;
}

export interface FixRequest extends Omit<ChoiceRequest, "onAttempt"> {
  aids: SearchAids;
  /** Intentions that earlier runs on this issue tried in vain. */
  earlier: string[];
  /** Told at once, so that a run which is cut short can still say what it tried; and again if it is judged again. */
  onAttempt(attempt: CostedAttempt): void;
}
