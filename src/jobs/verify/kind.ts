import type { PullRequestState } from "../../core/ports/collaboration.js";
import { UNASKED_KIND } from "../../core/ports/store.js";
import type { GitHubTrigger, PushTrigger } from "../../core/run.js";
import { count } from "../../core/text.js";
import type { QueuedJob, QueuedKind, RunPlan } from "../kind.js";
import { VERIFY_CHECK } from "../publish/check.js";
import { termsIn } from "../run/job.js";
import { refusal, settingsFor } from "../worker/admit.js";
import type { JobDeps } from "../worker/job-deps.js";
import { pullChange } from "./pull-change.js";
import { verify } from "./verify.js";

export const verifyKind: QueuedKind = {
  name: "verify",
  lane: "work",
  commands: [{ verb: "verify", help: "Judges anyone's pull request by its own tests, with no model and at no cost." }],
  needsIssue: false,
  needsModel: false,
  turn: "none",

  async screen(deps, { trigger, pull }) {
    if (!pull) return { refusal: refusal("Comment `/fix-me verify` on the pull request that Fix-Me should judge.") };
    // Both would write the same check.
    await cancelUnasked(deps, trigger, "a maintainer asked for a verification");
    return {};
  },

  async plan(deps, job) {
    const { trigger } = job.lease.run;
    const pull = "pull" in trigger ? await job.forge.readPullRequest(trigger.pull) : null;
    return pull && planVerification(deps, job, pull);
  },
};

/** `verify.pull_requests: always`. Anyone can cause one of these, so they have a daily limit and a line of their own. */
export const verifyPushKind: QueuedKind = {
  name: UNASKED_KIND,
  lane: "work",
  takes: ({ kind }) => kind === "pull-push",
  needsIssue: false,
  needsModel: false,
  turn: "none",

  async screen(deps, { forge, trigger }) {
    if (trigger.kind !== "pull-push") return "ignored";
    const settings = await settingsFor(deps, forge, trigger);
    if (settings.kind === "refused" || settings.config.verify.pull_requests !== "always") return "ignored";
    if (!isCurrent(await forge.readPullRequest(trigger.issue), trigger)) return "ignored";

    await cancelUnasked(deps, trigger, "a newer commit was pushed");
    // Those that wait count too, so that strangers cannot fill the installation's queue.
    const { begun, waiting } = await deps.store.unaskedToday(trigger.repository);
    const limit = settings.config.verify.per_day;
    if (begun + waiting < limit) return {};
    await showLimit(deps, forge, trigger, limit);
    return "ignored";
  },

  async plan(deps, job) {
    const { trigger } = job.lease.run;
    if (trigger.kind !== "pull-push") return null;
    const pull = await job.forge.readPullRequest(trigger.issue);
    if (job.past.length > 0) return pull && planVerification(deps, job, pull);
    if (!pull || !isCurrent(pull, trigger)) return null;
    // Pushes to several pull requests may have been screened at the same moment.
    const limit = job.config.verify.per_day;
    if ((await deps.store.unaskedToday(trigger.repository)).begun < limit) return planVerification(deps, job, pull);
    await showLimit(deps, job.forge, trigger, limit);
    return null;
  },
};

function cancelUnasked({ store }: JobDeps, trigger: GitHubTrigger, reason: string): Promise<number> {
  const { installation, repository, issue } = trigger;
  return store.cancel({ installation, repository, issue, kind: UNASKED_KIND, at: Number.MAX_SAFE_INTEGER, reason });
}

/** Events can be late, and can arrive out of order. */
function isCurrent(pull: PullRequestState | null, { commit }: PushTrigger): boolean {
  return pull?.state === "open" && pull.head === commit;
}

function showLimit(
  { services }: JobDeps,
  forge: QueuedJob["forge"],
  { commit }: PushTrigger,
  limit: number,
): Promise<void> {
  const isCeiling = services.rules.isCeiling({ key: "verify.per_day", limit });
  const raise = isCeiling ? "ask whoever operates Fix-Me for more" : "raise `verify.per_day` in `.github/fix-me.yml`";
  return forge.ensureCheck({
    commit,
    name: VERIFY_CHECK,
    conclusion: "neutral",
    title: "Not verified: the daily limit is reached",
    summary: `Fix-Me makes ${count(limit, "unasked verification")} a day (UTC) here. A maintainer can comment \`/fix-me verify\`, or ${raise}.`,
    annotations: [],
  });
}

function planVerification({ services }: JobDeps, job: QueuedJob, pull: PullRequestState): RunPlan {
  // A resumed run stays on the commit that it began with.
  const head = termsIn(job.past)?.head ?? pull.head;
  const check = { commit: head, name: VERIFY_CHECK };
  // A comment on every push would be noise.
  const answer = async (markdown: string): Promise<void> => void (job.command && (await job.reply(markdown)));
  return {
    run: () =>
      verify(services, job, {
        source: pullChange(job.forge, { ...pull, head }),
        async showStatus(summary) {
          await job.forge.ensureCheck({
            ...check,
            conclusion: "pending",
            title: "Verifying",
            summary,
            annotations: [],
          });
          await answer(summary);
        },
        async reply({ check: ending, report }) {
          if (ending) await job.forge.ensureCheck({ ...check, ...ending, summary: report });
          await answer(report);
        },
      }),
  };
}
