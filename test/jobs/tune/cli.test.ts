import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { nameOfTarget } from "../../../src/app/cli/tune-target.js";
import { openStore } from "../../../src/app/wiring.js";
import { successorOf, UNTUNED } from "../../../src/jobs/tune/values.js";
import { runCli } from "../../support/cli.js";
import { makeRepository } from "../../support/git.js";
import { MAINTAINER, startGitHub } from "../../support/github/index.js";
import { startProvider } from "../../support/provider.js";
import { scratchFolder } from "../../support/sandboxes.js";
import { scripted, submitReport, textOf } from "../../support/script.js";
import { maintainerOf, shop } from "./history.js";

async function machine() {
  const github = await startGitHub();
  const provider = await startProvider(scripted({ report: [submitReport({ status: "needs_info" })] }));
  onTestFinished(async () => void (await Promise.all([github.close(), provider.close()])));
  const token = { GITHUB_TOKEN: github.credentials.personalToken(MAINTAINER) };
  return { github, provider, env: { ...github.env, ...provider.env, ...token, FIX_ME_DATA: scratchFolder() } };
}

test("a dry run shows a file's tasks and which of them cannot be graded, and spends nothing", async () => {
  const { github, provider, env } = await machine();
  const repository = github.addRepository("acme/shop", { files: shop(1) });
  const person = maintainerOf(repository);
  const { base } = person.solve(1);
  const diff = (folder: string) => repository.git("diff", base, "main", "--", folder);
  const row = {
    repo: "acme/shop",
    base_commit: base,
    problem_statement: "Item 1 is free",
    test_patch: diff("test"),
    patch: diff("src"),
  };
  const rows = [
    { ...row, instance_id: "good", FAIL_TO_PASS: ["item 1 has its price"] },
    { ...row, instance_id: "bad", FAIL_TO_PASS: ["no such test"] },
  ];
  const file = join(scratchFolder(), "tasks.jsonl");
  writeFileSync(file, rows.map((each) => JSON.stringify(each)).join("\n"));

  const { stdout, stderr, status } = await runCli(["tune", person.dir, "--tasks", file, "--dry-run", "--json"], env);
  expect(stderr).toContain("good is task 1");
  expect(JSON.parse(stdout).paid).toMatchObject({
    tasks: [{ id: "good" }],
    skipped: [{ id: "bad", reason: "broken-environment" }],
    estimate: { reason: { kind: "too-few-tasks" } },
  });
  expect([status, provider.requests]).toEqual([0, []]);
});

test("a repository on GitHub gets its report issue only on request", async () => {
  const { github, env } = await machine();
  const files = { ...shop(1), ".github/fix-me.yml": "tuning:\n  usd_per_month: 100\n" };
  const repository = github.addRepository("acme/shop", { files });
  expect((await runCli(["tune", "acme/shop"], env)).stdout).toContain("A test needs 30 tasks, and 0 could be used.");
  expect(repository.issues.size).toBe(0);
  expect((await runCli(["tune", `${repository.url}.git`, "--report"], env)).stderr).toContain(
    "The report is issue #1.",
  );
  expect(repository.issues.get(1)?.body).toContain("A test needs 30 tasks");
});

test("a folder's tuned values are named by config, used by fix, and undone by one command", async () => {
  const { provider, env } = await machine();
  const { dir } = makeRepository({ ...shop(1), "issue.md": "Item 1 is free\n" });
  const store = await openStore(env);
  const trialled = { "agents.reporter.prompt": "methodical" };
  await store.tuning.addVersion(await nameOfTarget(dir, env), successorOf(UNTUNED, { trialled, because: "" }));
  await store.close();

  const shown = await runCli(["config", "--json"], env, dir);
  expect(shown.stderr).toMatch(/\(version 1\):\n {2}agents.reporter.prompt: methodical/);
  expect(JSON.parse(shown.stdout).agents.reporter.prompt).toBe("methodical");
  expect((await runCli(["fix", ".", "--issue", "issue.md"], env, dir)).stdout).toContain(
    "Tuned for this repository (version 1)",
  );
  expect(provider.requests.map(textOf).join()).toContain("Work in this order");

  expect((await runCli(["tune", ".", "--revert"], env, dir)).stdout).toContain("Reverted to no tuned values");
  expect(JSON.parse((await runCli(["config", "--json"], env, dir)).stdout).agents.reporter.prompt).toBe("default");
});

test("config makes no data folder", async () => {
  const FIX_ME_DATA = join(scratchFolder(), "none");
  expect((await runCli(["config", "--repo", "acme/shop"], { FIX_ME_DATA })).status).toBe(0);
  expect(existsSync(FIX_ME_DATA)).toBe(false);
});

test.each([
  [["."], {}, /A folder needs --tasks/],
  [["no such thing"], {}, /no folder and no repository/],
  [["acme/shop"], { GITHUB_TOKEN: "" }, /GITHUB_TOKEN is not set/],
  [["acme/missing"], {}, /could not read acme\/missing/],
])("tune %j cannot start, and says why", async (args, more, words) => {
  const { env } = await machine();
  expect(await runCli(["tune", ...args], { ...env, ...more })).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(words),
  });
});
