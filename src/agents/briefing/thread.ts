import type { IssueComment } from "../../core/issue.js";

/** A comment as a prompt shows it. Its body is not yet quoted. */
export interface ShownComment {
  author: string;
  /** Its author's standing. */
  from: string;
  body: string;
}

export interface ShownThread {
  comments: ShownComment[];
  /** How many comments were left out for want of room. */
  leftOut: number;
}

export const LONGEST_COMMENT = 6000;
/** What the tag around a comment takes. */
const TAG = 80;
const HAS_CODE = /`|^( {4}|\t)\S|^\s*(at |File ")|\/blob\//m;
/** "+1", "Same here" and "Any news?" are all shorter. */
const SAYS_LITTLE = 60;

export function standingOf({ author, trusted, own }: IssueComment, opener: string | null): string {
  if (own) return "you";
  if (trusted) return "a maintainer";
  return author === opener ? "its author, untrusted" : "the public, untrusted";
}

/** The whole thread if it fits in `room` characters, and otherwise what a contributor would least want to miss. */
export function threadWithin(comments: IssueComment[], opener: string | null, room: number): ShownThread {
  const sizeOf = ({ body }: IssueComment): number => Math.min(body.length, LONGEST_COMMENT) + TAG;
  const fits = comments.reduce((total, comment) => total + sizeOf(comment), 0) <= room;
  const rankOf = ({ author, body, trusted, own }: IssueComment): number => {
    if (trusted || own) return 0;
    if (author === opener) return 1;
    if (HAS_CODE.test(body.slice(0, LONGEST_COMMENT))) return 2;
    return body.length > SAYS_LITTLE ? 3 : 4;
  };
  // Of equals the latest comes first, since it may overrule the others.
  const ranked = comments.map((comment) => ({ comment, rank: rankOf(comment) })).reverse();
  const kept = new Set<IssueComment>();
  let left = room;
  for (const { comment, rank } of ranked.sort((a, b) => a.rank - b.rank)) {
    if (sizeOf(comment) > left || (rank === 4 && !fits)) continue;
    left -= sizeOf(comment);
    kept.add(comment);
  }
  return {
    comments: comments
      .filter((comment) => kept.has(comment))
      .map((comment) => ({ author: comment.author, from: standingOf(comment, opener), body: comment.body })),
    leftOut: comments.length - kept.size,
  };
}
