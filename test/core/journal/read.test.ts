import { expect, test } from "vitest";
import { formatJournal, parseJournal } from "../../../src/core/journal/file.js";
import { Journal } from "../../../src/core/journal/journal.js";
import { readEventLeniently } from "../../../src/core/journal/read.js";
import { endData, event, REPRODUCTION, replyData } from "../../support/events.js";

const read = (...events: object[]) => parseJournal("j.jsonl", events.map((each) => JSON.stringify(each)).join("\r\n"));

test("fields that no schema names come back as they were stored", () => {
  const message = { role: "assistant", text: "", calls: [], native: { signature: "abc" } };
  const stored = { ...event("model", "fixer/1", { ...replyData(), message, novel: [1] }), extra: true };
  expect(parseJournal("j", formatJournal([stored]))).toEqual([stored]);
});

test.each([
  [
    event("model", "fixer/1", { ...replyData(), usd: "free" }),
    /line 2: the event `fixer\/1` is damaged \(`data.usd`: .*expected number/,
  ],
  [event("end", "end", { ...endData(), spend: undefined }), /`end` is damaged \(`data.spend`/],
  [event("constructor", "x", {}), /its kind, `constructor`, is unknown/],
  [event("choice", "nowhere", {}, { version: 1 }), /its kind, `choice`, is unknown/],
  [event("verdict", "v", { leftOut: 7 }, { version: 1 }), /`v` is damaged/],
  [event("held", "held", true, { version: 3 }), /a newer Fix-Me wrote this/],
  [{ hello: "world" }, /this is not a journal event/],
])("a damaged event is named, with its line: %#", (damaged, words) => {
  expect(() => read(event("held", "sound", true), damaged)).toThrow(words);
  expect(readEventLeniently(JSON.stringify(damaged), "j, line 2")).toMatchObject({
    kind: "unread",
    data: { why: expect.stringMatching(words) },
  });
});

const REFUSED = { kind: "refused", reason: "It passes.", output: "" };
const REPRODUCED = { kind: "reproduced", reproduction: REPRODUCTION, blemish: null };
const KEPT = { key: "k", report: { title: "", summary: "", rootCause: null, locations: [] }, reproduction: null };
const TOTALS = { runUsd: 0, runTokens: 0, dayUsd: 0, monthUsd: 0 };

test.each([
  ["prompt", "attempt/1/fixer/2/remarks", { ids: [1], text: "Hurry." }, "remarks"],
  ["choice", "asks", { instructions: [], threads: [], failures: [] }, "asks"],
  ["choice", "push/1", { kind: "moved", head: null }, "push"],
  ["choice", "report/earlier", KEPT, "earlier-report"],
  ["choice", "report/revised", { ...KEPT, disputed: "Why." }, "report"],
  ["choice", "dispute/claim", { path: "attempt/1/fixer/2/1", evidence: "" }, "dispute"],
  ["choice", "reporter/suspects", { files: [], elements: [] }, "suspects"],
  ["choice", "reporter/location-sets", [[{ path: "a", first: 1, last: 2 }]], "location-sets"],
  ["choice", "select/reviewer/1/lost", { kind: "lost", reason: "" }, "lost-role"],
  ["choice", "reporter/9/condensed/1", { likelyTokens: 9 }, "condensed"],
  ["choice", "search/3/round", { first: 3, intentions: ["a"] }, "round"],
  ["choice", "search/2/budget", { totals: TOTALS, usd: null, tokens: 1 }, "outlook"],
  ["choice", "search/2/key", null, "patch-key"],
  ["choice", "search/1/anchors/embeddings", { kind: "packed", vectors: [{ scale: 1, base64: "" }] }, "embeddings"],
  ["choice", "search/1/pool", { answer: ["a"] }, "intentions"],
  ["choice", "search/1/1/sentence", { failure: "Down." }, "sentence"],
  ["measure", "browser", { kind: "found", program: "chromium" }, "browser"],
  ["measure", "reporter/1/1/browser/1/1/page", { kind: "unread", reason: "" }, "web-page"],
  ["measure", "dispute/reporter/1/1/reproduce", REFUSED, "reproduction"],
  ["measure", "report/earlier/reproduce", REPRODUCED, "reproduction"],
  ["measure", "reporter/tests/1/1/1/reproduce", { kind: "ran", key: "k", result: REPRODUCED }, "sampled-test"],
  ["measure", "follow-up/1/1/reproduce", REFUSED, "revised-test"],
  ["measure", "push/1/reproduce", REPRODUCTION, "revised-test"],
  ["measure", "follow-up/1/1/unchanged", true, "unchanged-test"],
  ["patch", "attempt/1/patches/1/1/1/patch", { kind: "captured", patch: "", leftOut: ["big.bin"] }, "capture"],
  ["patch", "follow-up/1/1/patch", { kind: "refused", reason: "", keep: [] }, "capture"],
  ["fault", "reporter/1/fault/7", { kind: "failure", cause: "transient", message: "", maybeBilled: true }, "fault"],
])("format 1's %s at %s is read", (old, path, data, kind) => {
  expect(read(event(old, path, data, { version: 1 }))).toMatchObject([{ version: 2, kind, path }]);
});

test("a step is done once, says which attempt it is of, and is never taken for another kind", async () => {
  const stored: object[] = [];
  const journal = new Journal([], async (each) => void stored.push(each));
  await journal
    .forAttempt(2)
    .within("carry/")
    .step("held", "a", async () => false);
  expect(await journal.step("held", "carry/a", async () => true)).toBe(false);
  await journal.forAttempt(2).record("patch-key", "b", null);
  expect(stored).toMatchObject([
    { path: "carry/a", attempt: 2 },
    { path: "b", attempt: 2 },
  ]);
  expect(() => journal.find("verdict", "b")).toThrow("holds `patch-key` at `b` in place of `verdict`");
  await expect(journal.record("condensed", "c", { likelyTokens: Number.NaN })).rejects.toThrow("`c` is damaged");
});
