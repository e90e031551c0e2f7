import { sha256 } from "../../core/hash.js";
import { type BranchCommit, HOLD_MARKER } from "../../core/ports/collaboration.js";
import type { Person } from "../../core/ports/repository.js";
import { git, lines, orNull } from "../git/command.js";

export interface NewCommit {
  tree: string;
  parents: string[];
  message: string;
  signOff: boolean;
}

export interface BranchMove {
  branch: string;
  /** Where the branch must stand; null when it must not exist. */
  over: string | null;
  /** Oldest first. Each after the first takes the one before it as its first parent. */
  commits: NewCommit[];
  /** They only reword commits that GitHub has, so it has their trees too. */
  reworded?: true;
}

const SEALED = /^(?<text>.*?)\n\n?Fix-Me-Seal: (?<seal>\w+)\n?(?:Signed-off-by: [^\n]*\n?)?$/s;

/**
 * An amended commit keeps its author, and with a personal token the author is a person anyway. So each commit carries a
 * digest of its tree, parents and message, which no edit or rebase survives.
 */
function sealOf(tree: string, parents: string, text: string): string {
  const words = text.split(/\s+/).join("");
  return sha256(`${tree} ${parents} ${words}`).slice(0, 16);
}

export function commitMessage({ tree, parents, message, signOff }: NewCommit, author: Person): string {
  const text = message.replaceAll("\0", "").trim();
  const signature = signOff ? `Signed-off-by: ${author.name} <${author.email}>\n` : "";
  // Git takes only the last paragraph for trailers.
  const gap = /\n(?:\n\w+(?:-\w+)+: .*)+$/.test(text) ? "\n" : "\n\n";
  return `${text}${gap}Fix-Me-Seal: ${sealOf(tree, parents.join(" "), text)}\n${signature}`;
}

/** Gives the id of the last. */
export async function makeCommits(commits: NewCommit[], make: (commit: NewCommit) => Promise<string>): Promise<string> {
  let head = "";
  for (const commit of commits) head = await make(head ? { ...commit, parents: commit.parents.with(0, head) } : commit);
  return head;
}

/** The commits that `tip` has and all of `bases` lack, newest first. */
export function commitsSince(mirror: string, bases: string[], tip: string): Promise<BranchCommit[]> {
  return readCommits(mirror, ["--topo-order", "--end-of-options", tip, ...bases.map((base) => `^${base}`)]);
}

/** Of those, Fix-Me's own from `tip` down its first parents, as far as the first of anyone else's. */
export async function ownAtTip(mirror: string, base: string, tip: string): Promise<BranchCommit[]> {
  const commits = await readCommits(mirror, ["--first-parent", "--end-of-options", `${base}..${tip}`]);
  const foreign = commits.findIndex(({ own }) => !own);
  return foreign < 0 ? commits : commits.slice(0, foreign);
}

export async function heldCommits(mirror: string, base: string, head: string): Promise<string[]> {
  const commits = await commitsSince(mirror, [base], head);
  return commits.filter(({ own, text }) => own && text.includes(HOLD_MARKER)).map(({ id }) => id);
}

export async function isOwnCommit(mirror: string, commit: string): Promise<boolean> {
  const commits = await readCommits(mirror, ["-1", "--end-of-options", commit]).catch(orNull);
  return commits?.[0]?.own ?? false;
}

async function readCommits(mirror: string, selection: string[]): Promise<BranchCommit[]> {
  const log = await git(mirror, ["log", "-z", "--format=%H%n%T%n%P%n%ae%n%ce%n%cn%n%s%n%B", ...selection, "--"]);
  return lines(log, "\0").map((entry) => {
    const [id = "", tree = "", parents = "", authorEmail, committerEmail, committer = "", subject = "", ...body] =
      entry.split("\n");
    const { text = "", seal } = SEALED.exec(body.join("\n"))?.groups ?? {};
    // GitHub is the committer of what it signs.
    const untouched = committerEmail === authorEmail || committer.startsWith("GitHub");
    const own = untouched && seal === sealOf(tree, parents, text);
    return { id, tree, parents: lines(parents, " "), subject, own, text };
  });
}
