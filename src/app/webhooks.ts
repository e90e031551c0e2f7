import type { Context, Probot } from "probot";
import { commandIn, withMentionAsCommand } from "../core/command.js";
import type { Deliveries } from "../core/ports/deliveries.js";
import { type Store, UNASKED_KIND } from "../core/ports/store.js";
import { isSaidToSomebodyElse } from "../core/question.js";
import { type GitHubTrigger, hasUsualPrefix, issueOfBranch } from "../core/run.js";
import { acceptCutOff } from "../jobs/backlog/returned.js";
import type { RunServices } from "../jobs/run/services.js";
import type { JobDeps } from "../jobs/worker/job-deps.js";

export interface WebhookDeps extends Pick<RunServices, "rules" | "secrets">, Pick<JobDeps, "commands"> {
  store: Store;
  deliveries: Pick<Deliveries, "repositoryAt">;
  appId: number;
  /** It asks GitHub only once. */
  login(): Promise<string | null>;
  /** Called after each event that may have given a worker something to do. */
  wake(): void;
}

/** What every trigger says of its event. */
type Origin = Pick<GitHubTrigger, "installation" | "repository" | "github" | "sender">;

interface Listener {
  store: Store;
  secrets: WebhookDeps["secrets"];
  commands: WebhookDeps["commands"];
  login: WebhookDeps["login"];
  accept(trigger: GitHubTrigger): Promise<void>;
  /** What a person wrote, with a mention of the App spelt as the command that it is. */
  textOf(comment: { body: string | null }): Promise<string>;
  /** Hears an event of a repository that the operator serves. */
  on<Name extends RepositoryEvent>(
    names: Name | Name[],
    handle: (payload: Context<Name>["payload"], origin: Origin, delivery: string) => Promise<unknown>,
  ): void;
}

type RepositoryEvent =
  | `issues.${"labeled" | "unlabeled" | "closed" | "deleted" | "transferred"}`
  | `pull_request.${"opened" | "reopened" | "synchronize" | "ready_for_review" | "closed"}`
  | `${"issue_comment" | "pull_request_review_comment"}.created`
  | "pull_request_review.submitted"
  | `${"check_run" | "workflow_run"}.completed`
  | "push"
  | "status";

interface PullPayload {
  user: { type?: string; login: string } | null;
  head: { ref: string; repo: { id: number } | null };
}

interface CiEnding {
  result: string | null;
  commit: string;
  branches: (string | null | undefined)[];
  pulls: ({ number: number; head: { ref: string } } | null)[];
}

const FAILURES = ["failure", "timed_out", "error"];

/** Each handler only writes to the store, so that GitHub gets its answer at once. The worker does the rest. */
export function handleWebhooks(
  probot: Probot,
  { store, deliveries, rules, secrets, commands, appId, login, wake }: WebhookDeps,
): void {
  const listener: Listener = {
    store,
    secrets,
    commands,
    login,
    accept: (trigger) => store.accept(secrets.hideIn(trigger)),
    textOf: async ({ body }) => (body && /^ *@/m.test(body) ? withMentionAsCommand(body, await login()) : (body ?? "")),
    on(names, handle) {
      probot.on(names as RepositoryEvent[], async ({ id, payload }) => {
        const { installation, repository, sender } = payload;
        if (!installation || !sender || !rules.serves(repository.full_name)) return;
        const github = { id: repository.id, name: repository.full_name };
        const key = await store.repositories.keyOf({ ...github, installation: installation.id });
        const origin = { installation: installation.id, repository: key, github, sender: sender.login };
        await handle(payload as Parameters<typeof handle>[0], origin, id);
        wake();
      });
    },
  };
  hearIssues(listener);
  hearPullRequests(listener);
  hearReviews(listener);
  hearBases(listener);
  hearCi(listener, appId);

  probot.on("installation.suspend", async ({ payload }) => {
    const reason = "the App was suspended";
    await store.cancel({ installation: payload.installation.id, at: Number.MAX_SAFE_INTEGER, reason });
  });
  probot.on("installation.deleted", ({ payload }) =>
    store.housekeeping.purge({ installation: payload.installation.id }),
  );
  probot.on("installation_repositories.added", async ({ payload }) => {
    const installation = payload.installation.id;
    for (const { id, full_name: name } of payload.repositories_added.filter((each) => rules.serves(each.full_name))) {
      const repository = await store.repositories.keyOf({ id, name, installation });
      await acceptCutOff(store, { installation, repository, github: { id, name } });
    }
    wake();
  });
  probot.on("installation_repositories.removed", async ({ payload }) => {
    const installation = payload.installation.id;
    for (const { id, full_name: name } of payload.repositories_removed) {
      if (id === undefined || name === undefined) continue;
      // A transfer to another installation is announced as a removal too. Its records then go with it.
      const now = await deliveries.repositoryAt(name);
      const moved = now?.id === id && rules.serves(now.name);
      const repository = await store.repositories.keyOf(moved ? now : { id, name });
      await store.housekeeping.purge({ installation, repository });
    }
  });
}

