import type { TestRun } from "../../core/test-run.js";
import { textOf } from "../../core/text.js";
import type { WorkTreePaths } from "./checkout.js";
import { combine } from "./findings.js";
import { readReports } from "./reports.js";
import { TAMPERED, verifiedRecords } from "./tampering.js";

/** All that a test command left behind. */
export interface Gathered extends Pick<TestRun, "exitCode" | "output"> {
  /** What probes/gather.sh printed. */
  bundle: Uint8Array | null;
  /** The probes' checksum when they were installed. */
  seal: string;
  root: string;
  aliases: WorkTreePaths["aliases"];
}

export type Results = Omit<TestRun, "exitCode" | "output" | "ms">;

/** The judge holds and compares several runs' cases at once. */
export const MOST_CASES = 100_000;
/** How the formats that are slowest to parse begin a case. */
const CASE_START = /<testcase\b|^ *(?:not )?ok \d/gm;

/** Undefined when there are too many cases. */
export function readGathered({ bundle, seal, root, aliases, output, exitCode }: Gathered): Results | undefined {
  const left = entriesOf(bundle);
  if (hasTooManyCases([output]) || hasTooManyCases([...left.values()])) return undefined;
  const checkout: WorkTreePaths = {
    roots: [left.get("root")?.trimEnd() ?? root, root],
    aliases,
    sources: left.get("sources")?.match(/(?<=^\.\/).+/gm) ?? [],
  };
  const areReportsIntact = verifyReports(left, exitCode === null);
  const isIntact = areReportsIntact && left.get("seal")?.trim() === seal;
  const found = combine(readReports(left, output, checkout), checkout);
  if (found.cases.length > MOST_CASES) return undefined;
  return {
    ...found,
    loadErrors: isIntact ? found.loadErrors : [TAMPERED, ...found.loadErrors],
    finished: found.finished && isIntact && exitCode !== null,
  };
}

function entriesOf(bundle: Uint8Array | null): Map<string, string> {
  const fields = textOf(bundle).split("\0");
  const entries = new Map<string, string>();
  for (let index = 0; index + 1 < fields.length; index += 2) entries.set(fields[index] ?? "", fields[index + 1] ?? "");
  return entries;
}

function hasTooManyCases(texts: string[]): boolean {
  let cases = 0;
  for (const text of texts) for (const _ of text.matchAll(CASE_START)) if (++cases > MOST_CASES) return true;
  return false;
}

/** Checks each report against its checksums, and leaves the probes' records without theirs. */
function verifyReports(left: Map<string, string>, wasKilled: boolean): boolean {
  let isIntact = true;
  for (const [name, text] of left) {
    // The launcher writes its checksum last.
    if (name.startsWith("altered:") && !wasKilled) isIntact = false;
    if (!name.startsWith("report:probe.")) continue;
    const records = verifiedRecords(name.slice("report:".length), text);
    if (records === null) isIntact = false;
    left.set(name, records ?? "");
  }
  return isIntact;
}
