import { z } from "zod";
import { ExplainedError } from "./errors.js";
import { EVENT_KINDS, JOURNAL_VERSION, type JournalEvent } from "./journal.js";
import { upgraded } from "./journal-upgrade.js";
import { parseJson } from "./json.js";

const eventSchema = z.object({
  version: z.int(),
  path: z.string(),
  kind: z.enum(EVENT_KINDS),
  at: z.string(),
  ms: z.number(),
  data: z.unknown(),
});

export function formatJournal(events: JournalEvent[]): string {
  return events.map((event) => `${JSON.stringify(event)}\n`).join("");
}

export function parseJournal(name: string, text: string): JournalEvent[] {
  return text.split("\n").flatMap((line, index) => {
    if (!line.trim()) return [];
    const refuse = (why: string): ExplainedError => new ExplainedError(`${name}, line ${index + 1}: ${why}`);
    const json = parseJson(line);
    const version = eventSchema.pick({ version: true }).safeParse(json).data?.version ?? JOURNAL_VERSION;
    if (version > JOURNAL_VERSION) throw refuse(`a newer Fix-Me wrote this (format ${version}). Upgrade to read it.`);
    const event = eventSchema.safeParse(json);
    if (!event.success) throw refuse("this is not a journal event. Pass a journal.jsonl as `fix --out` wrote it.");
    return upgraded(event.data);
  });
}
