import type { RestEndpointMethodTypes } from "@octokit/rest";
import { claimsIssue } from "../../core/claims.js";
import type { PullRequestState } from "../../core/ports/collaboration.js";
import type { PullRequestRequest } from "../../core/ports/forge.js";
import { hasUsualPrefix, issueOfBranch } from "../../core/run.js";
import type { Identity } from "./account.js";
import { isBot } from "./comments.js";
import { hasStatus, Overtaken, persist, unlessMissing, unlessRefused } from "./faults.js";
import type { GitHubProject } from "./project.js";

type Pulls = RestEndpointMethodTypes["pulls"];
type Pull = Pulls["list"]["response"]["data"][number] | Pulls["create"]["response"]["data"];

const MAX_TITLE = 256;

// REST cannot change whether a pull request is a draft.
const TO_DRAFT =
  "mutation ToDraft($id: ID!) { convertPullRequestToDraft(input: { pullRequestId: $id }) { clientMutationId } }";
const TO_READY =
  "mutation ToReady($id: ID!) { markPullRequestReadyForReview(input: { pullRequestId: $id }) { clientMutationId } }";

export async function ensurePullRequest(project: GitHubProject, wanted: PullRequestRequest): Promise<Pull> {
  const request = { ...wanted, title: [...wanted.title].slice(0, MAX_TITLE).join("") };
  const open = await openFrom(project, request.branch);
  const existing = open.find(({ base }) => base?.ref === request.base) ?? open[0];
  if (!existing) return create(project, request);
  await update(project, existing, request);
  return existing;
}

export async function readPullRequest(
  { account, name }: GitHubProject,
  number: number,
): Promise<PullRequestState | null> {
  const reply = await account.api.rest.pulls.get({ ...name, pull_number: number }).catch(unlessMissing);
  return reply && stateOf(reply.data, await account.identity());
}

export async function openPullRequests(project: GitHubProject): Promise<PullRequestState[]> {
  return (await allOpen(project)).filter(({ own }) => own);
}

/** GitHub's own links between pull requests and issues would leave out those for any branch but the default one. */
export async function pullRequestsClaiming(project: GitHubProject, issue: number): Promise<PullRequestState[]> {
  // Whoever lends Fix-Me a personal token writes pull requests of their own too.
  const isOwn = ({ own, author, branch }: PullRequestState): boolean =>
    own && (author?.endsWith("[bot]") || hasUsualPrefix(branch));
  return (await allOpen(project))
    .map((pull) => ({ ...pull, own: isOwn(pull) }))
    .filter((pull) => (pull.own ? issueOfBranch(pull.branch) === issue : claimsIssue(pull, project.fullName, issue)));
}

async function allOpen({ account: { api, identity }, name }: GitHubProject): Promise<PullRequestState[]> {
  const pulls = await api.paginate(api.rest.pulls.list, { ...name, state: "open", per_page: 100 });
  const self = await identity();
  return pulls.map((pull) => stateOf(pull, self));
}

/** The branch that `branch` is to be merged into. */
export async function targetOf(project: GitHubProject, branch: string): Promise<string> {
  const [pull] = await openFrom(project, branch);
  return pull?.base.ref ?? (await project.details()).default_branch;
}

function stateOf(pull: Pull, { login }: Identity): PullRequestState {
  const { number, html_url, user, head, base, title, body, draft } = pull;
  const byFixMe = login ? user?.login === login : isBot({ user }) && hasUsualPrefix(head.ref);
  return {
    number,
    url: html_url,
    state: pull.state === "open" ? "open" : pull.merged_at ? "merged" : "closed",
    // Anyone can give a branch the name that Fix-Me would.
    own: byFixMe && head.repo?.id === base.repo?.id,
    isFork: head.repo?.id !== base.repo?.id,
    branch: head.ref,
    head: head.sha,
    base: base.ref,
    title,
    body: body ?? "",
    draft: Boolean(draft),
    author: user?.login ?? null,
    baseCommit: base.sha,
    // On an open pull request, this field names a trial merge.
    mergeCommit: (pull.merged_at && pull.merge_commit_sha) || null,
  };
}

async function openFrom(project: GitHubProject, branch: string): Promise<Pull[]> {
  const owner = (await project.details()).owner?.login ?? project.name.owner;
  const { data } = await project.account.api.rest.pulls.list({
    ...project.name,
    head: `${owner}:${branch}`,
    state: "open",
  });
  return data.filter(({ head }) => (head?.ref ?? branch) === branch);
}

/** The pull request stands without a reviewer, so no refusal here fails the run. */
export async function requestReview({ account, name }: GitHubProject, pull: Pull, reviewer: string): Promise<void> {
  if (pull.requested_reviewers?.some(({ login }) => login === reviewer)) return;
  const team = reviewer.split("/")[1];
  const who = team ? { team_reviewers: [team] } : { reviewers: [reviewer] };
  await persist(account, "ask for a review", () =>
    account.api.rest.pulls.requestReviewers({ ...name, pull_number: pull.number, ...who }).catch(unlessRefused),
  );
}

async function create(project: GitHubProject, request: PullRequestRequest): Promise<Pull> {
  const { branch, base, title, body, draft } = request;
  try {
    return (await project.account.api.rest.pulls.create({ ...project.name, head: branch, base, title, body, draft }))
      .data;
  } catch (error) {
    if (!hasStatus(error, 422)) throw error;
    if (/already exists/i.test(error.message)) throw new Overtaken(error.message);
    if (draft && /draft/i.test(error.message)) return create(project, { ...request, draft: false });
    throw error;
  }
}

async function update(
  { account: { api }, name }: GitHubProject,
  pull: Pull,
  request: PullRequestRequest,
): Promise<void> {
  const { title, body, base, draft } = request;
  const retarget = pull.base?.ref !== base;
  if (retarget || pull.title !== title || (pull.body ?? "") !== body) {
    await api.rest.pulls.update({ ...name, pull_number: pull.number, title, body, ...(retarget && { base }) });
  }
  if (Boolean(pull.draft) === draft) return;
  // Not every plan has drafts, and the body already says what was not verified.
  await api.graphql(draft ? TO_DRAFT : TO_READY, { id: pull.node_id }).catch(unlessRefused);
}
