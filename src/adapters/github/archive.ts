import { remembered } from "../../core/memo.js";
import type { Archive, SolvedIssue } from "../../core/ports/archive.js";
import { unpublished } from "../git/unpublished.js";
import { readAttachment } from "./attachments.js";
import { checkout } from "./checkout.js";
import { readConfigFiles } from "./config-files.js";
import { issueBefore } from "./earlier-text.js";
import { persist } from "./faults.js";
import { mayWrite } from "./issue.js";
import { baseOf } from "./merge-base.js";
import type { GitHubProject } from "./project.js";
import {
  CLOSED_ISSUES,
  type ClosedIssue,
  type ClosedIssues,
  ISSUE_AND_PULL,
  type IssueAndPull,
  nodesOf,
  queryRepository,
} from "./queries.js";
import { ensureReport } from "./report-issue.js";

/** Of 50 closed issues each. */
const MOST_PAGES = 40;

/** Take a new one for each tuning. `signal` ends whatever it is waiting for. */
export function githubArchive(project: GitHubProject, signal: AbortSignal): Archive {
  const { account, name, fullName } = project;
  const step = <T>(doing: string, work: () => Promise<T>): Promise<T> => persist(account, doing, work, signal);
  const tip = remembered(() => step(`fetch ${fullName}`, () => checkout(project, null, signal)));
  const reading = `read the closed issues of ${fullName}`;
  const writers = new Map<string, boolean>();

  async function isWriter(login: string): Promise<boolean> {
    if (!writers.has(login))
      writers.set(login, await step(`check a permission on ${fullName}`, () => mayWrite(project, login)));
    return writers.get(login) === true;
  }

  return {
    readConfigFiles: () => step(`read the settings of ${fullName}`, () => readConfigFiles(project)),
    ensureReport: (report) => step("write the tuning report", () => ensureReport(project, report)),

    async closedSince(at) {
      const { api } = account;
      const query = { ...name, state: "closed", since: new Date(at).toISOString(), per_page: 100 } as const;
      const closed = await step(`list the closed issues of ${fullName}`, () =>
        api.paginate(api.rest.issues.listForRepo, query, ({ data }) =>
          data.map(({ number, pull_request }) => [number, { merged: Boolean(pull_request?.merged_at) }] as const),
        ),
      );
      return new Map(closed);
    },

    async solvedIssues() {
      const solved: SolvedIssue[] = [];
      let after: string | null = null;
      for (let page = 0; page < MOST_PAGES; page++) {
        const { issues }: ClosedIssues = await queryRepository(project, reading, CLOSED_ISSUES, { after }, signal);
        solved.push(...nodesOf(issues).flatMap(asSolved));
        if (!issues.pageInfo.hasNextPage) break;
        after = issues.pageInfo.endCursor;
      }
      return solved.sort((a, b) => b.mergedAt - a.mergedAt || a.issue - b.issue);
    },

    async stateBeforeFix(solved) {
      const numbers = { issue: solved.issue, pullRequest: solved.pullRequest };
      const data = await queryRepository<IssueAndPull>(project, reading, ISSUE_AND_PULL, numbers, signal);
      const own = nodesOf(data.pullRequest.commits).map(({ commit }) => commit);
      const base = await baseOf(await project.mirror(), (await tip()).commit, solved.merge, own);
      if (!base) return "off-branch";
      const issue = await issueBefore(data.pullRequest.createdAt, solved.issue, data.issue, isWriter);
      return issue ? { base, issue } : "later-text";
    },

    async forgeAt(commit, issue) {
      const past = { ...(await tip()), commit, trustedCommit: commit };
      return {
        readIssue: async () => ({ ...issue, open: true, labels: [] }),
        mayWrite: async () => true,
        readConfigFiles: async () => [],
        readAttachment: (url) => readAttachment(project, issue.number, url),
        checkout: async () => past,
        ...unpublished(project.mirror),
      };
    },
  };
}

function asSolved({ number, repository, closedByPullRequestsReferences }: ClosedIssue): SolvedIssue[] {
  const [pull, ...others] = nodesOf(closedByPullRequestsReferences).filter(({ mergedAt }) => mergedAt !== null);
  if (!pull?.mergeCommit || others.length > 0 || pull.repository.id !== repository.id) return [];
  const merge = { merge: pull.mergeCommit.oid, mergedAt: Date.parse(pull.mergedAt ?? "") };
  return [{ issue: number, pullRequest: pull.number, branch: pull.headRefName, ...merge }];
}
