import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect, test } from "vitest";
import { gitRepository } from "../../../src/adapters/git/repository.js";
import type { Repository } from "../../../src/core/ports/repository.js";
import { makeFolder, makeRepository } from "../../support/git.js";
import { runGit } from "../../support/github/work-tree.js";

async function unpack(repository: Repository, commit: string) {
  const dir = makeFolder();
  execFileSync("tar", ["-x"], { cwd: dir, input: await buffer(repository.exportCommit(commit)) });
  return { dir, git: (...args: string[]) => runGit(dir, ...args) };
}

test("a sandbox's copy holds nothing newer than its commit, and no remote", async () => {
  const repo = makeRepository({ a: "bug\n".repeat(500) });
  repo.git("tag", "--annotate", "v1", "--message", "One");
  const base = repo.commit({ b: "b" });
  const ancestors = repo.git("rev-list", "--objects", "--no-object-names", "--all").split("\n").sort();
  repo.commit({ a: `${"bug\n".repeat(500)}the real fix\n` });
  repo.git("tag", "--annotate", "v2", "--message", "Two");
  repo.git("remote", "add", "origin", repo.dir);
  repo.git("gc");

  const copy = await unpack(repo.repository, base);

  expect(copy.git("cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split("\n")).toEqual(ancestors);
  expect(copy.git("for-each-ref", "--format=%(refname)")).toBe("refs/tags/v1");
  expect(copy.git("describe")).toMatch(/^v1-1-g/);
  expect(copy.git("remote")).toBe("");
  expect(copy.git("fsck", "--strict")).toBe("");
  expect(existsSync(join(copy.dir, ".git/index"))).toBe(false);
});

test("files check out as their attributes ask, but for a required LFS filter that is missing", async () => {
  const files = { "model.bin": "version https://git-lfs.github.com/spec/v1\n", "a.txt": "$Id$\nLF\n", "b.ps1": "x\n" };
  const repo = makeRepository(files);
  const attributes = "*.bin filter=lfs\n*.txt text eol=crlf ident\n*.ps1 working-tree-encoding=UTF-16LE\n";
  const tree = await repo.repository.write(repo.head, new Map([[".gitattributes", Buffer.from(attributes)]]));
  const copy = await unpack(repo.repository, repo.git("commit-tree", tree, "-m", "Attributes"));

  copy.git("-c", "filter.lfs.required=true", "-c", "filter.lfs.process=no-git-lfs", "reset", "--hard");

  expect(readFileSync(join(copy.dir, "model.bin"), "utf8")).toBe(files["model.bin"]);
  expect(readFileSync(join(copy.dir, "a.txt"), "utf8")).toMatch(/^\$Id: \w{40} \$\r\nLF\r\n$/);
  expect(readFileSync(join(copy.dir, "b.ps1"))).toEqual(Buffer.from("x\n", "utf16le"));
  expect(copy.git("status", "--porcelain")).toBe("");
});

test("a shallow clone exports the history that it has", async () => {
  const repo = makeRepository({ a: "1" });
  const oldest = repo.commit({ a: "2" });
  const head = repo.commit({ a: "3" });
  const clone = join(makeFolder(), 'a "shallow": clone');
  repo.git("clone", "--depth=2", `file://${repo.dir}`, clone);

  const copy = await unpack(gitRepository(clone), head);

  expect(copy.git("rev-list", "HEAD").split("\n")).toEqual([head, oldest]);
  expect(copy.git("fsck")).toBe("");
});
