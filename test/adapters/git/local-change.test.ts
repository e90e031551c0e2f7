import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { localChange } from "../../../src/adapters/git/local-change.js";
import { openSource } from "../../../src/adapters/git/local-source.js";
import { makeFolder, makeRepository } from "../../support/git.js";
import { commitFiles, runGit } from "../../support/github/work-tree.js";

async function changeIn(dir: string) {
  const options = { dataDir: makeFolder(), preferred: null, isLeftOut: (path: string) => path.startsWith("out/") };
  const source = await localChange(await openSource(dir), options);
  const { head, target } = await source.fetch(new AbortController().signal);
  const changes = await target.repository.changes(target.commit, head);
  return { source, base: target.branch, changed: changes.map(({ status, path }) => `${status} ${path}`) };
}

function write(dir: string, files: Record<string, string>) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  }
}

test("a work tree is read as git would add it, in a linked work tree with a split index and converted line endings", async () => {
  const main = makeRepository({ ".gitignore": "*.log\n", same: "a\n", edited: "a\n", gone: "a\n", file: "a\n" });
  const dir = join(makeFolder(), "linked");
  main.git("config", "core.autocrlf", "true");
  main.git("config", "core.splitIndex", "true");
  main.git("worktree", "add", "--detach", dir);
  for (const name of ["gone", "file"]) rmSync(join(dir, name));
  write(main.dir, { ".git/info/exclude": "private\n" });
  write(dir, {
    same: "a\r\n",
    edited: "b\r\n",
    "file/inner": "",
    "a.log": "",
    "kept.log": "x",
    private: "",
    "out/a": "",
  });
  runGit(dir, "add", "--force", "kept.log");
  runGit(dir, "init", "nested");

  const { source, changed } = await changeIn(dir);
  expect(changed).toEqual(["modified edited", "deleted file", "added file/inner", "deleted gone", "added kept.log"]);
  expect(await source.hasMoved()).toBe(false);
  write(dir, { edited: "c\r\n" });
  expect(await source.hasMoved()).toBe(true);
});

test("the default base is the nearest main branch that leaves a change", async () => {
  const origin = makeRepository({ a: "1" }, { branch: "next" });
  origin.git("branch", "release");
  origin.commit({ a: "2" });
  const dir = makeFolder();
  runGit(dir, "clone", origin.dir, ".");
  const commit = () => {
    runGit(dir, "add", "--all");
    runGit(dir, "commit", "--message", "Work");
  };

  write(dir, { b: "1" });
  expect(await changeIn(dir)).toMatchObject({ base: "next", changed: ["added b"] });
  commit();
  expect(await changeIn(dir)).toMatchObject({ base: "origin/next", changed: ["added b"] });
  runGit(dir, "switch", "--create", "topic", "origin/release");
  write(dir, { c: "1" });
  commit();
  expect(await changeIn(dir)).toMatchObject({ base: "origin/release", changed: ["added c"] });
});

test("on main, an untracked file leaves unpushed commits in the change, and an old local branch is no base", async () => {
  const origin = makeRepository({ a: "1" });
  const dir = makeFolder();
  runGit(dir, "clone", origin.dir, ".");
  runGit(dir, "branch", "develop");
  commitFiles(dir, { b: "1" }, "Unpushed");
  write(dir, { notes: "" });
  expect(await changeIn(dir)).toMatchObject({ base: "origin/main", changed: ["added b", "added notes"] });
  runGit(dir, "remote", "remove", "origin");
  expect(await changeIn(dir)).toMatchObject({ base: "main", changed: ["added notes"] });
});

test("a merge that is under way is refused", async () => {
  const { dir, git, commit } = makeRepository({ a: "1" });
  git("branch", "other");
  commit({ a: "2" });
  git("switch", "other");
  commit({ a: "3" });
  expect(() => git("merge", "main")).toThrow();
  await expect(changeIn(dir)).rejects.toThrow("unresolved conflicts in a. Resolve them");
});
