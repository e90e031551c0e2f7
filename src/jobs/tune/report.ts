import { bullets, fitted, folded, paragraphs, table } from "../../core/markdown/layout.js";
import { block, code, prose } from "../../core/markdown/safe.js";
import { count, dollars, duration, some } from "../../core/text.js";
import type { TunedValues } from "../../core/tuned-values.js";
import type { ConfigurationScore, Tuning } from "../../search/tuning/result.js";
import type { Found, Paid } from "./paid.js";
import type { LastTest, RetuneResult } from "./retune.js";
import { SKIPS } from "./task.js";
import { asYamlLines } from "./values.js";
import { describeLimit, describeNoTest, describeTest, REFUSALS } from "./wording.js";

export const REPORT_TITLE = "Fix-Me's tuning report";

const day = (at: number): string => new Date(at).toISOString().slice(0, 10);
const listed = (values: TunedValues): string =>
  asYamlLines(values)
    .map((line) => code(line))
    .join(", ");

/** Issues are named in code spans, so that editing the report leaves no cross-reference on hundreds of them. */
export function renderReport(retuned: RetuneResult): string {
  const { paid, limits } = retuned;
  const opening = [
    headline(retuned),
    valuesInForce(retuned),
    "### Trials",
    ...trials(retuned),
    "### Limits from past runs",
    limits.length > 0
      ? table(
          ["Limit", "Decision"],
          limits.map((limit) => [code(limit.key), describeLimit(limit)]),
        )
      : "No past run was weighed this time.",
  ];
  return fitted(opening, [history(retuned), ...("tasks" in paid ? [leftOut(paid), taskList(paid)] : [])], []);
}

/** For a tuning that never began. Which values are in force depends on the settings, so it cannot say. */
export function renderSettingsError(
  message: string,
  earlier: Pick<RetuneResult, "at" | "lastTest" | "versions">,
): string {
  const opening = [
    `**Tuning did not start on ${day(earlier.at)},** because the settings have an error. The tuned values are as they were.`,
    block(message, 8000),
    "**Next:** mend it on the default branch (`fix-me config FILE` checks it). Tuning goes on at its next turn.",
  ];
  return fitted(opening, [earlier.lastTest && earlierTest(earlier.lastTest), history(earlier)], []);
}

function headline({ failure, dryRun, changed, at }: RetuneResult): string {
  if (failure) return `**Tuning stopped on ${day(at)}, and the settings are as they were.** ${prose(failure, 2000)}`;
  if (dryRun) return "**This was a dry run:** nothing was spent or changed.";
  return changed ? `**Fix-Me changed its settings** on ${day(at)}.` : `**No change** on ${day(at)}.`;
}

function valuesInForce({ tuned, repository }: RetuneResult): string {
  if (!tuned) return "No tuned value is in force.";
  const undo = repository.startsWith("local/") ? "DIR" : repository;
  return paragraphs(
    `In force (version ${tuned.version}): ${listed(tuned.values)}.`,
    `A key that you set in \`.github/fix-me.yml\` wins. Where Fix-Me runs, ${code(`fix-me tune ${undo} --revert`)} goes back to the previous values.`,
  );
}

function trials({ paid, lastTest, monthUsd, settings, failure }: RetuneResult): (string | false)[] {
  const testedNow = paid.kind === "tuned" && paid.tuning.kind !== "untested";
  const allowed = settings.usd_per_month;
  return [
    !(failure && paid.kind === "off" && allowed > 0) && outcomeOf(paid),
    "unpriced" in paid &&
      paid.unpriced.length > 0 &&
      `Not tried, for want of a price: ${paid.unpriced.map((name) => code(name)).join(", ")}.`,
    allowed + monthUsd > 0 && `Trials have cost ${dollars(monthUsd)} this month, of ${dollars(allowed)}.`,
    lastTest !== null && !testedNow && earlierTest(lastTest),
  ];
}

