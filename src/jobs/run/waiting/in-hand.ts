import type { EventData } from "../../../core/journal/events.js";
import type { Journal } from "../../../core/journal/journal.js";
import type { FixState } from "../state.js";

const PATH = "in-hand";

/** A patch that is ready to publish, with all that its pull request will say. */
type InHand = EventData<"in-hand">;

/** From here on the run needs only GitHub: however long delivery has to wait, no model or sandbox is used again. */
export function keepInHand(journal: Journal, state: FixState, conclusion: InHand["conclusion"]): Promise<InHand> {
  // The run's id is left out, because an evaluation resumes a journal under a new one.
  const { run, isCeiling, stages, ...learned } = state;
  return journal.record("in-hand", PATH, { state: learned, conclusion });
}

export function inHand(journal: Journal): InHand | undefined {
  return journal.find("in-hand", PATH);
}
