import type { Config } from "../../core/config/schema.js";
import { paragraphs, table } from "../../core/markdown/layout.js";
import { code } from "../../core/markdown/safe.js";
import { dollars } from "../../core/text.js";

const COMMANDS = [
  ["`/fix-me [instructions]`", "Starts a run on this issue, or changes its pull request as you say."],
  ["`/fix-me retry`", "Tries again, and brings an open pull request up to date with its base."],
  ["`/fix-me stop`", "Ends the runs that wait or are under way here."],
  ["`/fix-me cost`", "Shows what was spent, and what came of it."],
  ["`/fix-me check`", "Tries the set-up and the tests, with no model and at no cost."],
  ["`/fix-me ci`", "Releases its held pull request, as marking that ready does."],
  ["`/fix-me help`", "Shows this."],
];

/** Without settings, when they have an error. */
export function renderHelp(config: Config | null): string {
  return paragraphs(
    "**Fix-Me takes these commands** from people who may write to this repository.",
    table(["Comment", "What it does"], COMMANDS),
    "The first two take `--budget USD` and `--base BRANCH`. A plain comment reaches a run that is under way.",
    config &&
      `The ${code(config.label)} label starts a run too. A run may cost ${dollars(config.budget.usd_per_issue)}, and a day ${dollars(config.budget.usd_per_day)}.`,
  );
}
