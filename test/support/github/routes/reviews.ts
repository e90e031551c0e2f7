import { type Call, checkLengths, created, found, invalid, ok, page, route } from "../http.js";
import type { LineComment } from "../reviews.js";
import { listedLineCommentJson, reviewJson } from "../shapes/pulls.js";
import { react } from "./issues.js";
import { pullOf } from "./pulls.js";

function commentOf({ repository, param }: Call<unknown>): LineComment {
  const comments = repository.pullRequests.flatMap(({ threads }) => threads).flatMap(({ comments }) => comments);
  return found(comments.find(({ id }) => id === Number(param("id"))));
}

interface NewReview {
  body: string;
  commit_id: string;
  comments: { path: string; start_line?: number; line: number; body: string }[];
}

export const reviewRoutes = [
  route<NewReview>("POST /repos/:owner/:repo/pulls/:number/reviews", "pull_requests:write", (call) => {
    const pull = pullOf(call);
    const { body, commit_id, comments } = call.body;
    for (const { path, line, start_line = line } of comments) {
      const hunks = call.repository
        .git("diff", `${pull.base}...${commit_id}`, "--", path)
        .matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))?/gm);
      if (![...hunks].some(([, start, size = 1]) => Number(start) <= start_line && line < Number(start) + Number(size)))
        throw invalid("Line could not be resolved");
    }
    const onLines = comments.map((comment) => ({ ...comment, firstLine: comment.start_line }));
    void pull.review({ by: call.grant?.login, state: "commented", body, comments: onLines });
    return ok({ ...reviewJson(pull, found(pull.reviews.at(-1))), state: "COMMENTED" });
  }),

  route("GET /repos/:owner/:repo/pulls/:number/reviews/:id", "pull_requests:read", (call) => {
    const review = found(pullOf(call).reviews.find(({ id }) => id === Number(call.param("id"))));
    // Only webhooks have a null text, and a state in small letters.
    return ok({ ...reviewJson(pullOf(call), review), body: review.body ?? "", state: review.state.toUpperCase() });
  }),

  route("GET /repos/:owner/:repo/pulls/:number/comments", "pull_requests:read", (call) => {
    const comments = pullOf(call).threads.flatMap((thread) => thread.comments);
    return page(call.url, comments.sort((a, b) => a.id - b.id).map(listedLineCommentJson));
  }),

  route<{ body: string }>(
    "POST /repos/:owner/:repo/pulls/:number/comments/:id/replies",
    "pull_requests:write",
    (call) => {
      const { thread } = commentOf(call);
      checkLengths(call.github, call.body);
      if (thread.comments[0] !== commentOf(call)) throw invalid("Replies to replies are not supported");
      void thread.reply(call.body.body, call.grant?.login);
      return created(listedLineCommentJson(found(thread.comments.at(-1))));
    },
  ),

  route<{ body: string }>("PATCH /repos/:owner/:repo/pulls/comments/:id", "pull_requests:write", (call) => {
    checkLengths(call.github, call.body);
    return ok(listedLineCommentJson(Object.assign(commentOf(call), { body: call.body.body })));
  }),

  route<{ content: string }>("POST /repos/:owner/:repo/pulls/comments/:id/reactions", "pull_requests:write", (call) =>
    react(call, commentOf(call)),
  ),
];
