import { expect, test } from "vitest";
import { makeRepository, type TestRepository } from "../support/git.js";
import { testSandboxes } from "../support/sandboxes.js";
import { prepare, printed } from "./rig.js";

const sandboxes = testSandboxes();

function withSubmodules(links: { path: string; url: string; commit: string }[]) {
  const sections = links.map(({ path, url }) => `[submodule "${path}"]\n\tpath = ${path}\n\turl = ${url}\n`);
  const project = makeRepository({ ".gitmodules": sections.join(""), "own.txt": "own " });
  for (const { path, commit } of links) project.git("update-index", "--add", "--cacheinfo", `160000,${commit},${path}`);
  project.git("commit", "-m", "Add submodules");
  return project;
}

test("nested submodules are there for set-up and tests, stay out of diffs, and a missing one is named", async () => {
  const inner = makeRepository({ "inner.txt": "inner" });
  const outer = withSubmodules([{ path: "deep", url: "../inner.git", commit: inner.head }]);
  const project = withSubmodules([
    { path: "vendor/my lib", url: "git@example.test:team/outer.git", commit: outer.head },
    { path: "private", url: "../private.git", commit: inner.head },
  ]);
  const known: Record<string, TestRepository> = {
    "git@example.test:team/outer.git": outer,
    "git@example.test:team/inner.git": inner,
  };

  const environment = await prepare(sandboxes, project, {
    settings: { setup: "cd vendor/my*; cp deep/inner.txt made.txt" },
    submodule: async (url) => known[url]?.repository ?? null,
  });

  expect(await printed(environment, "cd vendor/my*; cat own.txt deep/inner.txt made.txt")).toBe("own innerinner");
  const dirty = "echo x | tee vendor/my*/own.txt >/dev/null; git status --porcelain; git add -A; git diff HEAD";
  expect(await printed(environment, dirty)).toBe("");
  expect(environment.notes).toEqual([expect.stringMatching(/left empty: `private`\./)]);
});

test("an LFS pointer stays in place and out of the diff, and is named", async () => {
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${"0".repeat(64)}\nsize 12345\n`;
  const project = makeRepository({ ".gitattributes": "*.bin filter=lfs -text\n", "model.bin": pointer });

  const environment = await prepare(sandboxes, project);

  expect(await printed(environment, "git status --porcelain; cat model.bin")).toBe(pointer.trim());
  expect(environment.notes).toEqual([expect.stringContaining("pointers: `model.bin`")]);
});

test("whatever set-up does to tracked files is undone, and a later commit may track what it left", async () => {
  const project = makeRepository({ deleted: "1", swapped: "2", "run.sh": "3" });
  const settings = { setup: "rm deleted swapped; mkdir swapped; touch swapped/x left '*'; chmod +x run.sh" };
  await prepare(sandboxes, project, { settings });
  project.commit({ "left/now.txt": "4" });

  const environment = await prepare(sandboxes, project, { settings });

  expect(await printed(environment, "cat deleted swapped left/*; touch new; git status --porcelain")).toBe("124?? new");
});
