import type { RestEndpointMethodTypes } from "@octokit/rest";
import pLimit from "p-limit";
import { withMentionAsCommand } from "../../core/command.js";
import type { IssueComment } from "../../core/issue.js";
import type { ListedIssue } from "../../core/ports/collaboration.js";
import type { Forge } from "../../core/ports/forge.js";
import { QUESTION_KEY } from "../../core/question.js";
import { isBot, isOwn, listComments, MARKER, withoutMarker } from "./comments.js";
import { unlessMissing, unlessRefused } from "./faults.js";
import type { GitHubProject } from "./project.js";

type IssueJson = RestEndpointMethodTypes["issues"]["get"]["response"]["data"];
type Authored = { user: { login: string } | null; author_association?: string };

const MOST_LOOKUPS = 10;
const MOST_PAGES = 10;

/** An issue or a pull request. Null when it is gone, or has moved to another repository. */
export async function issueAt(project: GitHubProject, number: number): Promise<IssueJson | null> {
  const { account, name } = project;
  const reply = await account.api.rest.issues.get({ ...name, issue_number: number }).catch(unlessMissing);
  if (!reply) return null;
  // GitHub redirects both when the issue has moved and when its repository has been renamed.
  const redirected = !reply.url.endsWith(`/repos/${project.fullName}/issues/${number}`);
  const hasMoved = redirected && reply.data.repository_url !== (await account.api.rest.repos.get({ ...name })).data.url;
  return hasMoved ? null : reply.data;
}

export async function readIssue(project: GitHubProject, number: number): ReturnType<Forge["readIssue"]> {
  const issue = await issueAt(project, number);
  if (!issue || issue.pull_request) return null;
  const { title, body, user, state, labels = [] } = issue;
  return {
    number,
    title,
    body: body ?? "",
    author: user?.login ?? null,
    open: state !== "closed",
    labels: labels.map((label) => (typeof label === "string" ? label : (label.name ?? ""))),
    comments: await readComments(project, number),
  };
}

export async function openIssues(
  { account: { api }, name }: GitHubProject,
  label: string | null,
  limit: number,
): Promise<ListedIssue[]> {
  const query = { ...name, state: "open", sort: "created", direction: "asc", per_page: 100 } as const;
  const found: ListedIssue[] = [];
  for await (const { data } of api.paginate.iterator(api.rest.issues.listForRepo, {
    ...query,
    ...(label !== null && { labels: label }),
  })) {
    const issues = data.filter((each) => !each.pull_request && !isBot(each));
    found.push(...issues.map(({ number, title, body, comments }) => ({ number, title, body: body ?? "", comments })));
    if (found.length >= limit) break;
  }
  return found.slice(0, limit);
}

/** `permission` folds maintain into write and triage into read. Where GitHub will not say, the answer is no. */
export async function mayWrite(project: GitHubProject, login: string): Promise<boolean> {
  return ["write", "admin"].includes(await permissionOf(project, login));
}

export async function mayRead(project: GitHubProject, login: string): Promise<boolean> {
  return ["read", "write", "admin"].includes(await permissionOf(project, login));
}

async function permissionOf({ account, name }: GitHubProject, username: string): Promise<string> {
  const reply = await account.api.rest.repos.getCollaboratorPermissionLevel({ ...name, username }).catch(unlessRefused);
  return reply?.data.permission ?? "none";
}

/** People's comments, and Fix-Me's own questions. */
export async function readComments(project: GitHubProject, number: number): Promise<IssueComment[]> {
  const [all, identity] = await Promise.all([listComments(project, number), project.account.identity()]);
  const peoples = new Set(all.filter((comment) => !isBot(comment) && !isOwn(comment, identity)));
  const writers = await writersAmong(project, [...peoples]);
  return all.flatMap((comment): IssueComment[] => {
    const [author, body] = [comment.user?.login ?? "ghost", comment.body ?? ""];
    if (peoples.has(comment))
      return [{ author, body: withMentionAsCommand(body, identity.login), trusted: writers.has(author) }];
    const isQuestion = isOwn(comment, identity) && body.startsWith(MARKER + QUESTION_KEY);
    return isQuestion ? [{ author, body: withoutMarker(body), trusted: false, own: true }] : [];
  });
}

/**
 * Who may write, of those who wrote these texts, in a bounded number of requests. `author_association` cannot say: a
 * member may only read, and a private member looks like a stranger. Whoever GitHub does not vouch for is left out.
 */
export async function writersAmong(project: GitHubProject, texts: Authored[]): Promise<Set<string>> {
  const likeliestFirst = texts.toReversed().toSorted((a, b) => Number(isAssociated(b)) - Number(isAssociated(a)));
  const people = [...new Set(likeliestFirst.flatMap(({ user }) => user?.login ?? []))];
  const listed = people.length > MOST_LOOKUPS ? await listWriters(project) : null;
  if (listed?.isWhole) return listed.writers;
  const asked = people.filter((login) => !listed?.writers.has(login)).slice(0, MOST_LOOKUPS);
  const limit = pLimit(4);
  const may = await Promise.all(asked.map((login) => limit(mayWrite, project, login)));
  return new Set([...(listed?.writers ?? []), ...asked.filter((_, index) => may[index])]);
}

function isAssociated({ author_association = "" }: Authored): boolean {
  return ["OWNER", "MEMBER", "COLLABORATOR"].includes(author_association);
}

/** Null where GitHub will not list them. */
async function listWriters({
  account: { api },
  name,
}: GitHubProject): Promise<{ writers: Set<string>; isWhole: boolean } | null> {
  let pages = 0;
  const writers = await api
    .paginate(api.rest.repos.listCollaborators, { ...name, permission: "push", per_page: 100 }, ({ data }, done) => {
      if (++pages === MOST_PAGES) done();
      return data.filter(({ permissions }) => permissions?.push).map(({ login }) => login);
    })
    .catch(unlessRefused);
  return writers && { writers: new Set(writers), isWhole: pages < MOST_PAGES };
}
