import { describe, expect, test } from "vitest";
import { createSandboxes } from "../../../src/adapters/sandbox/sandboxes.js";
import { Outage } from "../../../src/core/errors.js";
import { TOOLCHAINS } from "../../../src/ecosystems/ecosystems.js";
import { eventually } from "../../adapters/store/rig.js";
import { type AppOptions, startApp } from "../../support/app.js";
import type { FakeReply } from "../../support/provider.js";
import { runFix } from "../../support/run.js";
import { needsSandbox, scratchFolder } from "../../support/sandboxes.js";
import { bash, roleOf, submitReport, textOf } from "../../support/script.js";

const QUICK = { FIX_ME_RETRY_SECONDS: "0.05" };
/** Nothing tries again unless it is woken. */
const ASLEEP = { FIX_ME_RETRY_SECONDS: "100000" };
const TOKEN = "the-operators-own-token-0123456789";
const ROOMY = "search:\n  method: none\nbudget:\n  usd_per_day: 100\n  open_pull_requests: 50\n";
const asks = [submitReport({ status: "needs_info", summary: "Which cart?" })];
const refusal = (status: number, error: object, headers = {}): FakeReply => ({ status, body: { error }, headers });
const BUSY = refusal(503, { message: "Busy." });
const NO_QUOTA = refusal(429, { code: "insufficient_quota", message: "You exceeded your current quota." });
const NO_KEY = refusal(401, { message: "No such key." });

async function queue(app: Awaited<ReturnType<typeof startApp>>, amount: number) {
  const issues = [];
  for (let number = 1; number <= amount; number++) {
    issues.push(await app.repository.openIssue({ title: `Bug ${number}`, body: null }));
    await issues.at(-1).label("fix-me");
  }
  return issues;
}

const startAsking = (options: AppOptions) => startApp({ config: ROOMY, script: { report: asks }, ...options });

