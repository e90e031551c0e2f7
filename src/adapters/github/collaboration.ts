import { rethrowOutage } from "../../core/errors.js";
import type { Collaboration } from "../../core/ports/collaboration.js";
import { ensureCommit, ensureHistory, fetchBranch, pushedAt, releaseWorkflows } from "./branch.js";
import { fetchAnyCommit } from "./checkout.js";
import { ensureCheck, readCheck } from "./checks.js";
import { readCi, readJobLog, readWorkflowRuns } from "./ci.js";
import { proposedConfig } from "./config-files.js";
import { persist, unlessForbidden, unlessRefused } from "./faults.js";
import { githubForge } from "./forge.js";
import { openIssues, readComments } from "./issue.js";
import { ensureLabel, isOpen } from "./labels.js";
import { commitsSince, heldCommits, isOwnCommit } from "./own-commits.js";
import type { GitHubProject } from "./project.js";
import { openPullRequests, pullRequestsClaiming, readPullRequest } from "./pull-request.js";
import { ensureReply, ensureResolved, ensureSuggestions, readReview, readThreads, resolvedThreads } from "./threads.js";

export function githubCollaboration(project: GitHubProject, issue: number): Collaboration {
  const { account, name, fullName } = project;
  const step = <T>(doing: string, work: () => Promise<T>): Promise<T> => persist(account, doing, work);

  return {
    ...githubForge(project, issue),
    async react({ kind, id }, content) {
      const { reactions } = account.api.rest;
      const create = kind === "line" ? reactions.createForPullRequestReviewComment : reactions.createForIssueComment;
      await create({ ...name, comment_id: id, content }).catch(() => {});
    },
    defaultBranch: () => step(`read ${fullName}`, async () => (await project.details()).default_branch),
    readPullRequest: (pull) => step(`read ${fullName}#${pull}`, () => readPullRequest(project, pull)),
    openPullRequests: () => step(`list the pull requests of ${fullName}`, () => openPullRequests(project)),
    pullRequestsClaiming: (number) =>
      step(`list the pull requests of ${fullName}`, () => pullRequestsClaiming(project, number)),
    openIssues: (label, limit) => step(`list the issues of ${fullName}`, () => openIssues(project, label, limit)),
    readDiscussion: (pull) => step(`read the comments on ${fullName}#${pull}`, () => readComments(project, pull)),
    readReview: (pull, review) => step(`read a review of ${fullName}#${pull}`, () => readReview(project, pull, review)),
    async readThreads(pull) {
      // A review is better answered whole than not at all.
      const resolved = await resolvedThreads(project, pull).catch((error: unknown) => {
        rethrowOutage(error);
        return new Set<string>();
      });
      return step(`read the reviews of ${fullName}#${pull}`, () => readThreads(project, pull, resolved));
    },
    ensureReply: (reply) => step("answer a review comment", () => ensureReply(project, reply)),
    fetchBranch: (branch) => step(`fetch ${branch}`, () => fetchBranch(project, branch)),
    fetchCommit: (commit, signal) =>
      persist(account, `fetch ${fullName}`, () => fetchAnyCommit(project, commit, signal), signal),
    ensureCommit: (request) => step(`push ${request.branch}`, () => ensureCommit(project, request)),
    ensureHistory: (request) => step(`push ${request.branch}`, () => ensureHistory(project, request)),
    ensureSuggestions: (review) => step("suggest a change", () => ensureSuggestions(project, review)),
    ensureResolved: (pull, threads) =>
      step("resolve a review's threads", () => ensureResolved(project, pull, threads)).catch(rethrowOutage),
    ensureLabel: (wanted, among) => step("label the issue", () => ensureLabel(project, issue, wanted, among)),
    isOpen: (number, label) => step(`read ${fullName}#${number}`, () => isOpen(project, number, label)),
    commitsBetween: (base, head) =>
      step(`read ${fullName}`, async () => commitsSince(await project.mirror(), [base], head)),
    isOwnCommit: (commit) => step(`read ${fullName}`, async () => isOwnCommit(await project.mirror(), commit)),
    heldCommits: (base, head) => step(`read ${fullName}`, async () => heldCommits(await project.mirror(), base, head)),
    pushedAt: (branch, commit) => step(`read the pushes to ${branch}`, () => pushedAt(project, branch, commit)),
    releaseWorkflows: (branch, head, signOff) =>
      step(`push ${branch}`, () => releaseWorkflows(project, { branch, head, signOff })),
    async ensureCheck(request) {
      await step("write a check run", () => ensureCheck(project, request).catch(unlessForbidden));
    },
    readCheck: (commit, check) =>
      step("read a check run", () => readCheck(project, commit, check).catch(unlessRefused)),
    readCi: (commit) => step(`read the checks of ${fullName}`, () => readCi(project, commit)),
    readWorkflowRuns: (commit) =>
      step(`read the workflow runs of ${fullName}`, () => readWorkflowRuns(project, commit)),
    readJobLog: (job, options) => step("read a job's log", () => readJobLog(project, job, options?.toError)),
    proposedConfig: (pull, commit) =>
      step(`read the files of ${fullName}#${pull}`, () => proposedConfig(project, pull, commit)),
  };
}
