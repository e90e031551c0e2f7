import type { LinkedIssue } from "../../core/issue.js";
import { clip } from "../../core/text.js";
import { wasEditedByOutsider } from "./editors.js";
import { unlessRefused } from "./faults.js";
import { issueAt, mayWrite, readComments } from "./issue.js";
import type { GitHubProject } from "./project.js";

const MOST_FILES = 20;
const LONGEST_DIFF = 20_000;

/** Anyone can write down a number, so one that GitHub refuses to show is passed over. */
export async function readLinked(project: GitHubProject, number: number): Promise<LinkedIssue | null> {
  const issue = await issueAt(project, number).catch(unlessRefused);
  if (!issue) return null;
  const { title, body, user, state, pull_request: pull } = issue;
  const isWriters = user !== null && (await mayWrite(project, user.login));
  return {
    number,
    kind: pull ? "pull request" : "issue",
    state: state === "open" ? "open" : pull?.merged_at ? "merged" : "closed",
    title,
    body: body ?? "",
    author: user?.login ?? null,
    trusted: isWriters && (Boolean(pull) || !(await wasEditedByOutsider(project, number))),
    comments: await readComments(project, number),
    diff: pull ? await diffOf(project, number) : "",
  };
}

async function diffOf({ account, name }: GitHubProject, pull_number: number): Promise<string> {
  const query = { ...name, pull_number, per_page: MOST_FILES };
  const files = (await account.api.rest.pulls.listFiles(query).catch(unlessRefused))?.data ?? [];
  return clip(files.map(({ filename, patch = "" }) => `--- ${filename}\n${patch}`).join("\n"), LONGEST_DIFF);
}
