import type { Records } from "../../core/ports/records.js";
import { asYamlLines } from "../../jobs/tune/values.js";
import { badge, figure, moment, money, phrases } from "./figures.js";
import { placeOf, titleOf } from "./run-page.js";
import type { Page } from "./templates.js";

const RUNS_A_PAGE = 50;
const VERSIONS_SHOWN = 20;

export async function runsPage(records: Records, after: string | null): Promise<Page> {
  const found = await records.runs({ after, limit: RUNS_A_PAGE + 1 });
  const shown = found.slice(0, RUNS_A_PAGE);
  const { outcomes, running, waiting } = await records.activity();
  const view = {
    running: figure(running),
    waiting: figure(waiting.work.count),
    fixed: figure(outcomes.fixed ?? 0),
    ended: figure(Object.values(outcomes).reduce((total, amount) => total + amount, 0)),
    runs: shown.map(({ id, kind, trigger, status, createdAt, tally }) => ({
      id,
      title: titleOf(trigger, kind),
      place: placeOf(trigger),
      badge: badge(status),
      created: moment(createdAt),
      cost: money(tally),
    })),
    isLater: after !== null,
    older: found.length > shown.length && shown.at(-1)?.id,
  };
  return { template: "runs", title: "Runs", view };
}

export async function tuningPage(records: Records): Promise<Page> {
  const repositories = (await records.tunings(VERSIONS_SHOWN)).map(({ repository, versions }) => ({
    repository,
    versions: versions.map(({ version, at, trialled, limits, because }) => ({
      version,
      made: moment(at),
      values: asYamlLines({ ...trialled, ...limits }),
      because: phrases(because),
    })),
  }));
  return { template: "tuning", title: "Tuning", view: { repositories } };
}
