import { unlessRefused } from "./faults.js";
import { writersAmong } from "./issue.js";
import type { GitHubProject } from "./project.js";
import { type List, nodesOf } from "./queries.js";

type Actor = { __typename: string; login: string } | null;

interface Editors {
  repository: {
    issue: {
      userContentEdits: List<{ editor: Actor }>;
      timelineItems: List<{ actor: Actor }>;
      comments: List<{ author: Actor; editor: Actor }>;
    };
  };
}

// REST shows a text under its first author's name, whoever has rewritten it.
const EDITORS = `query Editors($owner: String!, $repo: String!, $issue: Int!) {
  repository(owner: $owner, name: $repo) {
    issue(number: $issue) {
      userContentEdits(first: 100) { nodes { editor { __typename login } } }
      timelineItems(last: 100, itemTypes: RENAMED_TITLE_EVENT) {
        nodes { ... on RenamedTitleEvent { actor { __typename login } } }
      }
      comments(last: 100) { nodes { author { __typename login } editor { __typename login } } }
    }
  }
}`;

/** Where GitHub refuses the history, a text counts as its author's: only Apps and writers can edit another's. */
export async function wasEditedByOutsider(project: GitHubProject, number: number): Promise<boolean> {
  const { account, name } = project;
  const answer = await account.api.graphql<Editors>(EDITORS, { ...name, issue: number }).catch(unlessRefused);
  const issue = answer?.repository?.issue;
  if (!issue) return false;
  // No agent is given a bot's comment.
  const peoples = nodesOf(issue.comments).filter(({ author }) => author?.__typename !== "Bot");
  const editors = [
    ...[...nodesOf(issue.userContentEdits), ...peoples].map(({ editor }) => editor),
    ...nodesOf(issue.timelineItems).map(({ actor }) => actor),
  ].flatMap((editor) => editor ?? []);
  // An App may copy anyone's words in.
  if (editors.some(({ __typename }) => __typename === "Bot")) return true;
  const writers = await writersAmong(
    project,
    editors.map((user) => ({ user })),
  );
  return editors.some(({ login }) => !writers.has(login));
}
