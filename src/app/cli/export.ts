import { ExplainedError } from "../../core/errors.js";
import { resultIn } from "../../jobs/publish/announce.js";
import { openStore } from "../wiring.js";
import { ensureOutFolder, writeOutputs } from "./outputs.js";

export async function exportCommand(run: string, { out }: { out: string }): Promise<void> {
  const store = await openStore(process.env);
  const events = await store.events(run).finally(() => store.close());
  const result = resultIn(events);
  if (!result)
    throw new ExplainedError(
      `No finished run has the id ${run}. Check the id, and that FIX_ME_DATA or DATABASE_URL is the service's.`,
    );
  await ensureOutFolder(out);
  await writeOutputs(out, result, events);
}
