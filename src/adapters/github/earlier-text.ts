import type { Issue, IssueComment } from "../../core/issue.js";
import { MARKER } from "./comments.js";
import { type EditedIssue, type EditedText, type IssueAndPull, nodesOf } from "./queries.js";

/** The issue as it read just before `moment`. Null when it did not exist yet, or that version of it was deleted. */
export async function issueBefore(
  moment: string,
  number: number,
  issue: IssueAndPull["issue"],
  mayWrite: (login: string) => Promise<boolean>,
): Promise<Issue | null> {
  const words = wordsBefore(moment, issue);
  if (!words) return null;
  const comments: IssueComment[] = [];
  for (const comment of nodesOf(issue.comments)) {
    const text = textBefore(moment, comment);
    if (text === null || comment.author?.__typename === "Bot" || text.startsWith(MARKER)) continue;
    const author = comment.author?.login ?? "ghost";
    comments.push({ author, body: text, trusted: await mayWrite(author) });
  }
  return { number, ...words, author: issue.author?.login ?? null, comments };
}

/** Its title and body alone. */
export function wordsBefore(moment: string, issue: EditedIssue): { title: string; body: string } | null {
  const body = textBefore(moment, issue);
  const renamed = nodesOf(issue.timelineItems).find(({ createdAt }) => !isBefore(createdAt, moment));
  return body === null ? null : { title: renamed?.previousTitle ?? issue.title, body };
}

function textBefore(moment: string, { body, createdAt, lastEditedAt, userContentEdits }: EditedText): string | null {
  if (isBefore(lastEditedAt ?? createdAt, moment)) return body;
  const [latest] = nodesOf(userContentEdits)
    .filter(({ editedAt }) => isBefore(editedAt, moment))
    .sort((a, b) => Date.parse(b.editedAt) - Date.parse(a.editedAt));
  return latest && !latest.deletedAt ? latest.diff : null;
}

function isBefore(time: string, moment: string): boolean {
  return Date.parse(time) < Date.parse(moment);
}
