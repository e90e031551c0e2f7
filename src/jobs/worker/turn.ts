import type { Budget } from "../../core/config/schema.js";
import type { Crowd, HeldRun, Needs } from "../../core/ports/store.js";

/** What a run asks for, and the limits that it asks under. */
export interface Ticket {
  budget: Budget;
  opensPullRequest: boolean;
}

/** Sums of cents are not exact in binary. */
const ROUNDING_USD = 1e-9;

function needsOf({ budget, opensPullRequest }: Ticket): Needs {
  return { capUsd: budget.usd_per_issue, opensPullRequest };
}

/** From now on, younger runs leave room for this one. */
export async function joinLine(run: HeldRun, ticket: Ticket): Promise<void> {
  await run.takeTurn(needsOf(ticket), () => "not yet");
}

/** Null when the run may start. `first`: a limit is in its way. `behind`: older runs wait too. */
export function takeTurn(run: HeldRun, ticket: Ticket): Promise<"first" | "behind" | null> {
  const needs = needsOf(ticket);
  return run.takeTurn(needs, (crowd) => {
    // Issues may be waiting for the very pull request that a follow-up would get merged, so it does not wait for them.
    const ahead = crowd.ahead.filter((other) => needs.opensPullRequest || !other.opensPullRequest);
    if (fit([...ahead, needs], crowd, ticket.budget)) return null;
    return ahead.length === 0 ? "first" : "behind";
  });
}

function fit(runs: Needs[], crowd: Crowd, budget: Budget): boolean {
  const usd = runs.reduce((total, { capUsd }) => total + capUsd, 0) - ROUNDING_USD;
  const opened = runs.filter(({ opensPullRequest }) => opensPullRequest).length;
  return (
    crowd.promisedDayUsd + usd <= budget.usd_per_day &&
    crowd.promisedMonthUsd + usd <= budget.usd_per_month &&
    (opened === 0 || crowd.pullRequests + opened <= budget.open_pull_requests)
  );
}
