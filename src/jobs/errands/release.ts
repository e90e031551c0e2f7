import { ExplainedError, rethrowOutage } from "../../core/errors.js";
import { prose } from "../../core/markdown/safe.js";
import type { Collaboration, PullRequestState } from "../../core/ports/collaboration.js";
import type { Disposition } from "../../core/ports/store.js";
import { issueOfBranch, type ReadyTrigger } from "../../core/run.js";
import type { QuickKind } from "../kind.js";
import { CHECK_NAME } from "../publish/check.js";
import { hasBanner, isDraftAnyway, withoutBanner } from "../publish/hold.js";
import { settingsFor } from "../worker/admit.js";
import type { JobDeps } from "../worker/job-deps.js";
import { NOT_OURS } from "../worker/reply.js";
import { errand } from "./errand.js";

export const releaseKind = errand(
  { verb: "ci", help: "Releases its held pull request, as marking that ready does.", guesses: ["release"] },
  async (deps, { forge, trigger, pull, issue }) => {
    const settings = await settingsFor(deps, forge, trigger);
    if (settings.kind === "refused") return settings.body;
    const pulls = pull
      ? [pull]
      : (await forge.openPullRequests()).filter(({ branch }) => issueOfBranch(branch) === issue);
    const [only] = pulls;
    if (!only) return "Fix-Me has no open pull request for this issue.";
    if (!only.own || only.state !== "open") return NOT_OURS;
    if (pulls.length > 1)
      return `Comment \`/fix-me ci\` on the pull request that you have read: ${pulls.map(({ number }) => `#${number}`).join(" or ")}.`;
    return releaseOnCommand(forge, only, { at: trigger.at, signOff: settings.config.pull_request.sign_off });
  },
);

export const releaseOnReadyKind: QuickKind = {
  name: "release-on-ready",
  lane: "intake",
  takes: ({ kind }) => kind === "pull-ready",
  answer: async (deps, { forge, trigger }) =>
    trigger.kind === "pull-ready" ? releaseOnReady(deps, forge, trigger) : { kind: "done", outcome: "ignored" },
};

interface Asked {
  /** Whether the pull request's head is the one that whoever asks could have read. */
  wasSeen(): Promise<boolean>;
  signOff: boolean;
}

/** `/fix-me ci`. It lets workflows run on the code that stood at the time of the comment, and on no other. */
async function releaseOnCommand(
  forge: Collaboration,
  pull: PullRequestState,
  { at, signOff }: { at: number; signOff: boolean },
): Promise<string> {
  const wasSeen = async (): Promise<boolean> => (await forge.pushedAt(pull.branch, pull.head)) <= at;
  const { said } = await release(forge, pull, { wasSeen, signOff });
  return (
    said ??
    `**Fix-Me released nothing:** #${pull.number} has changed since your comment. Read the new commit, then comment \`/fix-me ci\` again.`
  );
}

/** A held pull request was marked ready. It is released, or else becomes a draft again. */
async function releaseOnReady(deps: JobDeps, forge: Collaboration, trigger: ReadyTrigger): Promise<Disposition> {
  const pull = await forge.readPullRequest(trigger.issue);
  if (!pull?.own || pull.state !== "open" || pull.draft || !(hasBanner(pull) || (await heldOn(forge, pull)).length > 0))
    return { kind: "done", outcome: "ignored" };

  const settings = await settingsFor(deps, forge, trigger);
  const signOff = settings.kind === "admitted" && settings.config.pull_request.sign_off;
  const { said, isDone } = (await forge.mayWrite(trigger.sender))
    ? await release(forge, pull, { wasSeen: async () => pull.head === trigger.commit, signOff })
    : { said: "**Fix-Me released nothing:** only someone who may write to this repository can.", isDone: false };
  if (!isDone) await edit(forge, pull.number, ({ body }) => ({ body, draft: true }));
  const body =
    said ??
    "**Fix-Me released nothing:** a commit was pushed as this was marked ready. Read it, then mark it ready again.";
  await forge.ensureComment({ key: `ready-${trigger.delivery}`, body, on: pull });
  return { kind: "done", outcome: "answered" };
}

/** `said` is null when the branch has moved on. Each step can be repeated, so one that was cut short is finished later. */
async function release(
  forge: Collaboration,
  pull: PullRequestState,
  { wasSeen, signOff }: Asked,
): Promise<{ said: string | null; isDone: boolean }> {
  const { number, branch, head } = pull;
  const held = await heldOn(forge, pull);
  if (held.length === 0 && !hasBanner(pull)) return { said: `Fix-Me holds no workflows on #${number}.`, isDone: true };
  if (held.length > 0 && !(await wasSeen())) return { said: null, isDone: false };

  const check = await forge.readCheck(head, CHECK_NAME);
  let released: Awaited<ReturnType<Collaboration["releaseWorkflows"]>>;
  try {
    released = await forge.releaseWorkflows(branch, head, signOff);
  } catch (error) {
    rethrowOutage(error);
    if (!(error instanceof ExplainedError)) throw error;
    return { said: `**Fix-Me could not release the workflows.** ${prose(error.message, 2000)}`, isDone: false };
  }
  if (!released && (await forge.fetchBranch(branch)) !== head) return { said: null, isDone: false };
  if (released && check) await forge.ensureCheck({ ...check, commit: released.to });

  const buried = await heldOn(forge, pull);
  await edit(forge, number, (now) => {
    const body = withoutBanner(now.body);
    return {
      // The verdict names the commit that it is about, and the new one has the same tree.
      body: released ? body.replaceAll(short(released.from), short(released.to)) : body,
      draft: buried.length > 0 ? now.draft : isDraftAnyway(now),
    };
  });
  const moved = released ? ` ${short(released.from)} is now ${short(released.to)}, with the same files.` : "";
  const rest =
    buried.length > 0 ? `\n\n${buriedNote(buried)}` : "\n\n**Next:** wait for CI, then review and merge as usual.";
  return { said: `**Fix-Me released the workflows** on #${number}.${moved}${rest}`, isDone: true };
}

function buriedNote(commits: string[]): string {
  return (
    `⚠️ The line that skips CI is still in the message of ${commits.map(short).join(", ")}, because Fix-Me does not rewrite ` +
    "the commits that people have added on top. Reword it (`git rebase -i`) before you merge, or leave it out of the " +
    "squashed message. Otherwise the base's workflows may be skipped too."
  );
}

export async function heldOn(forge: Collaboration, { branch, base }: PullRequestState): Promise<string[]> {
  const [tip, target] = [await forge.fetchBranch(branch), await forge.fetchBranch(base)];
  return tip && target ? forge.heldCommits(target, tip) : [];
}

/** Changes the pull request as it stands now. */
async function edit(
  forge: Collaboration,
  number: number,
  change: (pull: PullRequestState) => Pick<PullRequestState, "body" | "draft">,
): Promise<void> {
  const pull = await forge.readPullRequest(number);
  if (pull?.state === "open") await forge.ensurePullRequest({ ...pull, ...change(pull), reviewer: null });
}

function short(commit: string): string {
  return commit.slice(0, 7);
}
