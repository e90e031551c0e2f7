import { createHash } from "node:crypto";
import type { LoadError } from "../../core/test-run.js";

export const TAMPERED: LoadError = {
  file: null,
  message:
    "Something that ran with the tests changed or cut off the files in which Fix-Me records their results, so the results prove nothing.",
};

const SUM_LENGTH = 16;

/**
 * A probe starts each line with a checksum of the report's name and of all that it has written so far, which it keeps
 * in memory. This gives the lines without them, or null when one was changed, added or taken out from among the rest.
 */
export function verifiedRecords(name: string, text: string): string | null {
  const records: string[] = [];
  let sum = name;
  // A runner that was killed may leave half a line.
  for (const line of text.split("\n").slice(0, -1)) {
    const record = line.slice(SUM_LENGTH);
    sum = createHash("sha256").update(`${sum}${record}`).digest("hex").slice(0, SUM_LENGTH);
    if (!line.startsWith(sum)) return null;
    records.push(record);
  }
  return records.join("\n");
}
