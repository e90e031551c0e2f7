import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { makeRepository } from "../../support/git.js";

const latin1 = (text: string) => Buffer.from(text, "latin1");

test("a change comes through a diff byte for byte, whatever its encodings, names and modes", async () => {
  const repo = makeRepository({
    "latin.txt": latin1("caf\xe9\n"),
    "mixed.txt": "a\r\nb\nc\r\nd\ne\nf\ng\nh\ni\nj\nno newline",
    "src/数据.js": "1\n",
    "run.sh": "true\n",
    gone: "bye\n",
  });
  const base = repo.head;
  chmodSync(join(repo.dir, "run.sh"), 0o755);
  symlinkSync("latin.txt", join(repo.dir, "link"));
  const fixed = repo.commit({
    "latin.txt": latin1("th\xe9 \n"),
    "mixed.txt": "A\r\nb\nc\r\nd\ne\nf\ng\nh\ni\nj\nstill none",
    "src/数据.js": "2\n3\n",
    "docs/café\tnotes\n.md": "",
    "image.bin": new Uint8Array([0, 255, 1]),
    gone: null,
  });
  const { repository } = repo;

  const applied = await repository.apply(base, await repository.diff(base, fixed));

  expect(applied).toEqual({ kind: "applied", tree: await repository.treeOf(fixed) });
  expect(await repository.readFile(fixed, "latin.txt")).toEqual(latin1("th\xe9 \n"));
  expect(await repository.changes(base, fixed)).toEqual([
    { path: "docs/café\tnotes\n.md", status: "added", mode: "100644", bytes: 0, lines: { added: 0, removed: 0 } },
    { path: "gone", status: "deleted", mode: "100644", bytes: 4, lines: { added: 0, removed: 1 } },
    { path: "image.bin", status: "added", mode: "100644", bytes: 3, lines: null },
    { path: "latin.txt", status: "modified", mode: "100644", bytes: 5, lines: { added: 1, removed: 1 } },
    { path: "link", status: "added", mode: "120000", bytes: 9, lines: { added: 1, removed: 0 } },
    { path: "mixed.txt", status: "modified", mode: "100644", bytes: 32, lines: { added: 2, removed: 2 } },
    { path: "run.sh", status: "modified", mode: "100755", bytes: 5, lines: { added: 0, removed: 0 } },
    { path: "src/数据.js", status: "modified", mode: "100644", bytes: 4, lines: { added: 2, removed: 1 } },
  ]);
  expect(repo.git("status", "--porcelain")).toBe("");
});

test("an empty patch changes nothing, and one that does not fit is refused with git's reason", async () => {
  const { repository, head } = makeRepository({ a: "1\n" });
  const create = (path: string) =>
    Buffer.from(
      `diff --git a/${path} b/${path}\nnew file mode 100644\n--- /dev/null\n+++ b/${path}\n@@ -0,0 +1 @@\n+x\n`,
    );

  expect(await repository.apply(head, new Uint8Array())).toEqual({
    kind: "applied",
    tree: await repository.treeOf(head),
  });
  expect(await repository.changes(head, head)).toEqual([]);
  for (const path of ["a", ".git/config", "../outside"]) {
    expect(await repository.apply(head, create(path))).toEqual({
      kind: "refused",
      reason: expect.stringContaining(path),
    });
  }
});

test("writing keeps a file's mode, and an overlay takes only the paths it is given", async () => {
  const repo = makeRepository({ "run.sh": "old", "folder/a": "a", keep: "old", "--help": "x" });
  chmodSync(join(repo.dir, "run.sh"), 0o755);
  const base = repo.commit({});
  const { repository } = repo;
  const summary = async (tree: string) =>
    (await repository.listFiles(tree)).map(({ path, mode, bytes }) => `${path} ${mode} ${bytes}`);

  const files = { "run.sh": Buffer.from("newer"), folder: new Uint8Array(), "folder/a": null, keep: Buffer.from("1") };
  const written = await repository.write(base, new Map(Object.entries(files)));
  const restored = await repository.overlay(written, base, ["folder/a", "folder", "run.sh", "never-there"]);

  expect(await summary(written)).toEqual(["--help 100644 1", "folder 100644 0", "keep 100644 1", "run.sh 100755 5"]);
  expect(await summary(restored)).toEqual(["--help 100644 1", "folder/a 100644 1", "keep 100644 1", "run.sh 100755 3"]);
  await expect(repository.write(base, new Map([[".git/config", Buffer.from("x")]]))).rejects.toThrow("cannot store");
});

test("a missing file reads as null, but a missing tree is an error", async () => {
  const { repository, head } = makeRepository({ "folder/a": "a" });

  for (const path of ["b", "folder", "../a", "", "a\0b"]) expect(await repository.readFile(head, path)).toBeNull();
  await expect(repository.readFile("1".repeat(40), "a")).rejects.toThrow("git rev-parse failed");
});

test("blobs of any size arrive whole and in the order asked", async () => {
  const files = { big: Buffer.alloc(700_001, "\n\0x"), empty: Buffer.alloc(0), small: Buffer.from("s\n") };
  const { repository, head } = makeRepository(files);
  const entries = (await repository.listFiles(head)).reverse();
  const read = async (ids: string[]) => {
    const contents = [];
    for await (const { content } of repository.readBlobs(ids)) contents.push(Buffer.from(content).toString("hex"));
    return contents;
  };

  const expected = [files.small, files.empty, files.big].map((content) => content.toString("hex"));
  expect(await read([...entries, ...entries].map(({ id }) => id))).toEqual([...expected, ...expected]);
  expect(await read([])).toEqual([]);
  await expect(read(["1".repeat(40)])).rejects.toThrow("has no blob");
});

test("history gives each commit's subject and paths, newest first, without merges", async () => {
  const repo = makeRepository({ a: "1" });
  const first = repo.head;
  const empty = repo.commit({}, "Nothing");
  const last = repo.commit({ "b c": "1", é: "2" }, "Two files\n\nA body.");
  const author = { name: "fix-me[bot]", email: "bot@example.com" };
  const tree = await repo.repository.treeOf(last);
  const merge = await repo.repository.commit({ tree, parents: [last, first], message: "--merge", author });

  expect(repo.git("log", "-1", "--format=%an %ce %s", merge)).toBe("fix-me[bot] bot@example.com --merge");
  expect(await repo.repository.history(merge, 10)).toEqual([
    { id: last, subject: "Two files", paths: ["b c", "é"] },
    { id: empty, subject: "Nothing", paths: [] },
    { id: first, subject: "Start", paths: ["a"] },
  ]);
  expect(await repo.repository.history(empty, 1)).toEqual([{ id: empty, subject: "Nothing", paths: [] }]);
});
