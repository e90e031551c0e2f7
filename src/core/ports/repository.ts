export interface TreeEntry {
  path: string;
  /** git's mode: 100644, 100755, 120000 (a link) or 160000 (a submodule, whose `id` is a commit). */
  mode: string;
  id: string;
  bytes: number;
}

export const SUBMODULE_MODE = "160000";

/** Not a link, and not a submodule. */
export function isRegularFile({ mode }: Pick<TreeEntry, "mode">): boolean {
  return mode.startsWith("100");
}

export interface FileChange {
  path: string;
  status: "added" | "modified" | "deleted";
  /** The mode and size after the change; those before it for a deleted file. */
  mode: string;
  bytes: number;
  /** Null for a binary file. */
  lines: { added: number; removed: number } | null;
}

export interface PastCommit {
  id: string;
  subject: string;
  paths: string[];
}

export interface Person {
  name: string;
  email: string;
}

export interface Merge {
  /** A file that conflicts holds git's markers or, where it cannot, one side's version. */
  tree: string;
  conflicts: string[];
}

export interface CherryPick extends Merge {
  /** The change's last commit, and one with the tree that it was picked onto. git's markers name these. */
  parents: [string, string];
}

/** The host's own bare copy of a repository, which no sandbox can touch. A `tree` is the id of a tree or a commit. */
export interface Repository {
  /** The tree id of a commit. */
  treeOf(commit: string): Promise<string>;
  listFiles(tree: string): Promise<TreeEntry[]>;
  readFile(tree: string, path: string): Promise<Uint8Array | null>;
  /** Many blobs from one git process, in the order asked. */
  readBlobs(ids: string[]): AsyncIterable<{ id: string; content: Uint8Array }>;
  /** The commit and its ancestors, newest first, without merges. */
  history(commit: string, limit: number): Promise<PastCommit[]>;
  /**
   * A tar of a `.git` folder, detached at `commit`, with its ancestors and their tags and nothing else: no later
   * object, remote, hook or index. It turns off every filter and line-ending conversion, so files check out as stored.
   */
  exportCommit(commit: string): AsyncIterable<Uint8Array>;
  /** Applies a binary diff. An empty patch gives the same tree. */
  apply(
    tree: string,
    patch: Uint8Array,
  ): Promise<{ kind: "applied"; tree: string } | { kind: "refused"; reason: string }>;
  /** `tree`, with each of `paths` as `source` has it; one that `source` lacks is removed. */
  overlay(tree: string, source: string, paths: string[]): Promise<string>;
  /** `tree`, with these files written (keeping an existing mode) or, for null, removed. */
  write(tree: string, files: Map<string, Uint8Array | null>): Promise<string>;
  changes(from: string, to: string): Promise<FileChange[]>;
  /** A binary diff without renames, which `git apply` takes. */
  diff(from: string, to: string): Promise<Uint8Array>;
  /** The commit, its first parent and so on. With `paths`, only those that differ from that parent in one of them. */
  firstParents(commit: string, limit: number, paths: string[]): Promise<string[]>;
  /** The names of the tags on a commit and its ancestors, oldest first. With `holding`, only those that have that commit. */
  tagsUpTo(commit: string, holding?: string): Promise<string[]>;
  /** The commit that a tag's ref or the start of an id stands for, or null. */
  findCommit(revision: string): Promise<string | null>;
  parentsOf(commit: string): Promise<string[]>;
  /** Null for commits with no ancestor in common. */
  mergeBase(one: string, other: string): Promise<string | null>;
  /** Merges two commits that have an ancestor in common, and commits nothing. */
  merge(ours: string, theirs: string): Promise<Merge>;
  /** Lays all that changed between a commit and its descendant on another commit. It gives the same tree each time. */
  pick(onto: string, change: { from: string; to: string }): Promise<CherryPick>;
  commit(options: { tree: string; parents: string[]; message: string; author: Person }): Promise<string>;
}
