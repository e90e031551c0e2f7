import type { ConfigError } from "../../core/config/file.js";
import type { Archive } from "../../core/ports/archive.js";
import type { HeldTuning, TuningStore } from "../../core/ports/tuning-store.js";
import { REPORT_TITLE, renderReport, renderSettingsError } from "./report.js";
import { LAST_TEST, type LastTest, type RetuneResult } from "./retune.js";

/** The key under which the report issue's number is stored. */
const REPORT = "report";

/** Brings the one report issue up to date, and gives its number. It is opened only when there is something to say. */
export async function publishReport(held: HeldTuning, archive: Archive, retuned: RetuneResult): Promise<number | null> {
  const known = await held.recall<number>(REPORT);
  const mayOpen = retuned.changed || retuned.settings.usd_per_month > 0;
  if (known === null && !mayOpen && retuned.versions.length === 0) return null;
  const number = await archive.ensureReport({ title: REPORT_TITLE, body: renderReport(retuned), known, mayOpen });
  await held.keep(REPORT, number);
  return number;
}

/** Writes the settings' error into the report issue, if there is one. It opens none, since tuning may be unwanted. */
export async function publishSettingsError(
  store: TuningStore,
  held: HeldTuning,
  archive: Archive,
  { message }: ConfigError,
): Promise<void> {
  const known = await held.recall<number>(REPORT);
  if (known === null) return;
  const body = renderSettingsError(message, {
    at: Date.now(),
    lastTest: await held.recall<LastTest>(LAST_TEST),
    versions: await store.versions(held.repository),
  });
  await archive.ensureReport({ title: REPORT_TITLE, body, known, mayOpen: false });
}
