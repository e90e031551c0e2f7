import type { JournalEvent } from "../../core/journal.js";
import { REUSED } from "../fix/reuse-report.js";

/** What reached a recorded run from outside, other than the model's replies. A replay starts with these in its journal. */
export function inputsOf(recording: JournalEvent[]): JournalEvent[] {
  return recording.filter(({ path }) => path === REUSED || path.endsWith("/remarks"));
}
