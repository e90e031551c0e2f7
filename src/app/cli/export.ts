import { ExplainedError } from "../../core/errors.js";
import type { Records } from "../../core/ports/records.js";
import { secretsOf } from "../secrets.js";
import { isUnfinished, money } from "../web/figures.js";
import { openingOf } from "../web/opening.js";
import { outlineOf } from "../web/outline.js";
import { openStore } from "../wiring.js";
import { ensureOutFolder, writeOutputs } from "./outputs.js";

export async function exportCommand(id: string, { out }: { out: string }): Promise<void> {
  const store = await openStore(process.env);
  await exportRun(store.records, id, out).finally(() => store.close());
}

async function exportRun(records: Records, id: string, out: string): Promise<void> {
  const stored = await records.run(id);
  if (!stored)
    throw new ExplainedError(
      `No run has the id ${id}. Check the id, and that FIX_ME_DATA or DATABASE_URL is the service's.`,
    );
  const run = secretsOf(process.env).hideIn(stored);
  const placed = await records.events(id, { after: 0, limit: Number.MAX_SAFE_INTEGER });
  const outline = outlineOf(placed);
  const result = outline.end ?? {
    report: openingOf(run, outline),
    cost: `### Cost: ${money(run.tally)}`,
    patch: outline.verdicts.findLast(({ result }) => result !== "failed")?.patch ?? null,
  };
  await ensureOutFolder(out);
  await writeOutputs(
    out,
    result,
    placed.map(({ event }) => event),
    run,
  );
  if (isUnfinished(run.status))
    console.error(`This run has not ended (${run.status}). The files show how far it has got.`);
}
