import type { JournalEvent } from "../../core/journal/events.js";

/** What reached a recorded run from outside, other than the model's replies. A replay starts with these in its journal. */
export function inputsOf(recording: JournalEvent[]): JournalEvent[] {
  return recording.filter(({ kind }) => kind === "earlier-report" || kind === "remarks" || kind === "claimants");
}
