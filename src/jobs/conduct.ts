import type { RecordedReply } from "../agents/ask.js";
import type { ModelContext, RunContext } from "../agents/context.js";
import { repairSetup } from "../agents/setup.js";
import type { Config } from "../core/config/schema.js";
import { ExplainedError, messageOf } from "../core/errors.js";
import type { Issue } from "../core/issue.js";
import { Journal, type JournalEvent } from "../core/journal.js";
import { Ledger } from "../core/ledger.js";
import { code, prose } from "../core/markdown/safe.js";
import type { Collaboration } from "../core/ports/collaboration.js";
import type { Checkout, Forge, PullRequest } from "../core/ports/forge.js";
import { branchFor, Interrupted } from "../core/run.js";
import type { TunedInForce } from "../core/tuned.js";
import { prepareEnvironment } from "./environment/prepare.js";
import type { Lease } from "./lease.js";
import type { RunResult } from "./publish/announce.js";
import { holdsWorkflows } from "./publish/commit.js";
import { statusComment } from "./publish/status.js";
import { NO_MODEL, type Services } from "./services.js";
import type { Stopped, Story } from "./story.js";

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
  return past.find(({ kind }) => kind === "start")?.data as Terms | undefined;
}

export interface Job extends Terms {
  lease: Lease;
  /** What the run's journal already holds, when it is resumed. */
  past: JournalEvent[];
  /** Only the App can publish checks. */
  forge: Forge & Partial<Pick<Collaboration, "ensureCheck">>;
  steering?: ModelContext["steering"];
  watch?: { story(story: Story): void; event(event: JournalEvent): void };
}

/** A run under way. */
export interface Progress {
  journal: Journal;
  story: Story;
  /** Records progress in the story, and shows it. */
  tell(news: Partial<Story>): void;
}

/** What sets one kind of run apart from another. */
export interface Course<Ending, Result> {
  /** The pull request that it follows up, if it does. */
  pull: PullRequest | null;
  work(progress: Progress): Promise<Ending>;
  writeUp(progress: Progress, ending: Ending | Stopped): Promise<Result>;
  /** Posts what must come before the run's comments. */
  reply?(result: Result): Promise<void>;
}

const DISK_FULL =
  "The disk is full where Fix-Me runs. Ask whoever operates it to make room, or to lower `FIX_ME_DISK_GB`.";
const REPLAYED = "The model's replies were replayed from a recording. Git, the tests and the judge were real.";

/** Takes any run from its admission to its last comment. It throws only if it cannot say how the run ended. */
export async function conduct<Ending, Result extends Pick<RunResult, "comments">>(
  services: Services,
  job: Job,
  course: Course<Ending, Result>,
): Promise<Result> {
  const { lease, forge, watch } = job;
  const { run, signal } = lease;
  const journal = new Journal(job.past, async (event) => {
    await run.append(services.secrets.hideIn(event));
    watch?.event(event);
  });
  const story = newStory(services, job, course.pull);
  const status = statusComment(forge, story, services.log);
  const tell = (news: Partial<Story>): void => {
    Object.assign(story, news);
    status.update();
    watch?.story(story);
  };
  const progress = { journal, story, tell };

  async function stopped(error: unknown): Promise<Stopped> {
    // An interruption surfaces as all kinds of error. Publishing heeds none, so its errors are its own.
    const publishing = story.stage === "publish";
    const ending = concludeFrom(signal.aborted && !publishing ? signal.reason : error, services, story);
    // If GitHub is down, rather than refusing the push, this throws too, and a worker delivers the patch later.
    if (ending.outcome === "error" && publishing && run.trigger.kind !== "command-line") await forge.readIssue();
    return ending;
  }

  // The ending is recorded before it is posted, so that a failure to post repeats nothing but the posting.
  const result = await journal.step("end", "end", async () => {
    tell({});
    lease.limitMinutes(job.config.budget.minutes);
    const ending = await course.work(progress).catch(stopped).finally(status.close);
    story.notes.push(...warningsIn(journal));
    return services.secrets.hideIn(await course.writeUp(progress, ending));
  });
  await course.reply?.(result);
  for (const comment of result.comments) await forge.ensureComment(comment);
  return result;
}

export function modelOf({ defaultModel }: Services, { config }: Job): string {
  const model = config.model ?? defaultModel;
  if (!model) throw new ExplainedError(NO_MODEL);
  return model;
}

/** Sets the checkout's commit up, and gathers all that agents and the judge need. */
export async function setUp(
  services: Services,
  job: Job,
  { journal, story, tell }: Progress,
  checkout: Checkout,
): Promise<RunContext> {
  const { lease, forge, config, issue, steering } = job;
  const { run, signal } = lease;
  const { model, syntax, documents, sandboxes, operator } = services;
  const { repository, branch, commit } = checkout;
  const release = run.trigger.kind === "command-line" ? "push a commit of your own" : "comment `/fix-me ci`";
  const held = await holdsWorkflows(forge, config, issue);
  tell({ stage: "environment", base: { branch, commit }, release: held ? release : null });

  const ledger = new Ledger(run, config.budget, model);
  const defaultModel = modelOf(services, job);
  const talk: ModelContext = { config, model, defaultModel, journal, ledger, syntax, documents, signal, steering };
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
  story.notes.push(...environment.notes);
  return { ...talk, issue, repository, base: commit, environment, cache: services.cacheFor(name) };
}

function newStory(
  { replayed, rules }: Services,
  { lease: { run }, issue, branch = branchFor(issue), config }: Job,
  pull: PullRequest | null,
): Story {
  // A bare retry on the issue would work on the usual branch.
  const option = pull || branch === branchFor(issue) ? "" : ` --base ${config.base_branch}`;
  return {
    run: run.id,
    issue,
    pull,
    branch,
    stage: "checkout",
    base: null,
    template: null,
    release: null,
    report: null,
    reproduction: null,
    attempts: [],
    again: run.trigger.kind === "command-line" ? "run it again" : `comment ${code(`/fix-me retry${option}`)}`,
    hearsCommands: run.trigger.kind !== "command-line",
    isCeiling: (cap) => rules.isCeiling(cap),
    best: null,
    notes: replayed ? [REPLAYED] : [],
  };
}

function concludeFrom(error: unknown, { log }: Services, story: Story): Stopped {
  const { message: said, output } = error instanceof ExplainedError ? error : { message: messageOf(error), output: "" };
  // Whatever was being written names its own task, and gives the wrong advice.
  if (/ENOSPC|No space left on device/.test(`${said} ${output}`)) {
    log.error({ err: error, run: story.run }, "The disk is full");
    return { outcome: "error", message: DISK_FULL, output: output || said };
  }
  if (error instanceof ExplainedError) return { outcome: "error", message: said, output };
  if (error instanceof Interrupted) {
    const { interruption } = error;
    if (interruption.kind === "handed-over") throw error;
    return interruption.kind === "capped"
      ? { outcome: "over_budget", cap: interruption.cap }
      : { outcome: "cancelled", reason: interruption.reason };
  }
  log.error({ err: error, run: story.run }, "A run failed unexpectedly");
  const message = `Fix-Me met a fault of its own. Whoever operates it will find the details in its log, under run \`${story.run}\`.`;
  return { outcome: "error", message, output: said };
}

function warningsIn(journal: Journal): string[] {
  const warnings = journal.events.flatMap(
    ({ kind, data }) => (kind === "model" && (data as RecordedReply).warning) || [],
  );
  return warnings.slice(0, 1).map((warning) => prose(warning, 600));
}
