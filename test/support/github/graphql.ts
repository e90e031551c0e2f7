import { schema } from "@octokit/graphql-schema";
import { buildClientSchema, graphql, type IntrospectionQuery } from "graphql";
import { authorize, type Grant } from "./credentials.js";
import { found, ok, Refusal, type Reply } from "./http.js";
import type { GitHub } from "./index.js";
import { type HostedIssue, HostedPullRequest, type Revision } from "./issue.js";
import type { HostedRepository } from "./repository.js";
import { NO_DRAFTS } from "./routes/pulls.js";

const SCHEMA = buildClientSchema(schema.json as IntrospectionQuery, { assumeValid: true });

const iso = (at: number | undefined) => (at === undefined ? null : new Date(at).toISOString());

/** Runs an operation against GitHub's published schema, which refuses one that GitHub would. */
export async function answerQuery(
  github: GitHub,
  grant: Grant | null,
  { query, variables }: { query: string; variables: Record<string, unknown> },
): Promise<Reply> {
  if (!grant) throw new Refusal(401, "This endpoint requires you to be authenticated.");
  const repository = ({ owner, name }: { owner: string; name: string }) => {
    const hosted = github.repositories.get(`${owner}/${name}`) ?? github.formerNames.get(`${owner}/${name}`);
    if (!hosted) throw new Error(`Could not resolve to a Repository with the name '${owner}/${name}'.`);
    authorize(grant, hosted, "issues:read");
    return repositoryNode(hosted);
  };
  const setDraft =
    (draft: boolean) =>
    ({ input }: { input: { pullRequestId: string } }) => {
      const pulls = [...github.repositories.values()].flatMap(({ pullRequests }) => pullRequests);
      const pull = found(pulls.find(({ nodeId }) => nodeId === input.pullRequestId));
      authorize(grant, pull.repository, "pull_requests:write");
      if (draft && github.faults.noDrafts) throw new Error(NO_DRAFTS);
      if (draft) pull.draft = true;
      else void pull.markReady(grant.login);
      return {};
    };
  const rootValue = {
    repository,
    resolveReviewThread({ input }: { input: { threadId: string } }) {
      const pulls = [...github.repositories.values()].flatMap(({ pullRequests }) => pullRequests);
      const thread = found(
        pulls.flatMap(({ threads }) => threads).find(({ comments }) => `PRRT_${comments[0]?.id}` === input.threadId),
      );
      authorize(grant, thread.pull.repository, "contents:write");
      thread.resolved = true;
      return {};
    },
    convertPullRequestToDraft: setDraft(true),
    markPullRequestReadyForReview: setDraft(false),
  };
  return ok(await graphql({ schema: SCHEMA, source: query, variableValues: variables, rootValue }));
}

function connection<Item>(items: Item[], nodeOf: (item: Item) => object) {
  return ({ first, last, after }: { first?: number; last?: number; after?: string | null }) => {
    const size = first ?? last;
    if (!size || size > 100) throw new Error("You must provide a `first` or `last` value of 1 to 100.");
    const start = last ? Math.max(0, items.length - last) : Number(after ?? 0);
    const pageInfo = { hasNextPage: start + size < items.length, endCursor: String(start + size) };
    return { pageInfo, nodes: items.slice(start, start + size).map(nodeOf) };
  };
}

function repositoryNode(repository: HostedRepository): object {
  const closed = [...repository.issues.values()].filter(
    (issue) => issue.state === "closed" && !(issue instanceof HostedPullRequest),
  );
  return {
    id: `R_${repository.id}`,
    ref: ({ qualifiedName }: { qualifiedName: string }) => ({
      refUpdateRule: repository.protections.get(qualifiedName.replace("refs/heads/", "")) ?? null,
    }),
    issues: connection(closed.reverse(), issueNode),
    issue: ({ number }: { number: number }) => issueNode(repository.issues.get(number) as HostedIssue),
    pullRequest: ({ number }: { number: number }) => pullNode(repository.issues.get(number) as HostedPullRequest),
  };
}

function actorNode(login: string): object {
  return { __typename: login.endsWith("[bot]") ? "Bot" : "User", login: login.replace("[bot]", "") };
}

function textNode(author: string, body: string, revisions: Revision[]): object {
  const edits = revisions.length > 1 ? revisions.toReversed() : [];
  return {
    author: actorNode(author),
    editor: edits[0] && actorNode(edits[0].by ?? author),
    body,
    createdAt: iso(revisions[0]?.at),
    lastEditedAt: iso(edits[0]?.at),
    userContentEdits: connection(edits, ({ at, body, by = author }) => ({
      editor: actorNode(by),
      editedAt: iso(at),
      deletedAt: body === null ? iso(at) : null,
      diff: body ?? "deleted",
    })),
  };
}

function issueNode(issue: HostedIssue): object {
  return {
    ...textNode(issue.author, issue.body ?? "", issue.revisions),
    number: issue.number,
    title: issue.title,
    repository: () => repositoryNode(issue.repository),
    timelineItems: connection(issue.renames, ({ at, from, by }) => ({
      actor: actorNode(by),
      __typename: "RenamedTitleEvent",
      createdAt: iso(at),
      previousTitle: from,
    })),
    comments: connection(issue.comments, ({ author, body, history, times, editor }) =>
      textNode(
        author,
        body,
        history.map((text, index) => ({ at: times[index] ?? 0, body: text, by: editor })),
      ),
    ),
    closedByPullRequestsReferences: (page: { first?: number; includeClosedPrs: boolean }) =>
      connection(
        issue.closers.filter(({ state }) => page.includeClosedPrs || state === "open"),
        pullNode,
      )(page),
  };
}

function pullNode({ number, head, merge, revisions, repository, threads }: HostedPullRequest): object {
  return {
    number,
    headRefName: head,
    createdAt: iso(revisions[0]?.at),
    mergedAt: iso(merge?.at),
    reviewThreads: connection(threads, ({ resolved, comments }) => ({
      id: `PRRT_${comments[0]?.id}`,
      isResolved: resolved,
      comments: connection(comments, ({ id }) => ({ id: `PRRC_${id}` })),
    })),
    mergeCommit: merge && { oid: merge.commit },
    repository: () => repositoryNode(repository),
    commits: connection(merge?.commits ?? [], (commit) => {
      const [authoredDate, message] = repository.git("show", "-s", "--format=%aI%x00%B", commit).split("\0");
      return { commit: { authoredDate, message } };
    }),
  };
}
