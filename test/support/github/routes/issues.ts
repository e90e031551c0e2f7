import { type Call, checkLengths, created, found, ok, page, Refusal, route } from "../http.js";
import { commentJson, HostedIssue, type IssueText } from "../issue.js";

function issueOf({ repository, param }: Call<unknown>): HostedIssue {
  return found(repository.issues.get(Number(param("number"))));
}

export const issueRoutes = [
  route("GET /repos/:owner/:repo/issues", "issues:read", ({ repository, url }) => {
    const { state = "open", creator } = Object.fromEntries(url.searchParams);
    const matching = [...repository.issues.values()].filter(
      (issue) => (state === "all" || issue.state === state) && (!creator || issue.author === creator),
    );
    return page(url, matching.map((issue) => issue.json()).reverse());
  }),

  route<IssueText>("POST /repos/:owner/:repo/issues", "issues:write", ({ github, repository, grant, body }) => {
    checkLengths(github, { title: body.title, body: body.body ?? "" });
    return created(repository.add(HostedIssue, { ...body, author: grant?.login }).json());
  }),

  route<{ body: string }>("PATCH /repos/:owner/:repo/issues/:number", "issues:write", (call) => {
    checkLengths(call.github, call.body);
    issueOf(call).edit(call.body);
    return ok(issueOf(call).json());
  }),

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
    comment.times.push(call.github.now());
    return ok(commentJson(comment));
  }),
];
