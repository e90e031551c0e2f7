import type { Config } from "../../core/config/schema.js";
import { ExplainedError, rethrowOutage } from "../../core/errors.js";
import { Journal } from "../../core/journal.js";
import { paragraphs } from "../../core/markdown/layout.js";
import { block, prose } from "../../core/markdown/safe.js";
import type { Forge } from "../../core/ports/forge.js";
import { Interrupted } from "../../core/run.js";
import { prepareEnvironment } from "../../environment/prepare.js";
import { surveyProjects } from "../../judge/survey.js";
import type { Services } from "../run/services.js";
import type { Lease } from "../worker/lease.js";
import { FREE, renderCheck } from "./report.js";

/** `/fix-me check`: all that a run does before it needs a model. Gives the reply. */
export async function check(services: Services, lease: Lease, forge: Forge, config: Config): Promise<string> {
  const { signal } = lease;
  const name = lease.run.trigger.repository;
  lease.limitMinutes(config.budget.minutes);
  try {
    const checkout = await forge.checkout(config.base_branch, signal);
    const { sandboxes, operator } = services;
    const settings = config.environment;
    const environment = await prepareEnvironment({ name, checkout, settings, sandboxes, operator, signal });
    const testbed = {
      time: services.testTime(config.budget.minutes, () => lease.workedMs),
      // What it measures is cached for the runs to come, and is no run's record.
      journal: new Journal([], async () => {}),
      signal,
      repository: checkout.repository,
      base: checkout.commit,
      environment,
      cache: services.cacheFor(name),
      syntax: services.syntax,
    };
    return renderCheck({ checkout, settings, projects: await surveyProjects(testbed), notes: environment.notes });
  } catch (error) {
    return paragraphs(...whyStopped(signal.aborted ? signal.reason : error), FREE);
  }
}

function whyStopped(error: unknown): (string | undefined)[] {
  rethrowOutage(error);
  if (error instanceof ExplainedError)
    return [
      "**Fix-Me's check failed.**",
      prose(error.message, 3000),
      error.output?.trim() && block(error.output, 4000),
    ];
  if (!(error instanceof Interrupted) || error.interruption.kind === "handed-over") throw error;
  return error.interruption.kind === "cancelled"
    ? [`**Fix-Me's check was cancelled,** because ${error.interruption.reason}.`]
    : ["**Fix-Me's check ran out of time,** and so would a run. Raise `budget.minutes` in `.github/fix-me.yml`."];
}
