import pLimit from "p-limit";
import type { IssueComment } from "../../core/issue.js";
import type { Forge } from "../../core/ports/forge.js";
import { isBot, isOwn, listComments } from "./comments.js";
import { unlessMissing, unlessRefused } from "./faults.js";
import type { Project } from "./project.js";

export async function readIssue(project: Project, number: number): ReturnType<Forge["readIssue"]> {
  const { account, name } = project;
  const reply = await account.api.rest.issues.get({ ...name, issue_number: number }).catch(unlessMissing);
  if (!reply || reply.data.pull_request) return null;
  const { title, body, user, state, labels = [], repository_url } = reply.data;
  // GitHub redirects both when the issue has moved and when its repository has been renamed.
  const redirected = !reply.url.endsWith(`/repos/${project.fullName}/issues/${number}`);
  if (redirected && repository_url !== (await project.details()).url) return null;
  return {
    number,
    title,
    body: body ?? "",
    author: user?.login ?? null,
    open: state !== "closed",
    labels: labels.map((label) => (typeof label === "string" ? label : (label.name ?? ""))),
    comments: await peoplesComments(project, number),
  };
}

/** `permission` folds maintain into write and triage into read. Where GitHub will not say, the answer is no. */
export async function mayWrite({ account, name }: Project, username: string): Promise<boolean> {
  const reply = await account.api.rest.repos.getCollaboratorPermissionLevel({ ...name, username }).catch(unlessRefused);
  return reply?.data.permission === "write" || reply?.data.permission === "admin";
}

export async function peoplesComments(project: Project, number: number): Promise<IssueComment[]> {
  const [all, identity] = await Promise.all([listComments(project, number), project.account.identity()]);
  const comments = all
    .filter((comment) => !isBot(comment) && !isOwn(comment, identity))
    .map(({ user, body }) => ({ author: user?.login ?? "ghost", body: body ?? "" }));
  const writers = await writersAmong(
    project,
    comments.map(({ author }) => author),
  );
  return comments.map((comment) => ({ ...comment, trusted: writers.has(comment.author) }));
}

export async function writersAmong(project: Project, logins: string[]): Promise<Set<string>> {
  const people = [...new Set(logins)];
  const limit = pLimit(4);
  const may = await Promise.all(people.map((login) => limit(mayWrite, project, login)));
  return new Set(people.filter((_, index) => may[index]));
}
