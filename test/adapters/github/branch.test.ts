import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runGit } from "../../support/github/work-tree.js";
import { BRANCH, explanation, fixOn, installed, PULL } from "./rig.js";

const AUTHOR = "fix-me[bot] <9001+fix-me[bot]@users.noreply.127.0.0.1>";
const SIGN_OFF = "--format=%an <%ae>%n%(trailers:key=Signed-off-by,valueonly)";
const AWKWARD = { "docs/café notes.md": "a\r\nb", "src/数据.js": new Uint8Array([0, 233]), old: null };

test("the tested tree is pushed as one signed-off commit, and pushing it again does nothing", async () => {
  const { github, forge, repo, newRun } = await installed();
  const request = { ...(await fixOn(forge, AWKWARD)), signOff: true };

  const { commit } = await forge.ensureBranch(request);

  expect(repo.git("log", "-1", "--format=%H %T %P", BRANCH)).toBe(`${commit} ${request.tree} ${request.parent}`);
  expect(repo.git("log", "-1", SIGN_OFF, BRANCH)).toBe(`${AUTHOR}\n${AUTHOR}`);
  expect(await newRun().ensureBranch({ ...request, message: "Other words" })).toEqual({ commit });
  expect(github.writes).toEqual(["POST /acme/shop.git/git-receive-pack"]);
});

test("a second run replaces Fix-Me's own commit, on a base that has moved", async () => {
  const { forge, repo, newRun } = await installed();
  await forge.ensureBranch({ ...(await fixOn(forge)), signOff: true });
  const base = repo.push("trunk", { other: "1" });
  const second = newRun();
  const request = await fixOn(second, { "cart.js": "better\n" });

  expect(await second.foreignCommits(BRANCH, base)).toEqual([]);
  expect(await second.foreignCommits("fix-me/issue-2", base)).toEqual([]);
  await second.ensureBranch(request);

  expect(repo.git("log", "--format=%T %P", `trunk..${BRANCH}`)).toBe(`${request.tree} ${base}`);
});

const AS_BOT = ["-c", "user.email=9001+fix-me[bot]@users.noreply.127.0.0.1"];

test.each([
  ["adds a commit", ["commit", "--all", "--message=Mine"], "Mine"],
  ["amends the files", ["commit", "--all", "--amend", "--no-edit"], "Fix the cart"],
  ["amends the files under the bot's address", [...AS_BOT, "commit", "--all", "--amend", "--no-edit"], "Fix the cart"],
  ["amends the message", ["commit", "--amend", "--message=Reworded"], "Reworded"],
  ["adds their sign-off", ["commit", "--amend", "--no-edit", "--signoff"], "Fix the cart"],
])("when a person %s, the branch is left as it is", async (_, command, subject) => {
  const { forge, repo } = await installed();
  await forge.ensureBranch(await fixOn(forge));
  const clone = repo.clone(BRANCH);
  writeFileSync(join(clone, "cart.js"), "theirs\n");
  runGit(clone, ...command);
  runGit(clone, "push", "--force");
  const request = await fixOn(forge, { "cart.js": "better\n" });

  expect(await forge.foreignCommits(BRANCH, request.parent)).toEqual([subject]);
  expect(await explanation(forge.ensureBranch(request))).toContain("holds somebody else's commits");
  expect(repo.branches[BRANCH]).toBe(runGit(clone, "rev-parse", "HEAD"));
});

test.each([
  { signed: null, existing: false },
  { signed: null, existing: true },
  { signed: "ruleset", existing: false },
  { signed: "ruleset", existing: true },
] as const)("a commit that a person pushes at the last moment survives: %o", async ({ signed, existing }) => {
  const { github, forge, repo } = await installed();
  if (existing) await forge.ensureBranch(await fixOn(forge));
  github.faults.requireSignatures = signed;
  let theirs: string | undefined;
  github.intercept = (request) => {
    if (request.includes("/rules/")) theirs ??= repo.push(BRANCH, { theirs: "1" }, "Just in time");
    return undefined;
  };

  expect(await explanation(forge.ensureBranch(await fixOn(forge, { "cart.js": "better\n" })))).toContain(
    "Just in time",
  );
  expect(repo.branches[BRANCH]).toBe(theirs);
});

test("tokens that expire between the fetch and the push are replaced", async () => {
  const { github, forge, repo, issue } = await installed();
  const request = await fixOn(forge);
  github.credentials.expireTokens();

  await forge.ensureBranch(request);
  await forge.ensurePullRequest(PULL);
  await forge.ensureComment({ key: "status", body: "Fixed" });

  expect([repo.pullRequests.length, issue.comments.length]).toEqual([1, 1]);
});

test("a push that meets an outage is tried again", async () => {
  const { github, forge, repo } = await installed();
  github.intercept = (request) =>
    request.endsWith("git-receive-pack") && github.writes.length === 1 ? { status: 502 } : undefined;

  const { commit } = await forge.ensureBranch(await fixOn(forge));

  expect(repo.branches[BRANCH]).toBe(commit);
  expect(github.writes).toHaveLength(2);
});

test("a change to a workflow is caught before any push", async () => {
  const { github, forge } = await installed();

  const shown = await explanation(forge.ensureBranch(await fixOn(forge, { ".github/workflows/ci.yml": "on: push" })));

  expect(shown).toMatch(/\.github\/workflows\/ci\.yml.*Workflows permission/);
  expect(github.writes).toEqual([]);
});

test.each([
  ["error: GH006: Protected branch update failed", "branch protection or a ruleset"],
  ["refusing to allow a GitHub App to create or update workflow `a.yml` without `workflows` permission", "Workflows"],
  ["Every commit needs a Signed-off-by line", "a hook or policy"],
])("a push refused with %j is explained, and not repeated", async (reason, advice) => {
  const { github, forge, repo } = await installed();
  github.faults.refusePushes = reason;

  const shown = await explanation(forge.ensureBranch(await fixOn(forge)));

  expect(shown).toContain(advice);
  expect(shown).toContain(reason);
  expect(github.writes).toHaveLength(1);
  expect(Object.keys(repo.branches)).toEqual(["trunk"]);
});

test.each(["ruleset", "protection"] as const)(
  "where a %s demands signatures, GitHub makes the commit",
  async (kind) => {
    const { github, forge, repo } = await installed();
    github.faults.requireSignatures = kind;
    await forge.ensureBranch(await fixOn(forge));
    const request = { ...(await fixOn(forge, AWKWARD)), signOff: true };

    const { commit } = await forge.ensureBranch(request);

    expect(repo.signedCommits).toContain(commit);
    expect(repo.git("log", "-1", "--format=%H %T %P", BRANCH)).toBe(`${commit} ${request.tree} ${request.parent}`);
    expect(repo.git("log", "-1", SIGN_OFF, BRANCH)).toMatch(/^(.+)\n\1$/);
    expect(github.writes.some((write) => write.endsWith("git-receive-pack"))).toBe(kind === "protection");
  },
);

test("nothing is published when GitHub builds another tree than the tested one", async () => {
  const { github, forge, repo } = await installed();
  github.faults.requireSignatures = "ruleset";
  github.intercept = (request) =>
    request.endsWith("/git/trees") ? { status: 201, body: { sha: "1".repeat(40) } } : undefined;

  expect(await explanation(forge.ensureBranch(await fixOn(forge)))).toContain("not the one that was tested");
  expect(Object.keys(repo.branches)).toEqual(["trunk"]);
});
