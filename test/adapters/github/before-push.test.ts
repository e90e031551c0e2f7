import { expect, test } from "vitest";
import { Outage } from "../../../src/core/errors.js";
import { issueOfBranch } from "../../../src/core/run.js";
import { BRANCH, explanation, fixOn, installed, signal } from "./rig.js";

type Rig = Awaited<ReturnType<typeof installed>>;

const check = async ({ forge }: Rig, base: string | null = null) =>
  forge.checkPush(BRANCH, await forge.checkout(base, signal));

test.each(["fix-me", `${BRANCH}/notes`])("beside a branch %s, another name is taken, and kept", async (obstacle) => {
  const { forge, repo } = await installed();
  expect(await forge.branchName(BRANCH)).toBe(BRANCH);
  repo.push(obstacle, { a: "1" });

  const name = await forge.branchName(BRANCH);
  await forge.ensureBranch({ ...(await fixOn(forge)), name });
  repo.git("branch", "-D", obstacle);

  expect([name, issueOfBranch(name), await forge.branchName(BRANCH)]).toEqual(["fix-me-bot/issue-1", 1, name]);
});

test.each<[string, (rig: Rig) => unknown]>([
  ["is archived", ({ repo }) => Object.assign(repo, { archived: true })],
  [
    "may not write to pull requests",
    ({ github }) => Object.assign(github.credentials.permissions, { pull_requests: "read" }),
  ],
  ["may not write to contents", ({ github }) => Object.assign(github.credentials.permissions, { contents: "read" })],
  ["a ruleset forbids creating", ({ repo }) => repo.rulesets.push({ rule: "creation", bypass: "never" })],
])("before anything is paid, a run waits because: %s", async (cause, block) => {
  const rig = await installed();
  block(rig);

  const error = await check(rig).catch((thrown) => thrown);

  expect(error).toBeInstanceOf(Outage);
  expect(error).toMatchObject({ of: "repository", needsMending: true, message: expect.stringContaining(cause) });
});

test("a rule that the App may bypass, or that binds only later pushes, does not stop a first one", async () => {
  const rig = await installed();
  rig.repo.rulesets.push({ rule: "creation", bypass: "always" }, { rule: "update", bypass: "never" });
  await check(rig);
  expect(rig.github.writes).toEqual([]);

  await rig.forge.ensureBranch(await fixOn(rig.forge));
  expect(await explanation(check(rig))).toContain("A ruleset forbids pushing");
});

test("for a base with other workflows, GitHub is asked first, which leaves no branch and starts no workflow", async () => {
  const rig = await installed();
  const { repo, github } = rig;
  repo.push("release/1", { ".github/workflows/ci.yml": "on: push\n" });
  await check(rig, "release/1");
  expect(Object.keys(repo.branches)).toEqual(["release/1", "trunk"]);
  expect(repo.ci.started.filter(({ branch }) => branch === BRANCH)).toEqual([]);

  github.faults.comparesWorkflows = true;
  expect(await explanation(check(rig, "release/1"))).toMatch(/`release\/1`, because its workflows differ .* `trunk`/);
  await check(rig);
});

test.each([
  ["demands signatures", { requiresSignatures: true }, true],
  ["is hidden from the App", null, true],
  ["demands none", { requiresSignatures: false }, false],
])("under classic protection of the base that %s, signing is as needed", async (_, protection, isSigned) => {
  const { forge, repo } = await installed();
  repo.protections.set("trunk", protection);

  const { commit } = await forge.ensureBranch(await fixOn(forge));

  expect([repo.branches[BRANCH], repo.signedCommits.has(commit)]).toEqual([commit, isSigned]);
});
