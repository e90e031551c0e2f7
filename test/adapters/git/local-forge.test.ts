import { execFile, execFileSync } from "node:child_process";
import { readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { localForge } from "../../../src/adapters/git/local-forge.js";
import { ExplainedError } from "../../../src/core/errors.js";
import type { Checkout } from "../../../src/core/ports/forge.js";
import { makeFolder, makeRepository } from "../../support/git.js";
import { runGit } from "../../support/github/work-tree.js";

const issue = { number: null, title: "It breaks", body: "", author: null, comments: [] };
const { signal } = new AbortController();

const open = (dir: string, dataDir = makeFolder()) => localForge({ dir, issue, dataDir });
const checkOut = async (dir: string, dataDir?: string) => (await open(dir, dataDir)).forge.checkout(null, signal);

function snapshot(dir: string) {
  return readdirSync(dir, { recursive: true, encoding: "utf8" }).map((path) => [
    path,
    statSync(join(dir, path)).mtimeMs,
  ]);
}

/** The subjects that a sandbox would see, after checking the files out. */
async function sandboxLog({ repository, commit }: Checkout) {
  const dir = makeFolder();
  execFileSync("tar", ["-x"], { cwd: dir, input: await buffer(repository.exportCommit(commit)) });
  runGit(dir, "reset", "--hard");
  return runGit(dir, "log", "--format=%s%d", "--decorate-refs=refs/tags").split("\n");
}

test("a run on a folder sees its last commit, and leaves every file in it untouched", async () => {
  const repo = makeRepository({ a: "committed", ".github/fix-me.yaml": "label: ours\n" }, { branch: "trunk" });
  repo.git("tag", "v1");
  writeFileSync(join(repo.dir, "a"), "not committed");
  writeFileSync(join(repo.dir, ".github/fix-me.yaml"), "label: not committed\n");
  const before = snapshot(repo.dir);

  const { forge } = await open(repo.dir);
  const checkout = await forge.checkout(null, signal);
  const { repository, commit: parent } = checkout;
  const tree = await repository.write(parent, new Map([["a", Buffer.from("fixed")]]));
  const { commit } = await forge.ensureBranch({ name: "fix-me/x", parent, tree, message: "Fix", signOff: false });

  expect(checkout).toMatchObject({ commit: repo.head, branch: "trunk", trustedCommit: repo.head });
  expect(String(await repository.readFile(parent, "a"))).toBe("committed");
  expect(await repository.treeOf(commit)).toBe(tree);
  expect(await sandboxLog(checkout)).toEqual(["Start (tag: v1)"]);
  expect(await forge.readConfigFiles()).toEqual([{ name: ".github/fix-me.yaml", text: "label: ours\n" }]);
  expect(snapshot(repo.dir)).toEqual(before);
});

test("a named branch is the base, while HEAD stays what is trusted", async () => {
  const repo = makeRepository({ a: "1" });
  const release = repo.head;
  repo.git("branch", "release/1");
  repo.commit({ a: "2" });
  const { forge } = await open(repo.dir);

  expect(await forge.checkout("release/1", signal)).toMatchObject({ commit: release, trustedCommit: repo.head });
  await expect(forge.checkout("release/2", signal)).rejects.toThrow('has no branch "release/2"');
});

test("a path that is no repository with a commit is refused with the next step", async () => {
  const { dir } = makeRepository({ "src/a": "1" });
  const unborn = makeFolder();
  runGit(unborn, "init");

  for (const [path, message] of [
    [join(dir, "nowhere"), "There is no folder"],
    [join(dir, "src/a"), "There is no folder"],
    [makeFolder(), 'is not a git repository. Run "git init"'],
    [join(dir, "src"), `a folder inside ${dir}.`],
    [unborn, "has no commit yet"],
  ] as const) {
    const error = await open(path).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(ExplainedError);
    expect(error.message).toContain(message);
  }
});

test.each([
  ["a bare repository", ["clone", "--bare", "URL"], "main", ["Second", "Start"]],
  ["a shallow clone", ["clone", "--depth=1", "URL"], "main", [expect.stringMatching(/^Second/)]],
  ["a partial clone", ["clone", "--filter=blob:none", "URL"], "main", ["Second", "Start"]],
  ["a detached work tree", ["worktree", "add", "--detach"], "HEAD", ["Second", "Start"]],
])("%s works, under a path with spaces", async (_, command, branch, log) => {
  const repo = makeRepository({ a: "1" });
  repo.commit({ a: "2" }, "Second");
  repo.git("config", "uploadpack.allowFilter", "true");
  const dir = join(makeFolder(), "my café project");
  repo.git(...command.map((word) => word.replace("URL", `file://${repo.dir}`)), dir);
  const before = snapshot(dir);

  const checkout = await checkOut(dir, join(makeFolder(), "data folder"));

  expect(checkout).toMatchObject({ commit: repo.head, branch });
  expect(await sandboxLog(checkout)).toEqual(log);
  expect(snapshot(dir)).toEqual(before);
});

test("later runs follow the folder as it gains commits and history", async () => {
  const repo = makeRepository({ a: "1" });
  repo.commit({ a: "2" }, "Second");
  const [dir, dataDir] = [makeFolder(), makeFolder()];
  repo.git("clone", "--depth=1", `file://${repo.dir}`, dir);
  await checkOut(dir, dataDir);
  runGit(dir, "fetch", "--unshallow");
  await checkOut(dir, dataDir);
  runGit(dir, "commit", "--allow-empty", "--message=Third");

  expect(await sandboxLog(await checkOut(dir, dataDir))).toEqual(["Third", "Second", "Start"]);
});

test("a submodule comes from the folder's own copy, if it was initialised", async () => {
  const library = makeRepository({ "lib.c": "int x;" });
  const repo = makeRepository({ a: "1" });
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", library.dir, "vendor/lib");
  repo.commit({});
  const plainClone = makeFolder();
  repo.git("clone", ".", plainClone);

  const submodule = await (await checkOut(repo.dir)).submodule(library.dir, library.head);

  expect(String(await submodule?.readFile(library.head, "lib.c"))).toBe("int x;");
  expect(await (await checkOut(plainClone)).submodule(library.dir, library.head)).toBeNull();
});

test("runs in several processes at once share one mirror", async () => {
  const repo = makeRepository({ a: "1" });
  repo.git("tag", "v1");
  const dataDir = makeFolder();
  const script = `
    const { localForge } = await import("./src/adapters/git/local-forge.ts");
    await Promise.all([1, 2, 3].map(async () => {
      const { forge } = await localForge(${JSON.stringify({ dir: repo.dir, issue, dataDir })});
      const { repository, commit } = await forge.checkout(null, new AbortController().signal);
      process.stdout.write(await repository.readFile(commit, "a"));
    }));`;
  const run = () => promisify(execFile)(process.execPath, ["--import=tsx", "--input-type=module", "-e", script]);

  const outputs = await Promise.all([run(), run()]);

  expect(outputs.map(({ stdout }) => stdout)).toEqual(["111", "111"]);
  expect(readdirSync(join(dataDir, "mirrors"))).toHaveLength(1);
});