function hearIssues({ on, accept, textOf, store, secrets, commands }: Listener): void {
  on("issues.labeled", async ({ issue, label, sender }, origin, delivery) => {
    if (!label || issue.pull_request || isBot(sender)) return;
    const seen = { issue: issue.number, title: issue.title, body: issue.body ?? "", at: timeOf(issue.updated_at) };
    await accept({ ...origin, ...seen, delivery, kind: "label", label: label.name });
  });

  on("issue_comment.created", async ({ issue, comment: { id, body, created_at }, sender }, origin) => {
    if (isBot(sender)) return;
    const text = await textOf({ body });
    const where = { ...origin, issue: issue.number };
    const answer = commandIn(text, commands) ? null : { isAnswer: true as const };
    if (answer) {
      await store.hear(where, { id, author: sender.login, body: secrets.hide(text) });
      // The issue's author may well begin their answer with the name of the maintainer who labelled it.
      if (sender.login !== issue.user?.login && isSaidToSomebodyElse(text)) return;
      if (!(await store.backlog.openQuestion(where))) return;
    }
    const comment = { kind: "issue", id } as const;
    const said = { ...where, ...answer, delivery: `comment-${id}`, at: timeOf(created_at), comment, text };
    await accept(
      issue.pull_request
        ? { ...said, kind: "pull-comment", pull: issue.number }
        : { ...said, kind: "comment", title: issue.title, body: issue.body ?? "" },
    );
  });

  on(["issues.unlabeled", "issues.closed", "issues.deleted", "issues.transferred"], async (payload, origin) => {
    const { installation, repository } = origin;
    const scope = { installation, repository, issue: payload.issue.number, at: timeOf(payload.issue.updated_at) };
    if (payload.action !== "unlabeled") await store.cancel({ ...scope, reason: `the issue was ${payload.action}` });
    else if (payload.label)
      await store.cancel({ ...scope, label: payload.label.name, reason: "the label was removed" });
  });
}

function hearPullRequests({ on, accept, store, login }: Listener): void {
  on(["pull_request.opened", "pull_request.reopened", "pull_request.closed"], async (payload, origin, delivery) => {
    const { installation, repository } = origin;
    const { number, state, merged, updated_at } = payload.pull_request;
    // Anyone's may have mended the settings.
    if (merged) await store.reviveRepository(repository);
    const isOwn = await isOwnPull(payload.pull_request, payload.repository, login);
    const issue = isOwn ? issueOfBranch(payload.pull_request.head.ref) : null;
    const at = timeOf(updated_at);
    if (issue) await store.recordPullRequest({ repository, number, issue, state: merged ? "merged" : state, at });
    if (issue && !merged && payload.action !== "opened")
      await accept({ ...origin, delivery: `${delivery}-state`, at, issue, kind: "pull-state", number });
    if (state === "open") return;
    const reason = `the pull request was ${merged ? "merged" : "closed"}`;
    await store.cancel({ installation, repository, issue: number, at, reason, ...(!issue && { kind: UNASKED_KIND }) });
  });

  on(
    ["pull_request.opened", "pull_request.reopened", "pull_request.synchronize"],
    async (payload, origin, delivery) => {
      const { pull_request: pull, repository, sender } = payload;
      // Other bots do change the settings, and from branches of their own.
      if (isBot(sender) && (await isOwnPull(pull, repository, login))) return;
      const at = timeOf(pull.updated_at);
      await accept({ ...origin, delivery, at, issue: pull.number, kind: "pull-push", commit: pull.head.sha });
    },
  );

  on("pull_request.ready_for_review", async ({ pull_request: pull, repository }, origin, delivery) => {
    if (!(await isOwnPull(pull, repository, login))) return;
    const at = timeOf(pull.updated_at);
    await accept({ ...origin, delivery, at, issue: pull.number, kind: "pull-ready", commit: pull.head.sha });
  });
}

/** A base that moves may leave Fix-Me's pull requests in conflict. A merge tells of it even to an App without `push`. */
function hearBases({ on, accept, store }: Listener): void {
  async function acceptPush(origin: Origin, branch: string, commit: string): Promise<void> {
    for (const { number } of await store.pullRequests(origin.repository, "open")) {
      const delivery = `base-${origin.github?.id}-${number}-${branch}-${commit}`;
      await accept({ ...origin, delivery, at: Date.now(), issue: number, kind: "base-push", branch });
    }
  }

  on("push", async ({ ref, after, deleted, repository }, origin) => {
    // Most pushes are to other people's branches. Any other base is heard of through the merges into it.
    if (!deleted && ref === `refs/heads/${repository.default_branch}`)
      await acceptPush(origin, repository.default_branch, after);
  });
  on("pull_request.closed", async ({ pull_request: pull }, origin) => {
    if (pull.merged) await acceptPush(origin, pull.base.ref, pull.merge_commit_sha ?? pull.head.sha);
  });
}

