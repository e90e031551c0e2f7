import { z } from "zod";
import { mentionedTestFile, pathInCheckout, type WorkTreePaths } from "./checkout.js";
import type { Findings, FoundCase } from "./findings.js";
import { jsonLines } from "./json-lines.js";

const file = z.string().nullish();
const name = z.array(z.string());
const record = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("runner"),
    runner: z.string(),
    /** It announces a group just as it does a test. */
    announcesGroups: z.boolean().optional(),
  }),
  z.object({
    kind: z.literal("case"),
    file,
    name,
    status: z.enum(["passed", "failed", "skipped", "unfinished"]),
    message: z.string().optional(),
    /** Stands only until the same test is reported again, or its file is settled. */
    interim: z.boolean().optional(),
  }),
  z.object({ kind: z.literal("error"), file, name, message: z.string() }),
  z.object({ kind: z.literal("settled"), file }),
  z.object({ kind: z.literal("end") }),
]);

/** Reads what a probe inside a runner's process wrote. Null when it did not get as far as naming its runner. */
export function readProbeReport(text: string, checkout: WorkTreePaths): Findings | null {
  const [first, ...records] = jsonLines(text, record);
  if (first?.kind !== "runner") return null;
  const findings: Findings = {
    runner: first.runner,
    cases: [],
    errors: [],
    cutShort: !records.some(({ kind }) => kind === "end"),
  };
  const interim = new Map<string, Map<string, FoundCase>>();

  for (const entry of records) {
    if (entry.kind === "runner" || entry.kind === "end") continue;
    const file = entry.file ? pathInCheckout(checkout, entry.file) : null;
    const unit = file ?? entry.file ?? first.runner;
    if (entry.kind === "settled") {
      interim.delete(unit);
    } else if (entry.kind === "error") {
      const { name, message } = entry;
      findings.errors.push({ unit, name, message, file: file ?? mentionedTestFile(message, checkout) });
    } else {
      const test = { unit, file, name: entry.name, status: entry.status, message: entry.message };
      const pending = interim.get(unit) ?? new Map<string, FoundCase>();
      interim.set(unit, pending);
      if (entry.interim) pending.set(keyOf(test.name), test);
      else {
        pending.delete(keyOf(test.name));
        findings.cases.push(test);
      }
    }
  }
  const left = [...interim.values()].flatMap((pending) => [...pending.values()]);
  const groups = new Set([...findings.cases, ...left].flatMap(groupsOf));
  const isGroup = (test: FoundCase): boolean => groups.has(keyOf([test.unit, ...test.name]));
  findings.cases = findings.cases.concat(left.filter((test) => !first.announcesGroups || !isGroup(test)));
  if (first.announcesGroups) {
    for (const test of findings.cases) {
      test.isGroup = isGroup(test) && (test.status !== "failed" || /^\d+ subtests? failed/.test(test.message ?? ""));
    }
  }
  return findings;
}

function keyOf(name: string[]): string {
  return name.join("\0");
}

function groupsOf({ unit, name }: FoundCase): string[] {
  return name.map((_, length) => keyOf([unit, ...name.slice(0, length)]));
}
