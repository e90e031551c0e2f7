import { resolveConfig } from "../../src/core/config/file.js";
import { type EventData, JOURNAL_VERSION, type JournalEvent } from "../../src/core/journal/events.js";

/** An event that need not be sound. */
export function event(kind: string, path: string, data: unknown, more: Partial<JournalEvent> = {}) {
  return {
    version: JOURNAL_VERSION,
    kind,
    path,
    at: new Date().toISOString(),
    ms: 1000,
    data,
    ...more,
  } as JournalEvent;
}

export const startData = (more: Partial<EventData<"start">> = {}): EventData<"start"> => ({
  base: { branch: "main", commit: "abcdef0123456789abcdef0123456789abcdef01" },
  config: resolveConfig(),
  issue: { number: 1, title: "A bug", body: "", author: null, comments: [] },
  ...more,
});

export const endData = (more: Partial<EventData<"end">> = {}): EventData<"end"> => ({
  outcome: "not_fixed",
  cap: null,
  attempts: 1,
  chosenAttempt: 1,
  failedIntentions: [],
  spend: { usd: 0, calls: 0, inputTokens: 0, outputTokens: 0, cachedTokens: 0, ms: 0 },
  report: "",
  cost: "",
  patch: null,
  pullRequest: null,
  comments: [],
  ...more,
});

export const replyData = (more: Partial<EventData<"model">> = {}): EventData<"model"> => ({
  kind: "reply",
  message: { role: "assistant", text: "", calls: [] },
  usage: null,
  cutOff: false,
  agent: "fixer",
  model: "m",
  usd: 0,
  ...more,
});

export const REPRODUCTION = {
  patch: "",
  files: ["test/cart.test.js"],
  command: "node --test",
  timeoutSeconds: 60,
  byName: true,
  failing: ["adds prices"],
  unfinished: [],
  others: [],
  passing: [],
  output: "",
  failedChecks: [],
  leftovers: [],
};