/** A review's events come in any order. All that ask for work share one key, so that they make one run. */
function hearReviews({ on, accept, textOf, store, commands }: Listener): void {
  on("pull_request_review.submitted", async ({ pull_request: pull, review, sender }, origin) => {
    const text = await textOf(review);
    const command = commandIn(text, commands);
    const requestsChanges = review.state.toLowerCase() === "changes_requested" && issueOfBranch(pull.head.ref);
    if (isBot(sender) || !(command || requestsChanges)) return;
    const delivery = `${command && command.kind !== "run" ? "summary" : "review"}-${review.id}`;
    const where = { ...origin, issue: pull.number, pull: pull.number, at: timeOf(review.submitted_at) };
    await accept({ ...where, delivery, kind: "review", review: review.id, text });
  });

  on("pull_request_review_comment.created", async ({ pull_request: pull, comment, sender }, origin) => {
    const { id, pull_request_review_id: review, in_reply_to_id: thread = id } = comment;
    const text = await textOf(comment);
    const command = commandIn(text, commands);
    // Only the thread says whether Fix-Me asked something there, so intake looks.
    const mayAnswer = thread !== id && !isSaidToSomebodyElse(text);
    if (
      isBot(sender) ||
      !(command || (mayAnswer && (await store.backlog.hasFollowedUp({ ...origin, issue: pull.number }))))
    )
      return;
    const said = { comment: { kind: "line", id } as const, thread, text, ...(!command && { isAnswer: true as const }) };
    const where = { ...origin, issue: pull.number, pull: pull.number, at: timeOf(comment.created_at) };
    await accept(
      command?.kind === "run" && review
        ? { ...where, delivery: `review-${review}`, kind: "review", review, text: "" }
        : { ...where, ...said, delivery: `line-${id}`, kind: "pull-comment" },
    );
  });
}

/** CI's events are credited to bots, Fix-Me among them, and nearly all are about other branches. */
function hearCi({ on, accept, store }: Listener, appId: number): void {
  async function acceptEnding(
    origin: Origin,
    delivery: string,
    { result, commit, branches, pulls }: CiEnding,
  ): Promise<void> {
    if (result === "pending") return;
    // A job that did not fail may be the last that a partly tested pull request was waiting for.
    const how = FAILURES.includes(result ?? "") ? {} : { noFailure: true as const };
    const named = pulls.flatMap((pull) => (pull && issueOfBranch(pull.head.ref) ? pull.number : []));
    // A status names only branches. Intake drops a pull request whose head is another commit.
    const issues = branches.flatMap((branch) => issueOfBranch(branch ?? "") ?? []);
    const open = issues.length > 0 ? await store.pullRequests(origin.repository, "open") : [];
    const recorded = open.filter(({ issue }) => issues.includes(issue)).map(({ number }) => number);
    for (const pull of new Set([...named, ...recorded])) {
      const where = { ...origin, issue: pull, pull, at: Date.now() };
      await accept({ ...where, ...how, delivery: `${delivery}-${pull}`, kind: "ci", commit });
    }
  }

  on("check_run.completed", async ({ check_run: run }, origin, delivery) => {
    if (run.app?.id === appId) return;
    const where = { commit: run.head_sha, branches: [run.check_suite?.head_branch], pulls: run.pull_requests ?? [] };
    await acceptEnding(origin, delivery, { ...where, result: run.conclusion });
  });
  on("workflow_run.completed", ({ workflow_run: run }, origin, delivery) => {
    const where = { commit: run.head_sha, branches: [run.head_branch], pulls: run.pull_requests ?? [] };
    return acceptEnding(origin, delivery, { ...where, result: run.conclusion });
  });
  on("status", ({ state, sha, branches }, origin, delivery) =>
    acceptEnding(origin, delivery, {
      result: state,
      commit: sha,
      branches: branches.map(({ name }) => name),
      pulls: [],
    }),
  );
}

function isBot(user: { type?: string } | null): boolean {
  return user?.type === "Bot";
}

/** Anyone can give a fork's branch the name that Fix-Me would. Under a prefix from the settings, so can another bot. */
async function isOwnPull(
  { user, head }: PullPayload,
  repository: { id: number },
  login: WebhookDeps["login"],
): Promise<boolean> {
  if (!isBot(user) || head.repo?.id !== repository.id) return false;
  return hasUsualPrefix(head.ref) || user?.login === (await login());
}

/** GitHub's own clock orders events that arrive out of order. */
function timeOf(stamp: string | null): number {
  return Date.parse(stamp ?? "") || Date.now();
}
