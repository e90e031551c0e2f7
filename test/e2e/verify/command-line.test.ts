import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../../support/cli.js";
import { makeFolder, makeRepository } from "../../support/git.js";
import { commitFiles, runGit, runGitBytes } from "../../support/github/work-tree.js";
import { CART, EMPTY_CART_TEST } from "../../support/samples.js";
import { scratchFolder } from "../../support/sandboxes.js";
import { MENDED } from "./rig.js";

const QUIET = { ".github/fix-me.yml": "evidence:\n  minutes: 0\n" };

/** Every file of a folder, those of git included, with its time and content. */
function stateOf(dir: string) {
  return readdirSync(dir, { recursive: true, encoding: "utf8" }).map((name) => {
    const stat = statSync(join(dir, name));
    return [name, stat.mtimeMs, stat.isFile() && readFileSync(join(dir, name), "base64")];
  });
}

test("uncommitted work on a branch is proved with no model, under the base's settings, and the folder is untouched", async () => {
  const repository = makeRepository({ ...CART, ...QUIET });
  const fork = repository.head;
  repository.commit({ "README.md": "Cart\n" });
  repository.git("switch", "--create", "topic", fork);
  repository.commit({ ".github/fix-me.yml": "environment:\n  test: exit 0\n" });
  writeFileSync(join(repository.dir, "src/cart.js"), MENDED);
  repository.git("add", "src/cart.js");
  writeFileSync(join(repository.dir, "test/panier vidé.test.js"), EMPTY_CART_TEST);
  const [before, out] = [stateOf(repository.dir), makeFolder()];

  const { status, stdout, stderr } = await runCli(["verify", repository.dir, "--json", "--out", out]);
  expect(status, stderr + stdout).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    outcome: "proved",
    head: null,
    cost: { usd: 0, calls: 0 },
    evidence: {
      now_passing: ["test/panier vidé.test.js::an empty cart costs nothing"],
      broken: [],
      test_files: { ran: 2, total: 2 },
    },
  });
  expect(stateOf(repository.dir)).toEqual(before);
  const report = readFileSync(join(out, "report.md"), "utf8");
  expect(report.split("\n")[0]).toMatch(/Proved.* The whole suite ran on the work tree/);
  expect(report).toContain(`Compared with \`main\` at ${fork.slice(0, 7)}`);
  expect(report).toContain("the merge was not tested");
  expect(report).toContain("The base's were used");
  expect(readdirSync(out).sort()).toEqual(["cost.md", "journal.jsonl", "report.md", "run.html"]);
});

test("a change gets its evidence, with the commit that brought the bug", async () => {
  const repository = makeRepository({
    ...CART,
    "src/cart.js": MENDED,
    ".github/fix-me.yml": "evidence: { minutes: 20 }",
  });
  const broke = repository.commit({ "src/cart.js": CART["src/cart.js"] });
  const guarded = MENDED.replace("  return", "  if (!prices) {\n    return 0;\n  }\n  return");
  repository.commit({ "src/cart.js": guarded, "test/empty.test.js": EMPTY_CART_TEST });
  const { stdout } = await runCli(["verify", repository.dir, "--base", "HEAD~1", "--json"]);
  expect(JSON.parse(stdout)).toMatchObject({
    outcome: "proved",
    evidence: { uncovered: [{ path: "src/cart.js", lines: [3] }], unneeded: [], survivors: [], introduced_by: broke },
    report: expect.stringContaining("No test runs `src/cart.js:3`"),
  });
});

test("--head judges a commit and not the work tree, and exits 1 when that is broken", async () => {
  const repository = makeRepository({ ...CART, ...QUIET });
  const head = repository.commit({ "src/cart.js": MENDED.replace(", 0)", ", 1)") });
  writeFileSync(join(repository.dir, "src/cart.js"), MENDED);
  const { status, stdout } = await runCli(["verify", repository.dir, "--base", "HEAD~1", "--head", "main"]);
  expect(status).toBe(1);
  expect(stdout).toContain(`❌ **Broken.** The whole suite ran on ${head.slice(0, 7)}.`);
  expect(stdout).toContain("adds prices");
});

test("a branch of `base_branch` is not proved by that branch's own commits", async () => {
  const repository = makeRepository({ ...CART, ".github/fix-me.yml": "base_branch: next\nevidence: { minutes: 0 }\n" });
  repository.git("switch", "--create", "next");
  repository.commit({ "src/cart.js": MENDED, "test/empty.test.js": EMPTY_CART_TEST });
  repository.git("switch", "--create", "topic");
  repository.commit({ "README.md": "Cart\n" });
  const { stdout } = await runCli(["verify", repository.dir, "--json"]);
  expect(JSON.parse(stdout)).toMatchObject({ outcome: "unproved", report: expect.stringContaining("with `next` at") });
});

test("the manual's pre-push hook stops a broken commit", () => {
  const root = join(import.meta.dirname, "../../..");
  const [, hook = ""] = /```sh\n(#!.*?)```/s.exec(readFileSync(join(root, "docs/verifying.md"), "utf8")) ?? [];
  const [origin, dir, bin] = [makeRepository({ ...CART, ...QUIET }), makeFolder(), makeFolder()];
  runGit(dir, "clone", origin.dir, ".");
  mkdirSync(join(dir, ".git/hooks"), { recursive: true });
  writeFileSync(join(dir, ".git/hooks/pre-push"), hook, { mode: 0o755 });
  writeFileSync(join(bin, "fix-me"), `#!/bin/sh\nexec node "${root}/dist/app/main.js" "$@"\n`, { mode: 0o755 });
  commitFiles(dir, { "src/cart.js": MENDED.replace(", 0)", ", 1)") }, "Careless");

  const env = { PATH: `${bin}:${process.env.PATH}`, FIX_ME_SANDBOX: "none", FIX_ME_DATA: scratchFolder() };
  expect(() => runGitBytes(dir, ["push", "origin", "main:topic"], { env })).toThrow(/adds prices.*failed to push/s);
  expect(origin.git("branch", "--list", "topic")).toBe("");
});

test("what cannot be judged exits 2, with the next step", async () => {
  const repository = makeRepository(CART);
  repository.git("switch", "--create", "topic");
  repository.commit({ "src/cart.js": MENDED });
  repository.git("switch", "main");
  repository.commit({ "src/cart.js": MENDED.replace(", 0)", ", 0.0)") });
  repository.git("switch", "--create", "large");
  repository.commit({ "zeros.bin": new Uint8Array(51e6) });
  repository.git("switch", "main");
  const noDocker = { FIX_ME_SANDBOX: "", DOCKER_HOST: `unix://${makeFolder()}/none.sock` };
  const cases: [string[], RegExp, NodeJS.ProcessEnv?][] = [
    [["--base", "mian"], /no branch, tag or commit "mian". Correct --base/],
    [[], /no change to verify.* --base HEAD~1/],
    [["--head", "topic"], /conflicts with `main` in `src\/cart.js`. Merge `main` into it or rebase it/],
    [["--head", "large"], /over 50 MB, the largest being `zeros.bin`. Leave/],
    [["--base", "HEAD~1"], /Docker is not running.* put FIX_ME_SANDBOX=(bubblewrap|none) before the command/, noDocker],
  ];
  for (const [args, message, env] of cases) {
    const { status, stdout, stderr } = await runCli(["verify", repository.dir, ...args, "--json"], env);
    expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
    expect(JSON.parse(stdout)).toMatchObject({ outcome: "error", report: expect.stringMatching(message) });
  }
});
