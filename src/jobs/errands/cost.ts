import type { Budget } from "../../core/config/schema.js";
import { bullets, paragraphs, table } from "../../core/markdown/layout.js";
import type { Accounts } from "../../core/ports/store.js";
import { count, dollars } from "../../core/text.js";
import { settingsFor } from "../worker/admit.js";
import { reconcile } from "../worker/pull-records.js";
import { errand } from "./errand.js";

export const costKind = errand(
  { verb: "cost", help: "Shows what was spent, and what came of it.", guesses: ["budget", "spend", "usage"] },
  async (deps, { forge, trigger, issue }) => {
    const settings = await settingsFor(deps, forge, trigger);
    if (settings.kind === "refused") return settings.body;
    await reconcile(deps.store, forge, trigger.repository);
    const accounts = await deps.store.accounts(trigger.repository, issue ?? trigger.issue);
    return renderAccounts(accounts, settings.config.budget, issue);
  },
);

/** `issue` is null where the command was given on a pull request that is for none. */
function renderAccounts(accounts: Accounts, budget: Budget, issue: number | null): string {
  const { dayUsd, monthUsd, issueUsd, totalUsd, reservedUsd, unpricedCalls } = accounts;
  const { open, merged, closed } = accounts.pullRequests;
  const ended = merged + closed;
  const rows = [
    ...(issue === null ? [] : [[`Issue #${issue}`, dollars(issueUsd), `${dollars(budget.usd_per_issue)} a run`]]),
    ["Today (UTC)", dollars(dayUsd), dollars(budget.usd_per_day)],
    ["This month", dollars(monthUsd), dollars(budget.usd_per_month)],
    ["All time", dollars(totalUsd), ""],
  ];
  const findings = [
    `Pull requests: ${merged} merged, ${closed} closed without a merge, ${open} open of at most ${budget.open_pull_requests}.`,
    ended > 0 && `Merge rate: ${Math.round((100 * merged) / ended)}% (${merged} of ${ended}).`,
    merged > 0 && `Cost per merged fix: ${dollars(totalUsd / merged)}, counting the runs that led to none.`,
    reservedUsd > 0 && `Besides, ${dollars(reservedUsd)} is reserved for calls under way.`,
    unpricedCalls > 0 && `The sums leave out ${count(unpricedCalls, "call")} whose price is unknown.`,
  ];
  return paragraphs(
    "**What Fix-Me has spent** on this repository's issues.",
    table(["", ">Spent", ">Cap"], rows),
    bullets(findings.filter((line) => line !== false)),
  );
}
