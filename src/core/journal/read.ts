import { configSchema } from "../config/schema.js";
import { ExplainedError, messageOf } from "../errors.js";
import { parseJson } from "../json.js";
import {
  EVENTS,
  envelope,
  isEventKind,
  JOURNAL_VERSION,
  type JournalEvent,
  type StoredEvent,
  storedEvent,
} from "./events.js";
import { fromFormat1 } from "./format-1.js";

const versioned = envelope.pick({ version: true });

function isStored(json: unknown): json is StoredEvent {
  return storedEvent.safeParse(json).success;
}

/** Null for a sound event. */
function damageIn({ kind, data }: StoredEvent): string | null {
  if (!isEventKind(kind)) return `its kind, \`${kind}\`, is unknown`;
  const [issue] = EVENTS[kind].safeParse(data).error?.issues ?? [];
  return issue ? `\`${["data", ...issue.path].join(".")}\`: ${issue.message.toLowerCase()}` : null;
}

function isSound(event: StoredEvent): event is JournalEvent {
  return damageIn(event) === null;
}

export function checkedEvent(event: StoredEvent): JournalEvent {
  if (isSound(event)) return event;
  throw new ExplainedError(`The journal's event \`${event.path}\` is damaged (${damageIn(event)}).`);
}

/** A stored event of any format so far, checked, in today's format. The error for one that is not begins with `where`. */
export function readEvent(line: string, where: string): JournalEvent {
  const refuse = (why: string): ExplainedError => new ExplainedError(`${where}: ${why}`);
  const json = parseJson(line);
  const version = versioned.safeParse(json).data?.version ?? JOURNAL_VERSION;
  if (version > JOURNAL_VERSION) throw refuse(`a newer Fix-Me wrote this (format ${version}). Upgrade to read it.`);
  if (!isStored(json)) throw refuse("this is not a journal event. Pass a journal.jsonl as `fix --out` wrote it.");

  const event = version < JOURNAL_VERSION ? fromFormat1(json) : json;
  if (!isSound(event))
    throw refuse(
      `the event \`${event.path}\` is damaged (${damageIn(event)}). Restore it from a copy, or start a new run.`,
    );
  if (event.kind !== "start") return event;
  // A run may have begun before an upgrade that added settings.
  const { config } = event.data;
  return { ...event, data: { ...event.data, config: configSchema.safeParse(config).data ?? config } };
}

/** For readers that can do without one event. A damaged one comes back as `unread`. */
export function readEventLeniently(line: string, where: string): JournalEvent {
  try {
    return readEvent(line, where);
  } catch (error) {
    const stored = parseJson(line) ?? line;
    const { path, at, ms } = envelope.safeParse(stored).data ?? { path: "", at: "", ms: 0 };
    return { version: JOURNAL_VERSION, path, at, ms, kind: "unread", data: { why: messageOf(error), stored } };
  }
}
