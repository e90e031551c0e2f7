import { access, constants, mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { hostOf } from "../../adapters/github/host.js";
import { replaceFile } from "../../adapters/store/replace-file.js";
import { ExplainedError, messageOf } from "../../core/errors.js";
import type { JournalEvent } from "../../core/journal/events.js";
import { formatJournal } from "../../core/journal/file.js";
import type { RunResult } from "../../core/journal/result.js";
import { isOnGitHub } from "../web/links.js";
import type { ShownRun } from "../web/opening.js";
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

/** `run` is what is known of the run beyond its journal, for its page to name. */
export async function writeOutputs(
  folder: string,
  result: Pick<RunResult, "report" | "cost" | "patch"> & Partial<Pick<RunResult, "outcome">>,
  events: JournalEvent[],
  run: Partial<ShownRun> | null = null,
): Promise<void> {
  const { outcome, report, cost, patch } = result;
  const delivered = outcome === "fixed" || outcome === "unverified" || outcome === "reproduced";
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
  const github = run && isOnGitHub(run) ? hostOf(process.env).web : null;
  await replaceFile(join(folder, "run.html"), runFile(events, { ...run }, github));
}
