import { type Call, checkLengths, created, found, invalid, ok, page, route } from "../http.js";
import type { LineComment } from "../reviews.js";
import { listedLineCommentJson, reviewJson } from "../shapes/pulls.js";
import { react } from "./issues.js";
import { pullOf } from "./pulls.js";

function commentOf({ repository, param }: Call<unknown>): LineComment {
  const comments = repository.pullRequests.flatMap(({ threads }) => threads).flatMap(({ comments }) => comments);
  return found(comments.find(({ id }) => id === Number(param("id"))));
}

export const reviewRoutes = [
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