describe("the App", () => {
  needsSandbox("bubblewrap");

  test("holds a queue of eight through a 503, a 529, no quota and a restart, and then goes on by itself", async () => {
    let answer: FakeReply | undefined = BUSY;
    const app = await startAsking({ env: { ...QUICK, FIX_ME_WEB_TOKEN: TOKEN }, respond: () => answer });
    const { github, provider } = app;
    const issues = await queue(app, 8);
    for (const issue of issues) await app.says(/is waiting\*\* for the model's provider.*spent nothing/, issue);
    const notices = () => issues.map(({ comments }) => comments[0].body).join();
    await github.until(() => /Busy[\s\S]*tries again at \d\d:\d\d:\d\d UTC/.test(notices()));
    const scrape = () => fetch(`${app.url()}/metrics`, { headers: { authorization: `Bearer ${TOKEN}` } });
    await eventually(async () => expect(await (await scrape()).text()).toContain('runs_parked{cause="provider"} 8'));

    answer = refusal(529, { type: "overloaded_error", message: "Overloaded." });
    await github.until(() => notices().includes("Overloaded"));
    await app.restart();
    answer = NO_QUOTA;
    for (const issue of issues) await app.says(/no credit left[\s\S]*once that is mended/, issue);
    const started = new Set(provider.requests.map((request) => /Bug \d/.exec(textOf(request))?.[0]));
    expect(started.size).toBeLessThanOrEqual(2);

    answer = undefined;
    for (const issue of issues) await app.says(/Which cart/, issue);
    expect(issues.map(({ comments }) => comments.length)).toEqual(Array(8).fill(2));
  });

  test("outlasts 502s on only the fetch, the push and then the pull request, and pays once", async () => {
    const app = await startApp({ env: QUICK });
    let failing = "git-upload-pack";
    app.github.intercept = (request) =>
      request.startsWith("POST") && request.endsWith(failing) ? { status: 502 } : undefined;
    const hasSaid = (step: RegExp) => app.says(new RegExp(`is waiting\\*\\* for GitHub[^]*${step.source}`));
    await app.issue.label("fix-me");
    await hasSaid(/fetch/);
    expect(app.provider.requests).toEqual([]);
    failing = "git-receive-pack";
    expect(await hasSaid(/push/)).toContain("its work is kept");
    const paid = app.provider.requests.length;

    failing = "/pulls";
    await hasSaid(/pull request/);
    failing = "nothing";
    await app.says(/opened #2/);
    const [pull, ...others] = app.repository.pullRequests;
    expect([others, pull.draft, paid, app.provider.requests.length]).toEqual([[], false, 4, 4]);
    expect(pull.body).toMatch(/Verified[\s\S]*## Proof/);
  });

  test("keeps 25 issues through an error in the settings, serves another repository, and starts at the mend's merge", async () => {
    const app = await startAsking({
      env: ASLEEP,
      config: "modle: x\n",
      script: { report: (request) => (/Elsewhere/.test(textOf(request)) ? asks : [bash("sleep 600", 600)]) },
    });
    const issues = await queue(app, 25);
    for (const issue of issues) await app.says(/settings have an error[\s\S]*"modle"[\s\S]*starts by itself/, issue);
    const other = app.github.addRepository("acme/other", { files: { "a.txt": "" } });
    const elsewhere = await other.openIssue({ title: "Elsewhere", body: null });
    await elsewhere.label("fix-me");
    await app.says(/Which cart/, elsewhere);

    await issues[1].unlabel("fix-me");
    await issues[2].say("/fix-me stop");
    await issues[3].close();
    for (const issue of issues.slice(1, 4)) await app.says(/cancelled/, issue);

    const files = { ".github/fix-me.yml": "budget:\n  open_pull_requests: 1\n" };
    await (await app.repository.openPullRequest({ files })).mergeIn();
    await app.github.until(() => app.provider.requests.length === 2);
    for (const issue of issues.toSpliced(1, 3)) await app.says(/is working|waiting its turn/, issue);
  });

  test("takes a retry for the parked run, which sees a mended model setting, and stops one that is parked", async () => {
    const app = await startAsking({
      env: { ...ASLEEP, FIX_ME_CONCURRENCY: "1" },
      config: "agents:\n  reporter:\n    temperature: 1\n",
      respond: ({ body }) =>
        body.temperature
          ? refusal(400, { param: "temperature", message: "Unsupported value: 'temperature'." })
          : undefined,
    });
    const [first] = await queue(app, 1);
    await app.says(/is waiting[\s\S]*temperature/, first);
    // Of two that are labelled together, either may pass intake first.
    const [second] = await queue(app, 1);
    await app.says(/waits behind/, second);
    await first.say("/fix-me stop");
    await app.says(/was cancelled/, first);
    await app.says(/tries again at/, second);

    app.repository.push("main", { ".github/fix-me.yml": "{}\n" });
    await second.say("/fix-me retry");
    await app.says(/Which cart/, second);
    await app.says(/tries again now/, second);
    expect(app.provider.requests).toHaveLength(3);
  });

  test("ends with a comment on each issue when the wait is used up", async () => {
    const app = await startAsking({ env: { ...QUICK, FIX_ME_WAIT_HOURS: "0.0003" }, respond: () => NO_KEY });
    for (const issue of await queue(app, 3))
      await app.says(/waited 1\.1 s for the model's provider.*refused the key/, issue);
  });
});

describe("the command line", () => {
  const report = (options: Parameters<typeof runFix>[0]) =>
    runFix({ files: { "a.txt": "" }, script: { report: asks }, env: { FIX_ME_RETRY_SECONDS: "0.001" }, ...options });

  test("waits out any number of refusals, says so, and pays for none", async () => {
    const replies = Array(8).fill(BUSY);
    const lines: string[] = [];
    const log = { info() {}, error() {}, warn: (_: object, line: string) => void lines.push(line) };
    const run = await report({ respond: () => replies.shift(), services: { log } });
    expect([run.outcome, run.spend.calls]).toEqual(["needs_info", 9]);
    expect(run.spend.usd).toBe(run.events.find(({ kind }) => kind === "model")?.data.usd);
    expect(lines.filter((line) => /^Waiting .* to try again\..*Busy/.test(line))).toHaveLength(8);
  });

  test.each([
    ["a key that needs mending", NO_KEY, "refused the key"],
    ["a delay beyond its minutes", refusal(429, { message: "Slow down." }, { "retry-after": "1900" }), "Slow down"],
  ])("stops at once for %s", async (_, reply, words) => {
    const run = await report({ respond: () => reply });
    expect([run.outcome, run.requests.length, run.spend.usd]).toEqual(["error", 1, 0]);
    expect(run.report).toContain(words);
  });

  test("books only two whole replies while thirty streams break", async () => {
    const replies = Array(30).fill({ text: "Let me see.", breakOff: "reset" });
    const run = await report({ respond: () => replies.shift() });
    expect(run.outcome).toBe("needs_info");
    expect(run.requestsOf("report")).toHaveLength(3);
    expect(run.spend.usd).toBeLessThan(0.2);
  });

  test("goes on from its journal after an outage of the sandboxes", async () => {
    const dataDir = scratchFolder();
    const sandboxes = createSandboxes("none", { toolchains: TOOLCHAINS, dataDir, env: process.env });
    let [isDown, refused] = [false, 0];
    const flaky = new Proxy(sandboxes, {
      get(target, key) {
        const member = target[key];
        if (typeof member !== "function") return member;
        return async (...input) => {
          if (key === "start" && isDown && refused++ < 3) throw new Outage("Docker is down.", { of: "sandbox" });
          return member.apply(target, input);
        };
      },
    });
    const run = await runFix({
      env: { FIX_ME_RETRY_SECONDS: "0.001", FIX_ME_DATA: dataDir },
      services: { sandboxes: flaky },
      respond(request) {
        isDown ||= roleOf(request) === "patch";
      },
    });
    expect([run.outcome, run.requests.length, refused > 3]).toEqual(["fixed", 4, true]);
  });
});
