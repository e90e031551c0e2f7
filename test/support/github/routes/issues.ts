import { type Call, checkLengths, created, found, ok, page, Refusal, type Reply, route } from "../http.js";
import { type HostedComment, HostedIssue, type IssueText } from "../issue.js";
import { userJson } from "../shapes/accounts.js";
import { commentJson, labelJson, labellingJson } from "../shapes/issues.js";

function issueOf({ repository, param }: Call<unknown>): HostedIssue {
  return found(repository.issues.get(Number(param("number"))));
}

function commentOf({ repository, param }: Call<unknown>): { issue: HostedIssue; comment: HostedComment } {
  const all = [...repository.issues.values()].flatMap((issue) => issue.comments.map((comment) => ({ issue, comment })));
  return found(all.find(({ comment }) => comment.id === Number(param("id"))));
}

function rendered({ github, accept }: Call<unknown>, { body }: { body: string | null }): object {
  return accept.includes(".full") ? { body_html: github.render(body) } : {};
}

export function react(
  { github, grant, body: { content } }: Call<{ content: string }>,
  to: { reactions: string[] },
): Reply {
  const again = to.reactions.includes(content);
  if (!again) to.reactions.push(content);
  const id = github.nextId();
  const body = { id, node_id: `REA_${id}`, user: userJson(found(grant).login), content, created_at: github.stamp() };
  return { status: again ? 200 : 201, body };
}

export const issueRoutes = [
  route("GET /repos/:owner/:repo/issues", "issues:read", ({ repository, url }) => {
    const { state = "open", creator, labels, direction = "desc" } = Object.fromEntries(url.searchParams);
    const matching = [...repository.issues.values()].filter(
      (issue) =>
        (state === "all" || issue.state === state) &&
        (!creator || issue.author === creator) &&
        (!labels || issue.labels.includes(labels)),
    );
    return page(
      url,
      (direction === "asc" ? matching : matching.reverse()).map((issue) => issue.json()),
    );
  }),

  route<IssueText>("POST /repos/:owner/:repo/issues", "issues:write", ({ github, repository, grant, body }) => {
    checkLengths(github, { title: body.title, body: body.body ?? "" });
    const issue = repository.add(HostedIssue, { ...body, author: grant?.login });
    void issue.announce("opened", issue.author);
    return created(issue.json());
  }),

  route<{ body: string }>("PATCH /repos/:owner/:repo/issues/:number", "issues:write", (call) => {
    checkLengths(call.github, call.body);
    issueOf(call).edit(call.body);
    return ok(issueOf(call).json());
  }),

  route("GET /repos/:owner/:repo/issues/:number", "issues:read", (call) =>
    ok({ ...issueOf(call).json(), ...rendered(call, issueOf(call)) }),
  ),

  route("GET /repos/:owner/:repo/issues/:number/comments", "issues:read", (call) =>
    page(
      call.url,
      issueOf(call).comments.map((comment) => ({ ...commentJson(issueOf(call), comment), ...rendered(call, comment) })),
    ),
  ),

  route("GET /repos/:owner/:repo/issues/:number/events", "issues:read", (call) =>
    page(
      call.url,
      issueOf(call).labelings.map((labelling) => labellingJson(issueOf(call), labelling)),
    ),
  ),

  route<{ labels: string[] }>("POST /repos/:owner/:repo/issues/:number/labels", "issues:write", (call) => {
    const issue = issueOf(call);
    for (const name of call.body.labels) void issue.label(name, call.grant?.login);
    return ok(issue.labels.map((name) => labelJson(issue, name)));
  }),

  route("DELETE /repos/:owner/:repo/issues/:number/labels/:name", "issues:write", (call) => {
    const issue = issueOf(call);
    void issue.unlabel(found(issue.labels.find((name) => name === call.param("name"))), call.grant?.login);
    return ok(issue.labels.map((name) => labelJson(issue, name)));
  }),

  route<{ body: string }>("POST /repos/:owner/:repo/issues/:number/comments", "issues:write", (call) => {
    checkLengths(call.github, call.body);
    const issue = issueOf(call);
    void issue.say(call.body.body, call.grant?.login);
    return created(commentJson(issue, found(issue.comments.at(-1))));
  }),

  route<{ body: string }>("PATCH /repos/:owner/:repo/issues/comments/:id", "issues:write", (call) => {
    const { issue, comment } = commentOf(call);
    if (typeof call.body.body !== "string") throw new Refusal(422, 'Invalid request. "body" wasn\'t supplied.');
    checkLengths(call.github, call.body);
    const changes = { body: { from: comment.body } };
    issue.editComment(comment, call.body.body);
    void issue.announce(
      "edited",
      found(call.grant).login,
      { changes, comment: commentJson(issue, comment) },
      "issue_comment",
    );
    return ok(commentJson(issue, comment));
  }),

  route<{ content: string }>("POST /repos/:owner/:repo/issues/comments/:id/reactions", "issues:write", (call) =>
    react(call, commentOf(call).comment),
  ),
];
