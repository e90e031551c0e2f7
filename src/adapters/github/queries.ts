import { persist } from "./faults.js";
import type { GitHubProject } from "./project.js";

// REST does not say which pull request closed an issue, what a text was before an edit, or which threads are resolved.

export type List<Node> = { nodes: (Node | null)[] | null } | null;

export interface ClosedIssues {
  issues: {
    pageInfo: { hasNextPage: boolean; endCursor: string | null };
    nodes: (ClosedIssue | null)[] | null;
  };
}

export interface ClosedIssue {
  number: number;
  closedByPullRequestsReferences: List<{
    number: number;
    mergedAt: string | null;
    headRefName: string;
    mergeCommit: { oid: string } | null;
    repository: { id: string };
  }>;
  repository: { id: string };
}

export const CLOSED_ISSUES = `query ClosedIssues($owner: String!, $repo: String!, $after: String) {
  repository(owner: $owner, name: $repo) {
    issues(states: CLOSED, first: 50, after: $after, orderBy: { field: CREATED_AT, direction: DESC }) {
      pageInfo { hasNextPage endCursor }
      nodes {
        number
        repository { id }
        closedByPullRequestsReferences(first: 20, includeClosedPrs: true) {
          nodes { number mergedAt headRefName mergeCommit { oid } repository { id } }
        }
      }
    }
  }
}`;

export interface EditedText {
  author: { __typename: string; login: string } | null;
  body: string;
  createdAt: string;
  lastEditedAt: string | null;
  /** `diff` is the whole text after that edit. The first version is among them. */
  userContentEdits: List<{ editedAt: string; deletedAt: string | null; diff: string | null }>;
}

export interface EditedIssue extends EditedText {
  title: string;
  timelineItems: List<{ createdAt: string; previousTitle: string }>;
}

const EDITED_ISSUE = `fragment editedIssue on Issue {
  title
  ...text
  timelineItems(first: 100, itemTypes: RENAMED_TITLE_EVENT) {
    nodes { ... on RenamedTitleEvent { createdAt previousTitle } }
  }
}
fragment text on Comment {
  author { __typename login }
  body
  createdAt
  lastEditedAt
  userContentEdits(first: 30) { nodes { editedAt deletedAt diff } }
}`;

export const ISSUE_TEXT = `query IssueText($owner: String!, $repo: String!, $issue: Int!) {
  repository(owner: $owner, name: $repo) { issue(number: $issue) { ...editedIssue } }
}
${EDITED_ISSUE}`;

export interface IssueAndPull {
  issue: EditedIssue & { comments: List<EditedText> };
  pullRequest: { createdAt: string; commits: List<{ commit: { authoredDate: string; message: string } }> };
}

export const ISSUE_AND_PULL = `query IssueAndPull($owner: String!, $repo: String!, $issue: Int!, $pullRequest: Int!) {
  repository(owner: $owner, name: $repo) {
    issue(number: $issue) {
      ...editedIssue
      comments(first: 100) { nodes { ...text } }
    }
    pullRequest(number: $pullRequest) {
      createdAt
      commits(last: 100) { nodes { commit { authoredDate message } } }
    }
  }
}
${EDITED_ISSUE}`;

export interface ThreadNode {
  id: string;
  isResolved: boolean;
  /** Only the first. */
  comments: List<{ id: string }>;
}

export interface ReviewThreads {
  pullRequest: {
    reviewThreads: {
      pageInfo: { hasNextPage: boolean; endCursor: string | null };
      nodes: (ThreadNode | null)[] | null;
    };
  };
}

export const REVIEW_THREADS = `query ReviewThreads($owner: String!, $repo: String!, $pull: Int!, $after: String) {
  repository(owner: $owner, name: $repo) {
    pullRequest(number: $pull) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { id isResolved comments(first: 1) { nodes { id } } }
      }
    }
  }
}`;

export function nodesOf<Node>(list: List<Node>): Node[] {
  return list?.nodes?.filter((node) => node !== null) ?? [];
}

/** What the query says under `repository`. `doing` is as for `persist`. */
export async function queryRepository<Data>(
  { account, name }: GitHubProject,
  doing: string,
  query: string,
  variables: object,
  signal?: AbortSignal,
): Promise<Data> {
  const send = (): Promise<{ repository: Data }> => account.api.graphql(query, { ...name, ...variables });
  return (await persist(account, doing, send, signal)).repository;
}
