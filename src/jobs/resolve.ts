import type { RecordedReply } from "../agents/ask.js";
import type { ModelContext } from "../agents/context.js";
import { repairSetup } from "../agents/setup.js";
import type { Config } from "../core/config/schema.js";
import { ExplainedError, messageOf } from "../core/errors.js";
import type { Issue } from "../core/issue.js";
import { Journal, type JournalEvent } from "../core/journal.js";
import { capPassed, Ledger } from "../core/ledger.js";
import { prose } from "../core/markdown/safe.js";
import type { Forge } from "../core/ports/forge.js";
import { branchFor, Interrupted } from "../core/run.js";
import type { TunedInForce } from "../core/tuned.js";
import { prepareEnvironment } from "./environment/prepare.js";
import { investigate } from "./investigate.js";
import type { Lease } from "./lease.js";
import { type RunResult, writeUp } from "./publish/announce.js";
import { AGAIN } from "./publish/comment.js";
import { deliver, refuseForeignCommits } from "./publish/deliver.js";
import { statusComment } from "./publish/status.js";
import { NO_MODEL, type Services } from "./services.js";
import type { Conclusion, Story } from "./story.js";

/** What a run is asked to do. With its base, it is the data of the journal's `start` event. */
export interface Terms {
  config: Config;
  /** Those of the settings that tuning chose. */
  tuned?: TunedInForce;
  issue: Issue;
  /** Where a fix is pushed, when it is not the issue's usual branch. */
  branch?: string;
}

export interface Job extends Terms {
  lease: Lease;
  /** What the run's journal already holds, when it is resumed. */
  past: JournalEvent[];
  forge: Forge;
  steering?: ModelContext["steering"];
  watch?: { story(story: Story): void; event(event: JournalEvent): void };
}

const REPLAYED = "The model's replies were replayed from a recording. Git, the tests and the judge were real.";
const NOT_HELD = "`pull_request.ci` is `hold`, but this version of Fix-Me cannot hold workflows: they run on its push.";

/** One run, from a trigger that has been admitted to its published outcome. It throws only if it cannot say how it ended. */
export async function resolve(services: Services, job: Job): Promise<RunResult> {
  const { lease, forge, issue, watch } = job;
  const { run } = lease;
  const journal = new Journal(job.past, async (event) => {
    await run.append(event);
    watch?.event(event);
  });
  const story: Story = {
    run: run.id,
    issue,
    branch: job.branch ?? branchFor(issue),
    stage: "checkout",
    base: null,
    report: null,
    reproduction: null,
    attempts: [],
    again: run.trigger.kind === "command-line" ? "run it again" : AGAIN,
    best: null,
    notes: [services.replayed && REPLAYED, job.config.pull_request.ci === "hold" && NOT_HELD].filter(
      (note) => note !== false,
    ),
  };
  const status = statusComment(forge, story, services.log);
  const tell = (news: Partial<Story>): void => {
    Object.assign(story, news);
    status.update();
    watch?.story(story);
  };

  // The ending is recorded before it is posted, so that a failure to post repeats nothing but the posting.
  const result = await journal.step("end", "end", async () => {
    tell({});
    lease.limitMinutes(job.config.budget.minutes);
    const conclusion = await work(services, job, journal, story, tell)
      .catch((error: unknown) => concludeFrom(causeOf(error, lease.signal, story), services, story))
      .finally(status.close);
    // If GitHub is down, rather than refusing the push, this throws too, and a worker delivers the patch later.
    if (conclusion.outcome === "error" && story.stage === "publish" && run.trigger.kind !== "command-line")
      await forge.readIssue();
    story.notes.push(...warningsIn(journal));
    return writeUp(job, story, conclusion, services.replayed);
  });
  for (const comment of result.comments) await forge.ensureComment(comment);
  return result;
}

/** An interruption surfaces as all kinds of error. Publishing heeds none, so its errors are its own. */
function causeOf(error: unknown, signal: AbortSignal, { stage }: Story): unknown {
  return signal.aborted && stage !== "publish" ? signal.reason : error;
}

async function work(
  services: Services,
  job: Job,
  journal: Journal,
  story: Story,
  tell: (news: Partial<Story>) => void,
): Promise<Conclusion> {
  const { lease, forge, config, issue } = job;
  const { branch } = story;
  const { run, signal } = lease;
  const { model, syntax, sandboxes, operator, aids } = services;
  signal.throwIfAborted();
  const defaultModel = config.model ?? services.defaultModel;
  if (!defaultModel) throw new ExplainedError(NO_MODEL);
  const spent =
    job.past.length === 0 && capPassed(config.budget, (await run.statement()).totals, { usd: null, tokens: 1 });
  if (spent) return { outcome: "over_budget", cap: spent };

  // A resumed run stays on the commit that it began with.
  const latest = await forge.checkout(config.base_branch, signal);
  const { base } = await journal.step("start", "start", async () => ({
    base: { branch: latest.branch, commit: latest.commit },
    config,
    tuned: job.tuned,
    issue,
    branch,
  }));
  const checkout = { ...latest, ...base };
  await refuseForeignCommits(forge, branch, base.commit);

  tell({ stage: "environment", base });
  const talk: ModelContext = {
    config,
    model,
    defaultModel,
    journal,
    ledger: new Ledger(run, config.budget, model),
    syntax,
    signal,
    steering: job.steering,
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

  tell({ stage: "report", notes: [...story.notes, ...environment.notes] });
  const context = {
    ...talk,
    issue,
    repository: checkout.repository,
    base: base.commit,
    environment,
    cache: services.cacheFor(name),
  };
  const conclusion = await investigate(context, { checkout, forge, aids, earlier: run.earlier, story, tell });
  if (conclusion.outcome !== "fixed" && conclusion.outcome !== "unverified") return conclusion;

  tell({ stage: "publish" });
  return deliver(job, context, story, conclusion);
}

function concludeFrom(error: unknown, { log }: Services, story: Story): Conclusion {
  if (error instanceof ExplainedError) return { outcome: "error", message: error.message, output: error.output };
  if (error instanceof Interrupted) {
    const { interruption } = error;
    if (interruption.kind === "handed-over") throw error;
    return interruption.kind === "capped"
      ? { outcome: "over_budget", cap: interruption.cap }
      : { outcome: "cancelled", reason: interruption.reason };
  }
  log.error({ err: error, run: story.run }, "A run failed unexpectedly");
  const message = `Fix-Me met a fault of its own. Whoever operates it will find the details in its log, under run \`${story.run}\`.`;
  return { outcome: "error", message, output: messageOf(error) };
}

function warningsIn(journal: Journal): string[] {
  const warnings = journal.events.flatMap(
    ({ kind, data }) => (kind === "model" && (data as RecordedReply).warning) || [],
  );
  return warnings.slice(0, 1).map((warning) => prose(warning, 600));
}
