import { MAINTAINER } from "./credentials.js";
import type { HostedPullRequest } from "./issue.js";
import { lineCommentJson, reviewJson } from "./shapes/pulls.js";
import type { Delivery } from "./webhooks.js";

export interface LineComment {
  id: number;
  author: string;
  body: string;
  /** The review that it came with. */
  review: number;
  thread: HostedThread;
  reactions: string[];
  createdAt: string;
}

export interface HostedReview {
  id: number;
  author: string;
  body: string | null;
  state: "changes_requested" | "commented" | "approved";
  createdAt: string;
  /** The threads that it opened. */
  threads: HostedThread[];
  deliveries: Delivery[];
}

export interface ReviewOptions {
  by?: string;
  /** By default it requests changes. */
  state?: HostedReview["state"];
  body?: string;
  /** A null line is one that a later commit has removed. */
  comments?: { path: string; firstLine?: number; line: number | null; body: string }[];
  /** GitHub promises no order among a review's events. */
  order?: "review-first" | "review-last";
}

export class HostedThread {
  readonly comments: LineComment[] = [];
  readonly commit: string;
  readonly diffHunk: string;
  resolved = false;

  constructor(
    readonly pull: HostedPullRequest,
    readonly path: string,
    readonly line: number | null,
    readonly firstLine?: number,
  ) {
    this.commit = pull.headCommit;
    const lines = (line && pull.repository.file(this.commit, path)?.toString().split("\n").slice(0, line)) || [""];
    this.diffHunk = [`@@ -0,0 +1,${lines.length} @@`, ...lines.map((text) => `+${text}`)].join("\n");
  }

  /** As on GitHub, a reply comes inside a review of its own, which has no text and only comments. */
  async reply(body: string, by = MAINTAINER): Promise<LineComment> {
    const review = newReview(this.pull, { by, state: "commented" });
    const comment = this.add(body, review);
    await announceReview(this.pull, review, [comment]);
    return comment;
  }

  add(body: string, { id: review, author, createdAt }: HostedReview): LineComment {
    const id = this.pull.repository.github.nextId();
    const comment = { id, author, body, review, thread: this, reactions: [], createdAt };
    this.comments.push(comment);
    return comment;
  }
}

export async function submitReview(pull: HostedPullRequest, options: ReviewOptions): Promise<HostedReview> {
  const review = newReview(pull, options);
  const comments = (options.comments ?? []).map(({ path, firstLine, line, body }) =>
    new HostedThread(pull, path, line, firstLine).add(body, review),
  );
  review.threads = comments.map(({ thread }) => thread);
  pull.threads.push(...review.threads);
  await announceReview(pull, review, comments, options.order);
  return review;
}

function newReview(pull: HostedPullRequest, { by = MAINTAINER, state, body }: ReviewOptions): HostedReview {
  const review = {
    id: pull.repository.github.nextId(),
    author: by,
    body: body ?? null,
    state: state ?? "changes_requested",
    createdAt: pull.touch(),
    threads: [],
    deliveries: [],
  };
  pull.reviews.push(review);
  return review;
}

async function announceReview(
  pull: HostedPullRequest,
  review: HostedReview,
  comments: LineComment[],
  order: ReviewOptions["order"] = "review-first",
): Promise<void> {
  const events = [
    () => pull.announce("submitted", review.author, { review: reviewJson(pull, review) }, "pull_request_review"),
    ...comments.map(
      (comment) => () =>
        pull.announce("created", review.author, { comment: lineCommentJson(comment) }, "pull_request_review_comment"),
    ),
  ];
  for (const send of order === "review-last" ? events.reverse() : events) review.deliveries.push(await send());
}
