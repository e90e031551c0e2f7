import { type Call, checkLengths, created, found, ok, page, Refusal, route } from "../http.js";
import { commentJson, type HostedIssue } from "../issue.js";

function issueOf({ repository, param }: Call<unknown>): HostedIssue {
  return found(repository.issues.get(Number(param("number"))));
}

export const issueRoutes = [
  route("GET /repos/:owner/:repo/issues/:number", "issues:read", (call) => ok(issueOf(call).json())),

  route("GET /repos/:owner/:repo/issues/:number/comments", "issues:read", (call) =>
    page(call.url, issueOf(call).comments.map(commentJson)),
  ),

  route<{ body: string }>("POST /repos/:owner/:repo/issues/:number/comments", "issues:write", (call) => {
    checkLengths(call.github, call.body);
    return created(commentJson(issueOf(call).comment(call.body.body, call.grant?.login)));
  }),

  route<{ body: string }>("PATCH /repos/:owner/:repo/issues/comments/:id", "issues:write", (call) => {
    const comments = [...call.repository.issues.values()].flatMap((issue) => issue.comments);
    const comment = found(comments.find(({ id }) => id === Number(call.param("id"))));
    if (typeof call.body.body !== "string") throw new Refusal(422, 'Invalid request. "body" wasn\'t supplied.');
    checkLengths(call.github, call.body);
    comment.body = call.body.body;
    comment.history.push(comment.body);
    return ok(commentJson(comment));
  }),
];
