import type { JournalEvent } from "./events.js";
import { readEvent } from "./read.js";

export function formatJournal(events: JournalEvent[]): string {
  return events.map((event) => `${JSON.stringify(event)}\n`).join("");
}

export function parseJournal(name: string, text: string): JournalEvent[] {
  return text.split("\n").flatMap((line, index) => (line.trim() ? readEvent(line, `${name}, line ${index + 1}`) : []));
}
