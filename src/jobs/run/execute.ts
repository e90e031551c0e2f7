import { ExplainedError, messageOf, outageIn } from "../../core/errors.js";
import { dataOf } from "../../core/journal/events.js";
import { Journal } from "../../core/journal/journal.js";
import type { RunResult } from "../../core/journal/result.js";
import { Interrupted } from "../../core/run.js";
import { statusComment } from "../publish/status.js";
import type { Job, Progress } from "./job.js";
import type { Note } from "./notes.js";
import type { RunServices } from "./services.js";
import { type RunState, STAGES, type Stopped } from "./state.js";
import { inHand } from "./waiting/in-hand.js";
import { waitedInVain } from "./waiting/notice.js";
import { outlasting, waitingInPlace } from "./waiting/wait-in-place.js";

/** What sets one kind of run apart from another. */
export interface RunSteps<State extends RunState, Ending> {
  /** Adds this kind's stages and facts to the state that every run begins with. */
  newState(common: RunState): State;
  /** Shows how far the run has got, in a comment or a check. Without it, the run is silent until it ends. */
  showStatus?(markdown: string): Promise<void>;
  /** Begins again after each outage, so all that is slow or paid for in it must be a journalled step. */
  work(progress: Progress<State>): Promise<Ending>;
  writeUp(progress: Progress<State>, ending: Ending | Stopped): Promise<RunResult>;
  /** Posts what must come before the result's `comments`. It must be safe to repeat. */
  reply?(result: RunResult, state: State): Promise<void>;
}

/** Takes any run from its admission to its last comment. It throws if the run is to be parked, or cannot say how it ended. */
export async function executeRun<State extends RunState, Ending>(
  services: RunServices,
  job: Job,
  steps: RunSteps<State, Ending>,
): Promise<RunResult> {
  const { lease, forge, watch } = job;
  const { run, signal } = lease;
  const journal = new Journal(job.past, async (event) => {
    await run.append(services.secrets.hideIn(event));
    lease.advance(event);
    watch?.event(event);
  });
  const newState = (): State => steps.newState(commonState(services, job));
  const state = newState();
  const status = statusComment(steps.showStatus, state, services.log);
  const update = (news: Partial<State>): void => {
    Object.assign(state, news);
    // A parked run that only tries again keeps showing why it waits.
    if (lease.parkedMs === null || job.past.length === 0) status.update();
    watch?.state(state);
  };
  const waiting = waitingInPlace(services, lease, job.config.budget.minutes);
  const note = (...notes: Note[]): void => {
    state.notes = [...state.notes, ...notes];
  };
  const warn = (warning: string): Promise<void> => {
    state.warning = warning;
    update({});
    return status.shown();
  };
  const progress = { journal, state, waiting, update, warn, note };
  const isParkable = run.trigger.kind !== "command-line";
  const persist = <Value>(work: () => Promise<Value>): Promise<Value> =>
    isParkable ? work() : outlasting(waiting, work);

  function workAfresh(): Promise<Ending> {
    Object.assign(state, newState(), inHand(journal)?.state);
    return steps.work(progress);
  }

  function stopped(error: unknown): Stopped {
    // An interruption surfaces as all kinds of error, so the signal knows the cause. Publishing ignores the signal.
    const publishing = state.stage === "publish";
    const cause: unknown = signal.aborted && !publishing ? signal.reason : error;
    const outage = outageIn(cause);
    if (!outage) return concludeFrom(cause, services, state);
    const { patience, log } = services;
    if (job.isTrial || (isParkable && (lease.parkedMs ?? 0) < patience.limitMs)) throw outage;
    if (outage.output) log.warn({ run: run.id }, services.secrets.hide(outage.output));
    return { outcome: "error", message: isParkable ? waitedInVain(outage, patience) : outage.message };
  }

  // The ending is recorded before it is posted, so that a failure to post repeats nothing but the posting.
  const result = await journal.step("end", "end", async () => {
    update({});
    // A fix that is in hand is published even if the minutes have run out.
    if (!inHand(journal)) lease.limitMinutes(job.config.budget.minutes);
    const ending = await persist(workAfresh).catch(stopped).finally(status.close);
    note(...warningsIn(journal));
    return services.secrets.hideIn(await steps.writeUp(progress, ending));
  });
  await steps.reply?.(result, progress.state);
  for (const comment of result.comments) await persist(() => forge.ensureComment(comment));
  return result;
}

function commonState({ replayed, rules }: RunServices, { lease: { run }, hasOwnBudget }: Job): RunState {
  return {
    run: run.id,
    stages: { checkout: STAGES.checkout, environment: STAGES.environment },
    stage: "checkout",
    base: null,
    retry: { words: "retry", base: null },
    hasOwnBudget,
    hearsCommands: run.trigger.kind !== "command-line",
    isCeiling: (cap) => rules.isCeiling(cap),
    notes: replayed ? [{ kind: "replayed" }] : [],
  };
}

function concludeFrom(error: unknown, { log }: RunServices, state: RunState): Stopped {
  if (error instanceof ExplainedError) return { outcome: "error", message: error.message, output: error.output };
  if (error instanceof Interrupted) {
    const { interruption } = error;
    if (interruption.kind === "handed-over") throw error;
    return interruption.kind === "capped"
      ? { outcome: "over_budget", cap: interruption.cap }
      : { outcome: "cancelled", reason: interruption.reason };
  }
  log.error({ err: error, run: state.run }, "A run failed unexpectedly");
  const message = `Fix-Me met a fault of its own. Whoever operates it will find the details in its log, under run \`${state.run}\`.`;
  return { outcome: "error", message, output: messageOf(error) };
}

function warningsIn(journal: Journal): Note[] {
  const warnings = dataOf(journal.events, "model").flatMap(({ warning }) => warning || []);
  return warnings.slice(0, 1).map((message) => ({ kind: "provider-warning", message }));
}
