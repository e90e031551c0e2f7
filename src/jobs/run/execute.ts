import type { RecordedReply } from "../../agents/loop/ask.js";
import type { ModelContext, RunContext, Waiting } from "../../agents/loop/context.js";
import { repairSetup } from "../../agents/roles/setup.js";
import { type Config, configSchema } from "../../core/config/schema.js";
import { ExplainedError, messageOf, Outage, outageIn } from "../../core/errors.js";
import type { Issue } from "../../core/issue.js";
import { Journal, type JournalEvent } from "../../core/journal.js";
import { Ledger } from "../../core/ledger.js";
import { code, prose } from "../../core/markdown/safe.js";
import type { Collaboration } from "../../core/ports/collaboration.js";
import type { Checkout, Forge, PullRequest } from "../../core/ports/forge.js";
import { branchFor, Interrupted, isSameBranch } from "../../core/run.js";
import type { TunedInForce } from "../../core/tuned.js";
import { prepareEnvironment } from "../../environment/prepare.js";
import type { RunResult } from "../publish/announce.js";
import { statusComment } from "../publish/status.js";
import { protectingWorkflows } from "../worker/guard/workflow-files.js";
import type { Lease } from "../worker/lease.js";
import { NO_MODEL, type Services } from "./services.js";
import type { RunState, Stopped } from "./state.js";
import { inHand } from "./waiting/in-hand.js";
import { waitedInVain } from "./waiting/notice.js";
import { outlasting, waitingInPlace } from "./waiting/wait-in-place.js";

/** What a run is asked to do. With its base, it is the data of the journal's `start` event. */
export interface Terms {
  config: Config;
  /** Those of the settings that tuning chose. */
  tuned?: TunedInForce;
  issue: Issue;
  /** Where a fix is pushed, when it is not the issue's usual branch. */
  branch?: string;
}

/** The terms that a run began with, which it keeps when it is resumed. A follow-up's name its pull request. */
export function termsIn(past: JournalEvent[]): (Terms & { pull?: number }) | undefined {
  const terms = past.find(({ kind }) => kind === "start")?.data as Terms | undefined;
  // A run may have begun before an upgrade that added settings.
  return terms && { ...terms, config: configSchema.safeParse(terms.config).data ?? terms.config };
}

export interface Job extends Terms {
  lease: Lease;
  /** What the run's journal already holds, when it is resumed. */
  past: JournalEvent[];
  /** Only the App can publish checks. */
  forge: Forge & Partial<Pick<Collaboration, "ensureCheck">>;
  steering?: ModelContext["steering"];
  /** An outage that cannot be waited out is thrown, and the journal gets no ending. */
  isTrial?: boolean;
  watch?: { state(state: RunState): void; event(event: JournalEvent): void };
}

/** A run under way. */
export interface Progress {
  journal: Journal;
  state: RunState;
  waiting: Waiting;
  /** Records progress in the run's state, and shows it. */
  update(news: Partial<RunState>): void;
}

/** What sets one kind of run apart from another. */
export interface RunSteps<Ending, Result> {
  /** The pull request that it follows up, if it does. */
  pull: PullRequest | null;
  work(progress: Progress): Promise<Ending>;
  writeUp(progress: Progress, ending: Ending | Stopped): Promise<Result>;
  /** Posts what must come before the run's comments. */
  reply?(result: Result): Promise<void>;
}

const REPLAYED = "The model's replies were replayed from a recording. Git, the tests and the judge were real.";

