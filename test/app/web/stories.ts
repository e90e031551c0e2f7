import type { EventData } from "../../../src/core/journal/events.js";
import type { ClaimedRun } from "../../../src/core/ports/store.js";
import { measured } from "../../judge/measured.js";
import { endData, event, startData } from "../../support/events.js";

/** A diff of one hunk for each file, which begins at its first line. */
export function patchOf(files: Record<string, string[]>) {
  const sections = Object.entries(files).map(([path, lines]) => {
    const [a, b] = ["a", "b"].map((side) => JSON.stringify(`${side}/${path}`).replaceAll("é", "\\303\\251"));
    const [before, after] = ["+", "-"].map((other) => lines.filter((line) => !line.startsWith(other)).length);
    return [`diff --git ${a} ${b}`, `--- ${a}`, `+++ ${b}`, `@@ -1,${before} +1,${after} @@`, ...lines, ""].join("\n");
  });
  return Buffer.from(sections.join("")).toString("base64");
}

export const CART_PATCH = patchOf({
  "src/café.js": [
    " export function total(prices) {",
    "-  return prices.reduce((sum, price) => sum + price);",
    "+  if (!Array.isArray(prices)) {",
    '+    console.warn("no prices");',
    "+    return 0;",
    "+  }",
    "+  return prices.length < 1 ? 0 : prices.reduce((sum, price) => sum + price);",
    " }",
  ],
});

export const verdictData = (more: Partial<EventData<"verdict">> = {}): EventData<"verdict"> => ({
  result: "fixed",
  findings: [],
  patch: CART_PATCH,
  tree: "1".repeat(40),
  changes: [],
  leftOut: [],
  measurements: measured(),
  ...more,
});

/** Takes a run from its start to that ending, through one verdict if it is given one. */
export async function ended(run: ClaimedRun, end: Partial<EventData<"end">>, verdict?: EventData<"verdict">) {
  const { issue: number, title = "" } = { title: undefined, ...run.trigger };
  await run.append(
    event("start", "start", startData({ issue: { number, title, body: "", author: null, comments: [] } })),
  );
  if (verdict) await run.append(event("verdict", "attempt/1/verdict", verdict, { attempt: 1 }));
  await run.append(event("end", "end", endData(end)));
  await run.finish(endData(end).outcome);
  return run.id;
}
