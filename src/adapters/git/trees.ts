import { join } from "node:path";
import type { FileChange, Repository, TreeEntry } from "../../core/ports/repository.js";
import { blobSizes, writeBlob } from "./blobs.js";
import { GitError, type GitOptions, git, lines } from "./command.js";
import { scratchFolder } from "./scratch.js";

type Entry = Pick<TreeEntry, "path" | "mode" | "id">;

const ABSENT = { mode: "0", id: "0".repeat(40) };

export function treeOf(dir: string, commit: string): Promise<string> {
  return git(dir, ["rev-parse", "--verify", "--end-of-options", `${commit}^{tree}`]);
}

export async function listFiles(dir: string, tree: string): Promise<TreeEntry[]> {
  const listing = await git(dir, ["ls-tree", "-r", "-l", "-z", "--full-tree", "--end-of-options", tree]);
  return lines(listing, "\0").map((line) => {
    const tab = line.indexOf("\t");
    const [mode = "", , id = "", size] = line.slice(0, tab).split(/ +/);
    return { path: line.slice(tab + 1), mode, id, bytes: Number(size) || 0 };
  });
}

export async function changes(dir: string, from: string, to: string): Promise<FileChange[]> {
  const args = ["diff-tree", "-r", "-z", "--no-renames", "--raw", "--numstat", "--end-of-options", from, to];
  // Two fields a file (what happened, then its path), and after all of those, one with each file's line counts.
  const fields = lines(await git(dir, args), "\0");
  const count = fields.length / 3;
  const files = fields.slice(2 * count).map((counts, index) => {
    const [oldMode = "", mode = "", oldId = "", id = "", letter] = (fields[2 * index] ?? "").slice(1).split(" ");
    const [added, removed] = counts.split("\t");
    return {
      path: fields[2 * index + 1] ?? "",
      lines: added === "-" ? null : { added: Number(added), removed: Number(removed) },
      ...(letter === "D"
        ? ({ status: "deleted", mode: oldMode, id: oldId } as const)
        : ({ status: letter === "A" ? "added" : "modified", mode, id } as const)),
    };
  });
  const sizes = await blobSizes(
    dir,
    files.map(({ id }) => id),
  );
  return files.map(({ id: _, ...file }, index) => ({ ...file, bytes: sizes[index] ?? 0 }));
}

export async function apply(dir: string, tree: string, patch: Uint8Array): ReturnType<Repository["apply"]> {
  if (patch.length === 0) return { kind: "applied", tree: await treeOf(dir, tree) };
  return withIndex(dir, tree, async (index) => {
    try {
      await git(dir, ["apply", "--cached", "--whitespace=nowarn", "--verbose"], { ...index, input: patch });
      return { kind: "applied", tree: await git(dir, ["write-tree"], index) };
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      const faults = lines(error.output).filter((line) => /^(error|fatal): (?!while searching)/.test(line));
      return { kind: "refused", reason: faults.join("\n") };
    }
  });
}

export async function overlay(dir: string, tree: string, source: string, paths: string[]): Promise<string> {
  if (paths.length === 0) return treeOf(dir, tree);
  // Only where the two differ is there anything to take. Two fields a file: what happened, then its path.
  const raw = await git(dir, ["diff-tree", "-r", "-z", "--no-renames", "--raw", "--end-of-options", tree, source]);
  const fields = lines(raw, "\0");
  const wanted = new Set(paths);
  const entries = fields.flatMap((path, index): Entry[] => {
    if (index % 2 === 0 || !wanted.has(path)) return [];
    const [, mode = "", , id = "", letter] = (fields[index - 1] ?? "").split(" ");
    return [letter === "D" ? { path, ...ABSENT } : { path, mode, id }];
  });
  return withEntries(dir, tree, entries);
}

export async function write(dir: string, tree: string, files: Map<string, Uint8Array | null>): Promise<string> {
  const existing = await entriesByPath(dir, tree);
  const entries: Entry[] = [];
  for (const [path, content] of files) {
    const mode = existing.get(path)?.mode ?? "100644";
    entries.push(content ? { path, mode, id: await writeBlob(dir, content) } : { path, ...ABSENT });
  }
  return withEntries(dir, tree, entries);
}

export async function entriesByPath(dir: string, tree: string): Promise<Map<string, TreeEntry>> {
  return new Map((await listFiles(dir, tree)).map((entry) => [entry.path, entry]));
}

async function withEntries(dir: string, tree: string, entries: Entry[]): Promise<string> {
  if (entries.length === 0) return treeOf(dir, tree);
  // Removals come first, since a file may be taking the place of a folder.
  const input = entries
    .toSorted((a, b) => Number(a.mode) - Number(b.mode))
    .map(({ mode, id, path }) => `${mode} ${id}\t${path}\0`)
    .join("");
  return withIndex(dir, tree, async (index) => {
    await git(dir, ["update-index", "-z", "--index-info"], { ...index, input });
    // git passes over a path that it cannot store, such as ".git/config", and still exits with 0.
    const stored = new Set(lines(await git(dir, ["ls-files", "-z"], index), "\0"));
    const lost = entries.find(({ mode, path }) => mode !== ABSENT.mode && !stored.has(path));
    if (lost) throw new Error(`git cannot store a file at ${JSON.stringify(lost.path)}`);
    return git(dir, ["write-tree"], index);
  });
}

/** Runs share a repository, so each change to a tree gets an index file of its own. */
async function withIndex<T>(dir: string, tree: string, work: (index: GitOptions) => Promise<T>): Promise<T> {
  const scratch = await scratchFolder();
  try {
    const index = { env: { GIT_INDEX_FILE: join(scratch.path, "index") } };
    await git(dir, ["read-tree", "--end-of-options", tree], index);
    return await work(index);
  } finally {
    await scratch.remove();
  }
}
