import type { Logger } from "pino";
import { messageOf } from "../../core/errors.js";
import type { Deliveries, Labelling } from "../../core/ports/deliveries.js";
import { isBot, isOwn, listComments } from "./comments.js";
import { wordsBefore } from "./earlier-text.js";
import { persist } from "./faults.js";
import type { GitHubProject } from "./project.js";
import { type EditedIssue, ISSUE_TEXT, queryRepository } from "./queries.js";

export async function labellings(
  project: GitHubProject,
  label: string,
  skip: Parameters<Deliveries["labelled"]>[2],
  log: Logger,
): Promise<Labelling[]> {
  const { account, name, fullName } = project;
  const { api } = account;
  const doing = `read the labelled issues of ${fullName}`;
  const query = { ...name, state: "open", labels: label, per_page: 100 } as const;
  const newestFirst = await persist(account, doing, () => api.paginate(api.rest.issues.listForRepo, query));
  const found: Labelling[] = [];
  for (const { number, title, body, updated_at, pull_request } of newestFirst.reverse()) {
    const updatedAt = Date.parse(updated_at);
    if (pull_request || skip(number, updatedAt)) continue;
    try {
      const last = await persist(account, doing, () => lastLabelling(project, number, label));
      if (!last) continue;
      const words = updatedAt <= last.at ? { title, body: body ?? "" } : await wordsAt(project, doing, last);
      if (words) found.push({ ...last, ...words });
    } catch (error) {
      log.warn({ repository: fullName, issue: number }, messageOf(error));
    }
  }
  return found;
}

async function wordsAt(
  project: GitHubProject,
  doing: string,
  { issue, at }: Pick<Labelling, "issue" | "at">,
): Promise<Pick<Labelling, "title" | "body"> | null> {
  const edited = await queryRepository<{ issue: EditedIssue }>(project, doing, ISSUE_TEXT, { issue });
  // Times are in whole seconds, and an issue is often opened and labelled within one.
  return wordsBefore(new Date(at + 1).toISOString(), edited.issue);
}

async function lastLabelling(
  project: GitHubProject,
  issue: number,
  label: string,
): Promise<Omit<Labelling, "title" | "body"> | null> {
  const { api, identity } = project.account;
  const events = await api.paginate(api.rest.issues.listEvents, {
    ...project.name,
    issue_number: issue,
    per_page: 100,
  });
  const last = events.findLast((each) => each.event === "labeled" && "label" in each && each.label.name === label);
  if (!last?.actor || isBot({ user: last.actor })) return null;
  const at = Date.parse(last.created_at);
  const [comments, self] = await Promise.all([listComments(project, issue), identity()]);
  const answered = comments.some((comment) => isOwn(comment, self) && Date.parse(comment.updated_at) >= at);
  return { id: String(last.id), issue, sender: last.actor.login, at, answered };
}
