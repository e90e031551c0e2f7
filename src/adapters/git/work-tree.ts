import { copyFile, mkdir, readdir, stat, utimes } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { buffer, text } from "node:stream/consumers";
import { ExplainedError } from "../../core/errors.js";
import { some } from "../../core/text.js";
import { GitError, type GitOptions, git, gitStream, lines, orNull } from "./command.js";
import type { LocalSource } from "./local-source.js";
import { copyObjects } from "./packs.js";
import { scratchFolder } from "./scratch.js";

/** The settings that say what a file on disk stands for. None of them names a program. */
const READING = "^core\\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|excludesfile|attributesfile)$";

/**
 * Stores a work tree in the mirror as `git add -A` would see it, and gives the tree. git works in a temporary folder on
 * a copy of the index, so nothing is written to the source. The mirror must hold the source's HEAD.
 */
export async function storeWorkTree(
  source: LocalSource,
  mirror: string,
  /** Says which untracked paths to leave out. */
  isLeftOut: (path: string) => boolean,
): Promise<string> {
  const scratch = await scratchFolder();
  try {
    await git(scratch.path, ["init", "--bare"], { env: { GIT_TEMPLATE_DIR: "" } });
    await copyState(source, scratch.path);
    const home = { HOME: homedir(), XDG_CONFIG_HOME: process.env.XDG_CONFIG_HOME || join(homedir(), ".config") };
    const places = { GIT_DIR: scratch.path, GIT_WORK_TREE: source.dir, GIT_OBJECT_DIRECTORY: join(mirror, "objects") };
    const options = { env: { ...home, ...places }, config: await readingSettings(source, home) };
    const run = (args: string[], more?: GitOptions): Promise<string> =>
      text(gitStream(source.dir, args, { ...options, ...more }));
    const list = async (...flags: string[]): Promise<string[]> => lines(await run(["ls-files", "-z", ...flags]), "\0");

    const unmerged = new Set((await list("--unmerged")).map((entry) => entry.slice(entry.indexOf("\t") + 1)));
    if (unmerged.size > 0) {
      throw new ExplainedError(
        `The work tree has unresolved conflicts in ${some([...unmerged], 8)}. Resolve them and run "git add", then try again.`,
      );
    }
    // A name that ends in a slash is a repository of its own.
    const untracked = (await list("--others", "--exclude-standard")).filter(
      (path) => !path.endsWith("/") && !isLeftOut(path),
    );
    const input = [...(await list("--modified")), ...untracked].map((path) => `${path}\0`).join("");
    await buffer(
      gitStream(source.dir, ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { ...options, input }),
    );
    // What was staged, and has not been edited since, is still only among the source's objects.
    const tree = (await run(["write-tree", "--missing-ok"])).trim();
    await copyObjects({ source: source.gitDir, target: mirror }, [tree, `^${source.head}^{tree}`]);
    return tree;
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    throw new ExplainedError(
      "git could not read the work tree. Mend what it names, or commit and pass --head HEAD.",
      error,
    );
  } finally {
    await scratch.remove();
  }
}

/** The index, with its parts if it is split, and the clone's own ignore rules and attributes. */
async function copyState({ dir, gitDir }: LocalSource, target: string): Promise<void> {
  const own = await git(dir, ["rev-parse", "--absolute-git-dir"]);
  const indexes = (await readdir(own)).filter((name) => /^(index|sharedindex\.\w+)$/.test(name));
  const files = [
    ...indexes.map((name) => [own, name] as const),
    ...["info/exclude", "info/attributes"].map((name) => [gitDir, name] as const),
  ];
  for (const [folder, name] of files) {
    const times = await stat(join(folder, name)).catch(() => null);
    if (!times) continue;
    await mkdir(dirname(join(target, name)), { recursive: true });
    await copyFile(join(folder, name), join(target, name));
    // git reads a file again unless it is older than the index, so the copy must not seem newer than the original.
    await utimes(join(target, name), times.atime, Math.floor(times.mtimeMs / 1000));
  }
}

async function readingSettings(
  { dir }: LocalSource,
  home: Record<"HOME" | "XDG_CONFIG_HOME", string>,
): Promise<Record<string, string>> {
  const { GIT_CONFIG_GLOBAL: named } = process.env;
  const files = named ? [named] : [join(home.XDG_CONFIG_HOME, "git", "config"), join(home.HOME, ".gitconfig")];
  const settings: Record<string, string> = {};
  for (const file of files) {
    const env = { ...home, GIT_CONFIG_GLOBAL: file };
    const listing = await text(gitStream(dir, ["config", "-z", "--get-regexp", READING], { env })).catch(orNull);
    for (const entry of lines(listing ?? "", "\0")) {
      const [key = "", value = "true"] = entry.split("\n");
      settings[key] = value;
    }
  }
  return settings;
}