/** Takes any run from its admission to its last comment. It throws if the run is to be parked, or cannot say how it ended. */
export async function executeRun<Ending, Result extends Pick<RunResult, "comments">>(
  services: Services,
  job: Job,
  steps: RunSteps<Ending, Result>,
): Promise<Result> {
  const { lease, forge, watch } = job;
  const { run, signal } = lease;
  const journal = new Journal(job.past, async (event) => {
    await run.append(services.secrets.hideIn(event));
    lease.advance(event);
    watch?.event(event);
  });
  const state = newState(services, job, steps.pull);
  const status = statusComment(forge, state, services.log);
  const update = (news: Partial<RunState>): void => {
    Object.assign(state, news);
    // A parked run that only tries again leaves its notice standing.
    if (lease.parkedMs === null || job.past.length === 0) status.update();
    watch?.state(state);
  };
  const waiting = waitingInPlace(services, lease, job.config.budget.minutes);
  const progress = { journal, state, waiting, update };
  const isParkable = run.trigger.kind !== "command-line";
  const persist = <Value>(work: () => Promise<Value>): Promise<Value> =>
    isParkable ? work() : outlasting(waiting, work);

  function workAfresh(): Promise<Ending> {
    Object.assign(state, newState(services, job, steps.pull), inHand(journal)?.state);
    return steps.work(progress);
  }

  function stopped(error: unknown): Stopped {
    // An interruption surfaces as all kinds of error. Publishing heeds none, so its errors are its own.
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
    state.notes.push(...warningsIn(journal));
    return services.secrets.hideIn(await steps.writeUp(progress, ending));
  });
  await steps.reply?.(result);
  for (const comment of result.comments) await persist(() => forge.ensureComment(comment));
  return result;
}

export function modelOf({ defaultModel }: Services, { config }: Job): string {
  const model = config.model ?? defaultModel;
  if (!model) throw new Outage(NO_MODEL, { of: "repository", needsMending: true });
  return model;
}

/** Sets the checkout's commit up, and gathers all that agents and the judge need. */
export async function setUp(
  services: Services,
  job: Job,
  { journal, state, waiting, update }: Progress,
  checkout: Checkout,
): Promise<RunContext> {
  const { lease, issue, steering } = job;
  const config = await protectingWorkflows(job.config, checkout);
  const { run, signal } = lease;
  const { model, syntax, documents, sandboxes, operator } = services;
  const { repository, branch, commit } = checkout;
  update({ stage: "environment", base: { branch, commit } });

  const ledger = new Ledger(run, config.budget, model);
  const defaultModel = modelOf(services, job);
  const talk: ModelContext = {
    config,
    model,
    defaultModel,
    journal,
    ledger,
    syntax,
    documents,
    signal,
    steering,
    waiting,
  };
  const name = run.trigger.repository;
  const environment = await prepareEnvironment({
    name,
    checkout,
    settings: config.environment,
    sandboxes,
    operator,
    repair: (request) => repairSetup(talk, request),
    signal,
  });
  state.notes.push(...environment.notes);
  const time = services.testTime(config.budget.minutes, () => lease.workedMs);
  return { ...talk, issue, repository, base: commit, environment, time, cache: services.cacheFor(name) };
}

function newState(
  { replayed, rules, model }: Services,
  { lease: { run }, issue, branch = branchFor(issue), config }: Job,
  pull: PullRequest | null,
): RunState {
  // A bare retry on the issue would work on the usual branch.
  const option = pull || isSameBranch(branch, branchFor(issue)) ? "" : ` --base ${config.base_branch}`;
  return {
    run: run.id,
    issue,
    pull,
    branch,
    stage: "checkout",
    base: null,
    head: null,
    template: null,
    release: null,
    report: null,
    reproduction: null,
    attempts: [],
    again: run.trigger.kind === "command-line" ? "run it again" : `comment ${code(`/fix-me retry${option}`)}`,
    hearsCommands: run.trigger.kind !== "command-line",
    isCeiling: (cap) => rules.isCeiling(cap),
    priceIsEstimate: model.priceIsEstimate,
    best: null,
    notes: replayed ? [REPLAYED] : [],
  };
}

function concludeFrom(error: unknown, { log }: Services, state: RunState): Stopped {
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

function warningsIn(journal: Journal): string[] {
  const warnings = journal.events.flatMap(
    ({ kind, data }) => (kind === "model" && (data as RecordedReply).warning) || [],
  );
  return warnings.slice(0, 1).map((warning) => prose(warning, 600));
}