function outcomeOf(paid: Paid): string {
  switch (paid.kind) {
    case "off":
      return "None was run. Set `tuning.usd_per_month` to try other models and settings on closed issues.";
    case "unpriced":
      return `None was run, since the price of ${code(paid.model)} is unknown and the budget could not be held. The operator can set \`LLM_INPUT_PRICE\` and \`LLM_OUTPUT_PRICE\`.`;
    case "blocked":
      return `None was run. ${describeNoTest(paid.reason)}`;
    case "tuned":
      return renderTuning(paid.tuning);
    case "estimated": {
      const { estimate } = paid;
      if (estimate.kind === "blocked") return `None would be run. ${describeNoTest(estimate.reason)}`;
      return `Up to ${count(estimate.trials, "trial")} would cost about ${dollars(estimate.usd)}: a race on ${count(estimate.training.length, "older task")}, then one test on the newest ${estimate.holdout.length}.`;
    }
  }
}

function earlierTest({ at, tuning }: LastTest): string {
  return folded(`The last test, on ${day(at)}`, renderTuning(tuning));
}

function renderTuning(tuning: Tuning): string {
  const { trials, configurations, parameters, training, usd, dropped, elites } = tuning;
  const effort =
    trials > 0 &&
    `${count(trials, "trial")} cost ${dollars(usd)}. The race had ${count(configurations, "configuration")} and ${count(training.length, "older task")}, and varied ${parameters.map((name) => code(name)).join(", ")}.`;
  return paragraphs(
    decisionOf(tuning),
    tuning.kind !== "untested" && standings("On the newest tasks", [tuning.test.challenger, tuning.test.incumbent]),
    effort,
    elites.length > 0 && standings("Best in the race", elites),
    dropped.length > 0 &&
      `Dropped after faults: ${some(
        dropped.map((id) => code(id)),
        10,
      )}.`,
  );
}

function decisionOf(tuning: Tuning): string {
  if (tuning.kind === "untested") return `Nothing was adopted. ${describeNoTest(tuning.reason)}`;
  const { test } = tuning;
  const values = listed(test.challenger.configuration);
  return tuning.kind === "adopted"
    ? `**Adopted as ${test.claim}:** ${values}. ${describeTest(test)}`
    : `**Not shown to be ${test.claim}:** ${values}. ${describeTest(test)} ${REFUSALS[tuning.reason]}`;
}

function standings(heading: string, rows: ConfigurationScore[]): string {
  return table(
    [heading, ">Resolved", ">Cost a task", ">Time a task"],
    rows.map(({ configuration, tasks, resolved, usd, seconds }) => [
      listed(configuration) || "The incumbent",
      `${resolved} of ${tasks}`,
      dollars(usd / tasks),
      duration((1000 * seconds) / tasks),
    ]),
  );
}

function history({ versions }: Pick<RetuneResult, "versions">): string | false {
  const lines = versions.toReversed().map(({ version, at, because }) => `Version ${version}, ${day(at)}. ${because}`);
  return versions.length > 0 && paragraphs("### Versions", bullets(lines, 10));
}

function leftOut({ skipped }: Found): string | false {
  const rows = Object.entries(SKIPS).flatMap(([reason, words]) => {
    const ids = skipped.filter((skip) => skip.reason === reason).map(({ id }) => code(id));
    return ids.length > 0 ? [[words, some(ids, 8)]] : [];
  });
  const broken = skipped.find(({ detail }) => detail);
  return (
    rows.length > 0 &&
    paragraphs(
      table(["Left out", "Issues"], rows),
      broken && `Why ${code(broken.id)} does not run:\n\n${block(broken.detail ?? "", 800)}`,
    )
  );
}

function taskList({ tasks }: Found): string | false {
  const rows = tasks.map(({ id, title, failToPass }) => [code(id), code(title, 80), `${failToPass}`]);
  return (
    rows.length > 0 &&
    folded(`${count(rows.length, "task")}, oldest first`, table(["Task", "Title", ">Tests to make pass"], rows))
  );
}
