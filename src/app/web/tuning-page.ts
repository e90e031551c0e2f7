import type { Records } from "../../core/ports/records.js";
import { asYamlLines } from "../../jobs/tune/values.js";
import { moment } from "./figures.js";
import { ownMarkdown } from "./markdown.js";
import type { Page } from "./templates.js";

const VERSIONS_SHOWN = 20;

export async function tuningPage(records: Records): Promise<Page> {
  const repositories = (await records.tunings(VERSIONS_SHOWN)).map(({ repository, versions }) => ({
    repository,
    versions: versions.map(({ version, at, trialled, limits, because }) => ({
      version,
      made: moment(at),
      values: asYamlLines({ ...trialled, ...limits }),
      because: ownMarkdown(because),
    })),
  }));
  return { template: "tuning", title: "Tuning", view: { repositories } };
}
