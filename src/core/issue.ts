export interface IssueComment {
  author: string;
  body: string;
  /** Whether its author may write to the repository. */
  trusted: boolean;
  /** Fix-Me wrote it. */
  own?: boolean;
}

/** A comment that was made while a run was under way. */
export interface Remark {
  id: number;
  author: string;
  body: string;
}

/** All of it is untrusted text. */
export interface Issue {
  /** Null for an issue read from a file. */
  number: number | null;
  title: string;
  body: string;
  author: string | null;
  /** People's comments and Fix-Me's questions, oldest first. */
  comments: IssueComment[];
}

export interface IssueState extends Issue {
  open: boolean;
  labels: string[];
}

export function issueText({ title, body, comments }: Issue): string {
  return [title, body, ...comments.map((comment) => comment.body)].join("\n\n");
}

/** An issue or pull request of the same repository that somebody has linked to. */
export interface LinkedIssue extends Issue {
  number: number;
  kind: "issue" | "pull request";
  state: "open" | "closed" | "merged";
  /** Whether its title and body are the words of people who may write. */
  trusted: boolean;
  /** The start of a pull request's diff; empty for an issue. */
  diff: string;
}
