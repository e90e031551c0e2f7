import type { RestEndpointMethodTypes } from "@octokit/rest";
import { withMentionAsCommand } from "../../core/command.js";
import type { ReviewThread } from "../../core/ports/collaboration.js";
import { isBot, isOwn, markerOf, withoutMarker } from "./comments.js";
import { unlessMissing } from "./faults.js";
import { writersAmong } from "./issue.js";
import type { Project } from "./project.js";
import { nodesOf, queryRepository, REVIEW_THREADS, type ReviewThreads } from "./queries.js";

type LineComment = RestEndpointMethodTypes["pulls"]["listReviewComments"]["response"]["data"][number];

export async function readReview({ account, name }: Project, pull_number: number, review_id: number): Promise<string> {
  const reply = await account.api.rest.pulls.getReview({ ...name, pull_number, review_id }).catch(unlessMissing);
  return withMentionAsCommand(reply?.data.body ?? "", (await account.identity()).login);
}

/** `resolved` holds the node ids of the first comments of resolved threads. */
export async function readThreads(project: Project, pull: number, resolved: Set<string>): Promise<ReviewThread[]> {
  const [comments, identity] = await Promise.all([listLineComments(project, pull), project.account.identity()]);
  const authorOf = ({ user }: LineComment): string => user?.login ?? "ghost";
  const writers = await writersAmong(
    project,
    comments.filter((comment) => !isBot(comment)),
  );
  return comments
    .filter(({ in_reply_to_id }) => !in_reply_to_id)
    .map((first) => ({
      path: first.path,
      line: first.subject_type === "file" ? null : (first.line ?? null),
      ...(first.start_line && { firstLine: first.start_line }),
      diffHunk: first.diff_hunk ?? "",
      resolved: resolved.has(first.node_id),
      comments: [first, ...comments.filter(({ in_reply_to_id }) => in_reply_to_id === first.id)].map((comment) => ({
        id: comment.id,
        review: comment.pull_request_review_id,
        author: authorOf(comment),
        body: withMentionAsCommand(withoutMarker(comment.body), identity.login),
        own: isOwn(comment, identity),
        trusted: writers.has(authorOf(comment)),
      })),
    }));
}

export async function resolvedThreads(project: Project, pull: number): Promise<Set<string>> {
  const doing = `read the reviews of ${project.fullName}#${pull}`;
  const resolved = new Set<string>();
  let after: string | null = null;
  do {
    const page: ReviewThreads = await queryRepository(project, doing, REVIEW_THREADS, { pull, after });
    const { reviewThreads } = page.pullRequest;
    for (const { isResolved, comments } of nodesOf(reviewThreads)) {
      if (isResolved) for (const { id } of nodesOf(comments)) resolved.add(id);
    }
    after = reviewThreads.pageInfo.hasNextPage ? reviewThreads.pageInfo.endCursor : null;
  } while (after);
  return resolved;
}

export async function ensureReply(
  project: Project,
  { pull, thread, key, body: text }: { pull: number; thread: number; key: string; body: string },
): Promise<void> {
  const { account, name } = project;
  const marker = markerOf(key);
  const body = `${marker}\n${text}`;
  const [comments, identity] = await Promise.all([listLineComments(project, pull), account.identity()]);
  const existing = comments.find(
    (comment) => comment.in_reply_to_id === thread && isOwn(comment, identity) && comment.body.startsWith(marker),
  );
  if (existing?.body.trimEnd() === body.trimEnd()) return;
  const { pulls } = account.api.rest;
  // A thread that has been deleted needs no answer.
  await (existing
    ? pulls.updateReviewComment({ ...name, comment_id: existing.id, body })
    : pulls.createReplyForReviewComment({ ...name, pull_number: pull, comment_id: thread, body })
  ).catch(unlessMissing);
}

/** Oldest first. */
async function listLineComments({ account: { api }, name }: Project, pull: number): Promise<LineComment[]> {
  const query = { ...name, pull_number: pull, per_page: 100 };
  return (await api.paginate(api.rest.pulls.listReviewComments, query).catch(unlessMissing)) ?? [];
}
