import { randomUUID } from "node:crypto";
import { access, constants, mkdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ExplainedError, messageOf } from "../../core/errors.js";
import type { JournalEvent } from "../../core/journal.js";
import { formatJournal } from "../../core/journal-file.js";
import type { RunResult } from "../../jobs/publish/announce.js";
import { runFile } from "../web/run-page.js";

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

/** Whenever the process dies, the file is either the old one or the new. */
export async function replaceFile(path: string, content: string | Uint8Array): Promise<void> {
  const draft = `${path}.${randomUUID()}`;
  try {
    await writeFile(draft, content);
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}

export async function writeOutputs(folder: string, result: RunResult, events: JournalEvent[]): Promise<void> {
  const { outcome, report, cost, patch } = result;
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
    await (content === null ? rm(join(folder, name), { force: true }) : replaceFile(join(folder, name), content));
  }
  // Last, so that a fault in drawing the page loses nothing that was paid for.
  await replaceFile(join(folder, "run.html"), runFile(result, events));
}
