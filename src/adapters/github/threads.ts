import type { RestEndpointMethodTypes } from "@octokit/rest";
import { withMentionAsCommand } from "../../core/command.js";
import type { Collaboration, ReviewThread } from "../../core/ports/collaboration.js";
import { isBot, isOwn, markerOf, withoutMarker } from "./comments.js";
import { unlessMissing, unlessRefused } from "./faults.js";
import { writersAmong } from "./issue.js";
import type { GitHubProject } from "./project.js";
import { nodesOf, queryRepository, REVIEW_THREADS, type ReviewThreads, type ThreadNode } from "./queries.js";

type LineComment = RestEndpointMethodTypes["pulls"]["listReviewComments"]["response"]["data"][number];

const RESOLVE = "mutation Resolve($id: ID!) { resolveReviewThread(input: { threadId: $id }) { clientMutationId } }";

export async function readReview(
  { account, name }: GitHubProject,
  pull_number: number,
  review_id: number,
): Promise<string> {
  const reply = await account.api.rest.pulls.getReview({ ...name, pull_number, review_id }).catch(unlessMissing);
  return withMentionAsCommand(reply?.data.body ?? "", (await account.identity()).login);
}

/** `resolved` holds the node ids of the first comments of resolved threads. */
export async function readThreads(
  project: GitHubProject,
  pull: number,
  resolved: Set<string>,
): Promise<ReviewThread[]> {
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

export async function resolvedThreads(project: GitHubProject, pull: number): Promise<Set<string>> {
  const threads = (await threadNodes(project, pull)).filter(({ isResolved }) => isResolved);
  return new Set(threads.flatMap(({ comments }) => nodesOf(comments).map(({ id }) => id)));
}

async function threadNodes(project: GitHubProject, pull: number): Promise<ThreadNode[]> {
  const doing = `read the reviews of ${project.fullName}#${pull}`;
  const threads: ThreadNode[] = [];
  let after: string | null = null;
  do {
    const page: ReviewThreads = await queryRepository(project, doing, REVIEW_THREADS, { pull, after });
    const { reviewThreads } = page.pullRequest;
    threads.push(...nodesOf(reviewThreads));
    after = reviewThreads.pageInfo.hasNextPage ? reviewThreads.pageInfo.endCursor : null;
  } while (after);
  return threads;
}

export async function ensureResolved(project: GitHubProject, pull: number, threads: number[]): Promise<void> {
  const firsts = (await listLineComments(project, pull)).filter(({ id }) => threads.includes(id));
  for (const { id, isResolved, comments } of await threadNodes(project, pull)) {
    if (!isResolved && firsts.some(({ node_id }) => node_id === nodesOf(comments)[0]?.id))
      await project.account.api.graphql(RESOLVE, { id }).catch(unlessRefused);
  }
}

export async function ensureSuggestions(
  project: GitHubProject,
  { pull, commit, key, body, suggestions }: Parameters<Collaboration["ensureSuggestions"]>[0],
): Promise<boolean> {
  const { account, name } = project;
  const marker = markerOf(key);
  const [present, identity] = await Promise.all([listLineComments(project, pull), account.identity()]);
  if (present.some((comment) => comment.body.startsWith(marker) && isOwn(comment, identity))) return true;
  const comments = suggestions.map(({ path, firstLine, line, body: text }) => ({
    path,
    line,
    side: "RIGHT",
    ...(firstLine < line && { start_line: firstLine, start_side: "RIGHT" }),
    body: `${marker}\n${text}`,
  }));
  const review = { ...name, pull_number: pull, commit_id: commit, event: "COMMENT", body, comments } as const;
  return (await account.api.rest.pulls.createReview(review).catch(unlessRefused)) !== null;
}

export async function ensureReply(
  project: GitHubProject,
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
async function listLineComments({ account: { api }, name }: GitHubProject, pull: number): Promise<LineComment[]> {
  const query = { ...name, pull_number: pull, per_page: 100 };
  return (await api.paginate(api.rest.pulls.listReviewComments, query).catch(unlessMissing)) ?? [];
}
