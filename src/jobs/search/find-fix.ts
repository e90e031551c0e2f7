import type { RunContext } from "../../agents/context.js";
import type { Assignment, Pipeline } from "../../agents/pipeline.js";
import type { Attempt } from "../../core/attempt.js";
import type { Embedder } from "../../core/ports/embedder.js";
import type { SoftTokens } from "../../core/ports/soft-tokens.js";
import type { Cap } from "../../core/run.js";

/** What a search needs beyond the model. Each is loaded on first use. */
export interface SearchAids {
  embedder: Embedder;
  /** Null when the operator has set none up. */
  softTokens: SoftTokens | null;
}

export interface FixRequest {
  pipeline: Pipeline;
  assignment: Assignment;
  aids: SearchAids;
  /** Intentions that earlier runs on this issue tried in vain. */
  earlier: string[];
  /** Told at once, so that a run which is cut short can still say what it tried. */
  onAttempt(attempt: Attempt): void;
  /** Something that the maintainer should know, as Markdown. */
  onNote(note: string): void;
}

export interface FoundFix {
  best: Attempt;
  /** The limit that ended the search before it had run its course. */
  cap: Cap | null;
}

export async function findFix(context: RunContext, { pipeline, assignment, onAttempt }: FixRequest): Promise<FoundFix> {
  const best = await pipeline.attempt(context, assignment, { number: 1, intention: null, history: "" });
  onAttempt(best);
  return { best, cap: best.stopped?.kind === "capped" ? best.stopped.cap : null };
}
