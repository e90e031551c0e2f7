import { type Call, checkLengths, created, found, invalid, ok, page, Refusal, route } from "../http.js";
import { HostedPullRequest } from "../issue.js";
import { pullJson } from "../shapes/pulls.js";

interface PullFields {
  title: string;
  body?: string;
  head: string;
  base: string;
  draft?: boolean;
}

export const NO_DRAFTS = "Draft pull requests are not supported in this repository.";

export function pullOf({ repository, param }: Call<unknown>): HostedPullRequest {
  return found(repository.pullRequests.find(({ number }) => number === Number(param("number"))));
}

export const pullRoutes = [
  route("GET /repos/:owner/:repo/pulls", "pull_requests:read", ({ repository, url, param }) => {
    const { state = "open", head, base } = Object.fromEntries(url.searchParams);
    const matching = repository.pullRequests
      .filter((pull) => state === "all" || pull.state === state)
      // GitHub ignores a `head` that names no owner.
      .filter((pull) => !head?.includes(":") || head === `${pull.fork ?? param("owner")}:${pull.head}`)
      .filter((pull) => !base || pull.base === base);
    return page(url, matching.map(pullJson).reverse());
  }),

  route("GET /repos/:owner/:repo/pulls/:number", "pull_requests:read", (call) => ok(pullJson(pullOf(call)))),

  route("GET /repos/:owner/:repo/pulls/:number/files", "pull_requests:read", (call) => {
    const { repository, base, headCommit, url } = pullOf(call);
    const listing = repository.git("diff", "--raw", "--no-abbrev", "--no-renames", "-z", `${base}...${headCommit}`);
    const files = [...listing.matchAll(/(\w+) (\w)\0([^\0]+)/g)].map(([, sha, letter, filename = ""]) => ({
      sha,
      filename,
      status: letter === "A" ? "added" : letter === "D" ? "removed" : "modified",
      additions: 0,
      deletions: 0,
      changes: 0,
      blob_url: `${url}/files`,
      raw_url: `${url}/files`,
      contents_url: `${repository.apiUrl}/contents/${encodeURIComponent(filename)}?ref=${headCommit}`,
    }));
    return page(call.url, files);
  }),

  route<PullFields>("POST /repos/:owner/:repo/pulls", "pull_requests:write", (call) => {
    const { github, repository, grant } = call;
    const { title, body, base, draft = false } = call.body;
    const head = call.body.head.replace(/^.*:/, "");
    const { branches } = repository;
    checkLengths(github, call.body);
    if (!title) throw invalid("title is missing");
    if (!branches[head] || !branches[base]) throw invalid(`${branches[head] ? "base" : "head"} is invalid`);
    if (repository.git("rev-list", "-1", `${branches[base]}..${branches[head]}`) === "") {
      throw invalid(`No commits between ${base} and ${head}`);
    }
    if (
      repository.pullRequests.some(
        (pull) => pull.state === "open" && !pull.fork && pull.head === head && pull.base === base,
      )
    ) {
      throw invalid(`A pull request already exists for ${call.param("owner")}:${head}.`);
    }
    if (draft && github.faults.noDrafts) throw invalid(NO_DRAFTS);
    const pull = repository.add(HostedPullRequest, { title, body, author: grant?.login });
    void Object.assign(pull, { head, base, draft }).announceHead("opened", branches[head], pull.author);
    return created(pullJson(pull));
  }),

  route<Partial<PullFields>>("PATCH /repos/:owner/:repo/pulls/:number", "pull_requests:write", (call) => {
    const pull = pullOf(call);
    checkLengths(call.github, call.body);
    const { title = pull.title, body = pull.body, base = pull.base } = call.body;
    const changes = body === pull.body ? {} : { body: { from: pull.body ?? "" } };
    void Object.assign(pull, { title, body, base }).announce("edited", found(call.grant).login, { changes });
    return ok(pullJson(pull));
  }),

  route<{ reviewers?: string[]; team_reviewers?: string[] }>(
    "POST /repos/:owner/:repo/pulls/:number/requested_reviewers",
    "pull_requests:write",
    (call) => {
      const pull = pullOf(call);
      const { reviewers = [], team_reviewers = [] } = call.body;
      if (reviewers.includes(pull.author))
        throw new Refusal(422, "Review cannot be requested from pull request author.");
      if (!reviewers.every((login) => call.repository.roles.has(login))) {
        throw new Refusal(422, "Reviews may only be requested from collaborators.");
      }
      pull.reviewers.push(...reviewers);
      pull.teamReviewers.push(...team_reviewers);
      return created(pullJson(pull));
    },
  ),

  // GitHub's schema takes a second to load, which only the tests that use it should pay.
  route<{ query: string; variables: Record<string, unknown> }>("POST /graphql", null, async ({ github, grant, body }) =>
    (await import("../graphql.js")).answerQuery(github, grant, body),
  ),
];
