import { access, constants, mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ExplainedError, messageOf } from "../../core/errors.js";
import type { JournalEvent } from "../../core/journal.js";
import { formatJournal } from "../../core/journal-file.js";
import type { RunResult } from "../../jobs/publish/announce.js";

/** Called before a run, so that a wrong path is found before anything is spent. */
export async function ensureOutFolder(folder: string): Promise<void> {
  try {
    await mkdir(folder, { recursive: true });
    await access(folder, constants.W_OK);
  } catch (cause) {
    throw new ExplainedError(`--out ${folder} cannot be written to (${messageOf(cause)}). Name another folder.`, {
      cause,
    });
  }
}

export async function writeOutputs(
  folder: string,
  { outcome, report, cost, patch }: RunResult,
  events: JournalEvent[],
): Promise<void> {
  const delivered = outcome === "fixed" || outcome === "unverified";
  const files = {
    "report.md": `${report}\n`,
    "cost.md": `${cost}\n`,
    "journal.jsonl": formatJournal(events),
    "patch.diff": patch && delivered ? Buffer.from(patch, "base64") : null,
    "undelivered.diff": patch && !delivered ? Buffer.from(patch, "base64") : null,
  };
  for (const [name, content] of Object.entries(files)) {
    // An earlier run's patch must not pass for this one's.
    await (content === null ? rm(join(folder, name), { force: true }) : writeFile(join(folder, name), content));
  }
}
