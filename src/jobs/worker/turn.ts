import type { Budget } from "../../core/config/schema.js";
import type { Crowd, HeldRun, Needs } from "../../core/ports/held-run.js";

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

/** Where a run stands in line, and the first thing that is in its way. */
export interface Wait {
  /** How many older runs wait too. */
  ahead: number;
  /** Null when no limit is: it then waits for a worker. */
  limit: "open_pull_requests" | "usd_per_month" | "usd_per_day" | null;
}

/** From now on, younger runs leave room for this one. */
export async function joinLine(run: HeldRun, ticket: Ticket): Promise<Wait | null> {
  return run.takeTurn(needsOf(ticket), (crowd) => waitIn(crowd, ticket));
}

/** Null when the run may start. */
export function takeTurn(run: HeldRun, ticket: Ticket): Promise<Wait | null> {
  return run.takeTurn(needsOf(ticket), (crowd) => {
    const wait = waitIn(crowd, ticket);
    return wait.limit ? wait : null;
  });
}

function waitIn(crowd: Crowd, ticket: Ticket): Wait {
  const needs = needsOf(ticket);
  // Issues may be waiting for the very pull request that a follow-up would get merged, so it does not wait for them.
  const ahead = crowd.ahead.filter((other) => needs.opensPullRequest || !other.opensPullRequest);
  // A limit that holds the line up now comes before one that would once those ahead have started.
  const limit = limitOn([needs], crowd, ticket.budget) ?? limitOn([...ahead, needs], crowd, ticket.budget);
  return { ahead: ahead.length, limit };
}

function limitOn(runs: Needs[], crowd: Crowd, budget: Budget): Wait["limit"] {
  const usd = runs.reduce((total, { capUsd }) => total + capUsd, 0) - ROUNDING_USD;
  const opened = runs.filter(({ opensPullRequest }) => opensPullRequest).length;
  if (opened > 0 && crowd.pullRequests + opened > budget.open_pull_requests) return "open_pull_requests";
  if (crowd.promisedMonthUsd + usd > budget.usd_per_month) return "usd_per_month";
  return crowd.promisedDayUsd + usd > budget.usd_per_day ? "usd_per_day" : null;
}
