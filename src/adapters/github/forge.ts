import pLimit from "p-limit";
import type { Forge } from "../../core/ports/forge.js";
import { readAttachment } from "./attachments.js";
import { branchName, checkPush } from "./before-push.js";
import { ensureBranch, foreignCommits } from "./branch.js";
import { checkout } from "./checkout.js";
import { ensureComment, type KnownComments } from "./comments.js";
import { readConfigFiles } from "./config-files.js";
import { wasEditedByOutsider } from "./editors.js";
import { persist } from "./faults.js";
import { unlessGone } from "./follow.js";
import { mayWrite, readIssue } from "./issue.js";
import { addLabels } from "./labels.js";
import { readLinked } from "./linked.js";
import type { GitHubProject } from "./project.js";
import { ensurePullRequest, requestReview } from "./pull-request.js";

export function githubForge(project: GitHubProject, issue: number): Forge {
  const { account, fullName } = project;
  const known: KnownComments = new Map();
  // Overlapping calls for one key would each find no comment, or land out of order.
  const inTurn = pLimit(1);
  let base: string | null = null;

  return {
    readIssue: () => persist(account, `read ${fullName}#${issue}`, () => readIssue(project, issue)).catch(unlessGone),
    readLinked: (number) => persist(account, `read ${fullName}#${number}`, () => readLinked(project, number)),
    wasEditedByOutsider: (number) =>
      persist(account, `read ${fullName}#${number}`, () => wasEditedByOutsider(project, number)),
    mayWrite: (login) => persist(account, `check a permission on ${fullName}`, () => mayWrite(project, login)),
    readConfigFiles: () => persist(account, `read the settings of ${fullName}`, () => readConfigFiles(project)),
    readAttachment: (url) => readAttachment(project, issue, url),
    checkout(branch, signal, starter) {
      base = branch;
      return persist(account, `fetch ${fullName}`, () => checkout(project, branch, signal, starter), signal);
    },
    branchName: (usual) => persist(account, `fetch ${fullName}`, () => branchName(project, usual)),
    checkPush: (branch, from) => persist(account, `push ${branch}`, () => checkPush(project, branch, from)),
    foreignCommits: (branch, from) => persist(account, `fetch ${branch}`, () => foreignCommits(project, branch, from)),
    ensureBranch: (request) => persist(account, `push ${request.name}`, () => ensureBranch(project, request, base)),
    async ensurePullRequest(request) {
      const pull = await persist(account, "open the pull request", () => ensurePullRequest(project, request));
      const { labels = [], reviewers = [] } = request.extras ?? {};
      // One at a time, since GitHub refuses them all for one that may not review.
      for (const reviewer of new Set(reviewers.concat(request.reviewer ?? [])))
        await requestReview(project, pull, reviewer);
      if (labels.length > 0)
        await persist(account, "label the pull request", () => addLabels(project, pull.number, labels));
      return { number: pull.number, url: pull.html_url };
    },
    ensureComment({ key, body, on }) {
      const comment = { key, body, thread: on?.number ?? issue };
      return inTurn(() => persist(account, "write a comment", () => ensureComment(project, comment, known)));
    },
  };
}
