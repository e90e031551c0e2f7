import type { Config } from "../../core/config/schema.js";
import type { Issue } from "../../core/issue.js";
import type { JournalEvent } from "../../core/journal/events.js";
import type { RunResult } from "../../core/journal/result.js";
import { capPassed } from "../../core/ledger.js";
import type { Forge } from "../../core/ports/forge.js";
import type { HeldRun } from "../../core/ports/held-run.js";
import { type Cap, Interrupted } from "../../core/run.js";
import { resolve } from "../fix/fix.js";
import type { Services } from "../run/services.js";
import { guardedForge } from "../worker/guard/guarded.js";
import { Lease } from "../worker/lease.js";
import { type Grade, grade, type HiddenTests } from "./grade.js";
import { inTestbed, isolatedAtCommit } from "./testbed.js";

export interface TrialRequest {
  /** Finished by the trial, however it ends. */
  run: HeldRun;
  past: JournalEvent[];
  /** Offers the task's base commit and nothing later, and publishes nothing. */
  forge: Forge;
  config: Config;
  issue: Issue;
  /** Null leaves the result ungraded. */
  hidden: HiddenTests | null;
  /** When it aborts, the trial rejects and leaves a journal that can be resumed. */
  signal: AbortSignal;
}

export type GradedTrial =
  /** A run that ends in `error` is not graded. */
  | { kind: "ran"; result: RunResult; grade: Grade | null }
  /** The day's or the month's budget ran out, which says nothing about the task. It can be resumed. */
  | { kind: "postponed"; cap: Cap };

const SHARED_CAPS = ["budget.usd_per_day", "budget.usd_per_month"];

/** Runs one task as any issue is run, and then grades its patch with the hidden tests. */
export async function runTrial(shared: Services, trial: TrialRequest): Promise<GradedTrial> {
  const checkout = await trial.forge.checkout(null, trial.signal);
  const { repository } = trial.run.trigger;
  const { name, services } = isolatedAtCommit(shared, repository, checkout.commit);
  const run = { ...trial.run, trigger: { ...trial.run.trigger, repository: name } };

  const result = await resolveOrPostpone(services, { ...trial, run });
  if ("key" in result) return { kind: "postponed", cap: result };
  const { hidden, config, signal } = trial;
  if (!hidden || result.outcome === "error") return { kind: "ran", result, grade: null };
  const graded = await inTestbed(shared, { repository, checkout, config, signal }, (testbed) =>
    grade(testbed, hidden, result.patch),
  );
  return { kind: "ran", result, grade: graded };
}

async function resolveOrPostpone(services: Services, trial: TrialRequest): Promise<RunResult | Cap> {
  const { run, past, forge, config, issue, signal } = trial;
  const stop = (): void => lease.interrupt({ kind: "handed-over" });
  let postponedBy: Cap | undefined;
  // Stops before the journal can record the cap as the end of a conversation.
  const postponeAt = (cap: Cap | null): void => {
    if (!cap || !SHARED_CAPS.includes(cap.key)) return;
    postponedBy = cap;
    stop();
    throw new Interrupted({ kind: "handed-over" });
  };
  const lease = new Lease({
    ...run,
    async reserve(decide) {
      const decision = await run.reserve(decide);
      postponeAt(decision.cap);
      return decision;
    },
  });

  signal.addEventListener("abort", stop);
  try {
    signal.throwIfAborted();
    if (past.length === 0)
      postponeAt(capPassed(config.budget, (await run.statement()).totals, { usd: null, tokens: 1 }));
    // Evidence is for a reviewer, and a trial has none.
    const terms = { config: { ...config, evidence: { minutes: 0 } }, issue };
    const result = await resolve(services, {
      ...terms,
      lease,
      past,
      forge: guardedForge(forge, services),
      isTrial: true,
    });
    await run.finish(result.outcome);
    return result;
  } catch (error) {
    await run.finish("cancelled");
    if (postponedBy) return postponedBy;
    throw error;
  } finally {
    signal.removeEventListener("abort", stop);
    lease.end();
  }
}
