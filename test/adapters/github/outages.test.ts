import { expect, test } from "vitest";
import { ExplainedError, Outage } from "../../../src/core/errors.js";
import type { Reply } from "../../support/github/http.js";
import { BRANCH, fixOn, installed, PULL, signal } from "./rig.js";

type Rig = Awaited<ReturnType<typeof installed>>;

const LIMITED = { status: 403, headers: { "retry-after": "900" } };
const BAD_GATEWAY = { status: 502 };
const said = (status: number, message: string) => ({ status, body: { message } });
const failure = (step: Promise<unknown>) =>
  step.then(
    () => null,
    (error) => error,
  );

/** Each prepares one step, which can then be tried any number of times. */
const STEPS = {
  read:
    async ({ forge }: Rig) =>
    () =>
      forge.mayWrite("maintainer"),
  fetch:
    async ({ forge }: Rig) =>
    () =>
      forge.checkout(null, signal),
  async push({ forge }: Rig) {
    const fix = await fixOn(forge);
    return () => forge.ensureBranch(fix);
  },
  async open({ forge }: Rig) {
    await forge.ensureBranch(await fixOn(forge));
    return () => forge.ensurePullRequest(PULL);
  },
  async draft(rig: Rig) {
    await (await STEPS.open(rig))();
    return () => rig.forge.ensurePullRequest({ ...PULL, draft: true });
  },
  editors:
    async ({ forge, issue }: Rig) =>
    async () =>
      !(await forge.wasEditedByOutsider(issue.number)),
  async picture({ forge, github, issue }: Rig) {
    const url = github.attach(Buffer.from("png"), "image/png", true);
    issue.comment(url);
    return () => forge.readAttachment(url);
  },
};

const passing = (of: string) => ({ of, needsMending: false });
const mendable = (of: string) => ({ of, needsMending: true });

test.concurrent.for<[string, keyof typeof STEPS, RegExp, Reply, object]>([
  ["a 502 on the fetch", "fetch", /upload-pack/, BAD_GATEWAY, passing("github")],
  ["a 502 on the push", "push", /receive-pack/, BAD_GATEWAY, passing("github")],
  ["a 502 on the pull request", "open", /POST .*pulls$/, BAD_GATEWAY, passing("github")],
  [
    "an answer that is cut short",
    "read",
    /permission/,
    { status: 200, body: Buffer.from('{"permi') },
    passing("github"),
  ],
  ["a 502 on an issue's editors", "editors", /graphql/, BAD_GATEWAY, passing("github")],
  ["a rate limit on an issue's editors", "editors", /graphql/, LIMITED, passing("installation")],
  ["a rate limit", "read", /permission/, LIMITED, { ...passing("installation"), retryAfterMs: 900_000 }],
  [
    "GraphQL's rate limit",
    "draft",
    /graphql/,
    { status: 200, body: { errors: [{ message: "API rate limit exceeded" }] } },
    { ...passing("installation"), retryAfterMs: 600_000 },
  ],
  ["a refused key", "read", /access_tokens/, said(401, "Bad JWT"), mendable("github")],
  [
    "a suspension",
    "read",
    /access_tokens/,
    said(403, "This installation has been suspended"),
    mendable("installation"),
  ],
  [
    "a missing permission",
    "open",
    /POST .*pulls$/,
    said(403, "Resource not accessible by integration"),
    mendable("repository"),
  ],
])(
  "%s is an outage, after which the step works",
  async ([, name, request, reply, outage], { expect, onTestFinished }) => {
    const rig = await installed({ onTestFinished });
    const step = await STEPS[name](rig);
    rig.github.intercept = (line) => (request.test(line) ? reply : undefined);

    const error = await failure(step());
    expect(error).toBeInstanceOf(Outage);
    expect(error).toMatchObject(outage);
    expect(error.message).not.toContain("127.0.0.1");
    rig.github.intercept = null;
    expect(await step()).toBeTruthy();
  },
);

test("a push that GitHub could not check for workflows in time is an outage, and one that a hook declines is not", async () => {
  const rig = await installed();
  const push = await STEPS.push(rig);
  rig.github.faults.refusePushes =
    "Unable to determine if workflow can be created or updated due to timeout; `workflows` scope may be required.";
  expect(await failure(push())).toMatchObject(passing("repository"));

  rig.github.faults.refusePushes = "No commits on Fridays.";
  const declined = await failure(push());
  expect([declined instanceof ExplainedError, declined instanceof Outage]).toEqual([true, false]);
  rig.github.faults.refusePushes = null;
  expect((await push()).commit).toBe(rig.repo.branches[BRANCH]);
});

test("an issue's editors are done without when GitHub refuses to name them", async () => {
  const { github, forge, issue } = await installed();
  github.intercept = (line) => (/graphql/.test(line) ? { status: 404 } : undefined);
  expect(await forge.wasEditedByOutsider(issue.number)).toBe(false);
});

test("a picture is read after a hiccup, and left unread when its download keeps failing", async () => {
  const rig = await installed();
  const read = await STEPS.picture(rig);
  let failures = 1;
  rig.github.intercept = (line) => (/signed/.test(line) && failures-- > 0 ? { status: 503 } : undefined);
  expect(await read()).toMatchObject({ mediaType: "image/png" });
  failures = Number.POSITIVE_INFINITY;
  expect(await read()).toBeNull();
});
