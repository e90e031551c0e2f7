import { expect, test } from "vitest";
import { type Collaboration, type CommitRequest, HOLD_MARKER } from "../../../src/core/ports/collaboration.js";
import { BRANCH, explanation, fixOn, installed, loseAnswer, PULL, signal } from "./rig.js";

const HELD = `Fix the cart\n\n${HOLD_MARKER}`;
const MOVE = /git-receive-pack$|^PATCH .*\/git\/refs\//;
const SIGN_OFF = "--format=%an <%ae>%n%(trailers:key=Signed-off-by,valueonly)";

async function opened(message = "Fix the cart") {
  const rig = await installed();
  const { commit } = await rig.forge.ensureBranch({ ...(await fixOn(rig.forge)), message });
  await rig.forge.ensurePullRequest(PULL);
  return { ...rig, first: commit };
}

/** A commit on the branch as it stands, which writes these files. */
async function next(forge: Collaboration, files: Record<string, string>, message = "Handle null") {
  const { repository } = await forge.checkout(null, signal);
  const head = (await forge.fetchBranch(BRANCH)) ?? "";
  const tree = await repository.write(
    head,
    new Map(Object.entries(files).map(([path, text]) => [path, Buffer.from(text)])),
  );
  return { branch: BRANCH, parents: [head], tree, message, signOff: true } satisfies CommitRequest;
}

async function pushed(forge: Collaboration, request: CommitRequest) {
  const result = await forge.ensureCommit(request);
  if (result.kind !== "pushed") throw new Error("The branch has moved.");
  return result.commit;
}

test.each([null, "ruleset"] as const)(
  "a follow-up and a merge are each added once, over a person's commit and a lost answer (signatures: %s)",
  async (signatures) => {
    const { github, forge, repo, newRun, first } = await opened();
    const theirs = repo.push(BRANCH, { notes: "mine\n" });
    github.faults.requireSignatures = signatures;
    const request = await next(forge, { "cart.js": "better\n" });
    loseAnswer(github, MOVE);

    const commit = await pushed(forge, request);
    const workflow = { ".github/workflows/ci.yml": "on: push\n" };
    const base = repo.push("trunk", workflow);
    const merging = await next(forge, workflow, "Merge trunk");
    const merge = await pushed(forge, { ...merging, parents: [commit, base] });

    expect(repo.git("log", "--format=%H %P", "--first-parent", `${first}..${BRANCH}`).split("\n")).toEqual([
      `${merge} ${commit} ${base}`,
      `${commit} ${theirs}`,
      `${theirs} ${first}`,
    ]);
    expect(repo.git("rev-parse", `${merge}^{tree}`)).toBe(merging.tree);
    expect(repo.git("log", "-1", SIGN_OFF, merge)).toMatch(/^(.+)\n\1$/);
    expect([commit, merge].filter((id) => repo.signedCommits.has(id))).toHaveLength(signatures ? 2 : 0);
    // After a crash, and with a commit on top by now.
    expect(await newRun().ensureCommit(request)).toEqual({ kind: "pushed", commit });
    expect(await Promise.all([first, theirs, commit, merge, base].map(forge.isOwnCommit))).toEqual([
      true,
      false,
      true,
      true,
      false,
    ]);
  },
);

test.each([null, "ruleset"] as const)(
  "a person who pushes at the last moment wins (signatures: %s)",
  async (signatures) => {
    const { github, forge, repo } = await opened();
    const request = await next(forge, { "cart.js": "better\n" });
    github.faults.requireSignatures = signatures;
    let theirs: string | undefined;
    github.intercept = (line) => {
      if (MOVE.test(line)) theirs ??= repo.push(BRANCH, { theirs: "1" });
      return undefined;
    };

    expect(await forge.ensureCommit(request)).toEqual({ kind: "moved" });
    expect(repo.branches[BRANCH]).toBe(theirs);
  },
);

test("a follow-up changes no workflow, and brings back no deleted branch", async () => {
  const { forge, repo } = await opened();
  const request = await next(forge, { ".github/workflows/ci.yml": "on: push\n" });

  expect(await explanation(forge.ensureCommit(request))).toContain("Workflows permission");
  repo.git("branch", "-D", BRANCH);
  expect(await forge.ensureCommit(request)).toEqual({ kind: "moved" });
  expect(await forge.fetchBranch(BRANCH)).toBeNull();
});

test.each([null, "protection"] as const)(
  "held workflows start once released, with the same trees, despite a lost answer (signatures: %s)",
  async (signatures) => {
    const { github, forge, repo, newRun, first } = await opened(HELD);
    const head = await pushed(forge, await next(forge, { "cart.js": "better\n" }, `Handle null\n\n${HOLD_MARKER}`));
    const trees = repo.git("log", "--format=%T %s", BRANCH);
    expect(repo.ci.started).toEqual([]);
    expect(await forge.pushedAt(BRANCH, head)).toBe(Date.parse(repo.pushes.at(-1)?.at ?? ""));
    github.faults.requireSignatures = signatures;

    expect(await forge.releaseWorkflows(BRANCH, first, true)).toBeNull();
    loseAnswer(github, MOVE);
    const release = await forge.releaseWorkflows(BRANCH, head, true);

    const to = repo.branches[BRANCH] ?? "";
    expect(release).toEqual({ from: head, to });
    expect(repo.git("log", "--format=%T %s", BRANCH)).toBe(trees);
    expect(repo.git("log", "--format=%B", BRANCH)).not.toContain(HOLD_MARKER);
    expect(repo.git("log", "-1", SIGN_OFF, BRANCH)).toMatch(/^(.+)\n\1$/);
    expect([to, repo.git("rev-parse", `${to}^`)].filter((id) => repo.signedCommits.has(id))).toHaveLength(
      signatures ? 2 : 0,
    );
    expect(repo.ci.started.map(({ event, commit }) => `${event} ${commit}`)).toEqual([
      `push ${to}`,
      `pull_request ${to}`,
    ]);
    expect(await newRun().releaseWorkflows(BRANCH, head, true)).toEqual(release);
    expect(await forge.releaseWorkflows(BRANCH, to, true)).toBeNull();
    expect(await forge.foreignCommits(BRANCH, repo.branches.trunk ?? "")).toEqual([]);
  },
);

test("a release rewrites neither a person's commit nor what lies under it", async () => {
  const { forge, repo } = await opened(HELD);
  const theirs = repo.push(BRANCH, { notes: "mine\n" }, `Mine ${HOLD_MARKER}`);
  expect(await forge.releaseWorkflows(BRANCH, theirs, false)).toBeNull();
  const head = await pushed(forge, await next(forge, { "cart.js": "better\n" }, HELD));

  const release = await forge.releaseWorkflows(BRANCH, head, false);

  expect(repo.git("log", "-1", "--format=%H %P", BRANCH)).toBe(`${release?.to} ${theirs}`);
});
