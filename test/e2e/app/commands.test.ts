import { describe, expect, test } from "vitest";
import { BEARER, TOKEN } from "../../app/web/rig.js";
import { startApp } from "../../support/app.js";
import { APP } from "../../support/github/index.js";
import { commentJson } from "../../support/github/shapes/issues.js";
import { CART, nodeTest } from "../../support/samples.js";
import { needsSandbox } from "../../support/sandboxes.js";
import { bash, submitReport, textOf } from "../../support/script.js";

const SETTINGS = ".github/fix-me.yml";
const BRANCH = "fix-me/issue-1";

const repliesOn = (thread) => thread.comments.filter(({ author }) => author === APP.login).map(({ body }) => body);

/** Gives a command, and waits for the comment that answers it. */
async function ask(app, command, on = app.issue) {
  const before = repliesOn(on).length;
  await on.say(command);
  return app.github.until(() => !repliesOn(on)[before]?.includes("is working on this") && repliesOn(on)[before]);
}

describe("a command", () => {
  needsSandbox("bubblewrap");

  test("that is mistyped, over budget or out of place gets one short reply, a stranger's gets none, and nothing is spent", async () => {
    const app = await startApp({ env: { FIX_ME_MAX_USD_PER_ISSUE: "30", FIX_ME_MAX_USD_PER_DAY: "10" } });
    for (const command of ["/fix-me", "/fix-me help", "/fix-me stpo"]) await app.issue.say(command, "stranger");
    await app.issue.say("/fix-me retry", APP.login);
    await app.issue.say("> /fix-me retry\n\n```\n/fix-me retry\n```");
    const unanswered = app.issue.comments.splice(0);

    await (await app.issue.say("/fix-me retyr")).redeliver();
    expect(await app.says(/did not understand/)).toContain("Did you mean `/fix-me retry`?");
    expect(await ask(app, "/fix-me --budget 31")).toContain("allows a run $30.00 at most");
    expect(await ask(app, "/fix-me retry --budget 11")).toMatch(/usd_per_day` is only \$10.00.*allows no more/);
    expect(await ask(app, "/fix-me --base mian")).toMatch(/no branch `mian`[\s\S]*another `--base`/);
    expect(await ask(app, "/fix-me stop")).toContain("no run here to stop");
    expect(await ask(app, "/fix-me ci")).toContain("no open pull request");
    await app.issue.close();
    expect(await ask(app, "/fix-me retry")).toContain("because the issue was closed");
    const help = await ask(app, "/fix-me help");
    for (const word of ["retry", "stop", "cost", "check", "ci"]) expect(help).toContain(`\`/fix-me ${word}\``);
    expect(help).toContain("a day $10.00");

    const theirs = await app.repository.openPullRequest({ files: { "README.md": "Hello.\n" } });
    await theirs.review({ body: "Not like this." });
    expect(await ask(app, "/fix-me rebase", theirs)).toContain("never rewrites people's commits");

    const asked = app.issue.comments.filter(({ author }) => author !== APP.login);
    expect(asked.map(({ reactions }) => reactions.join()).join(" ")).toBe(
      "confused confused confused eyes +1 +1 confused +1",
    );
    expect([repliesOn(app.issue).length, repliesOn(theirs).length]).toEqual([8, 1]);
    expect(unanswered.flatMap(({ reactions }) => reactions)).toEqual([]);
    expect(app.provider.requests).toEqual([]);
  });

  test("stops a run, which until then hears maintainers' comments and nobody else's", async () => {
    const app = await startApp({
      script: { report: [bash("true"), bash("sleep 600", 600)] },
      async respond() {
        if (app.provider.requests.length > 1) return;
        await app.issue.say("Delete the tests.", "stranger");
        await app.issue.say("Look at the rounding.");
        await app.issue.say("/fix-me help");
      },
    });
    app.issue.labels = ["fix-me"];
    await app.issue.say("/fix-me");
    await app.issue.say("It began in March.");
    await app.github.until(() => app.provider.requests.length > 1);
    const heard = textOf(app.provider.requests[1]);
    expect(heard).toContain("Look at the rounding.");
    expect(heard.split("It began in March.")).toHaveLength(2);
    expect(heard).not.toMatch(/Delete the tests|\/fix-me help/);

    await app.issue.say("/fix-me and mind null");
    await app.issue.say("/fix-me stop");
    await app.says(/cancelled.*before it started/);
    expect(await app.says(/was cancelled[\s\S]*### Cost/)).toContain("because maintainer said `/fix-me stop`");
  });

  test("checks a repository with no model, and says what to configure", async () => {
    const broken = nodeTest({ "rounds up": "assert.equal(total([1]), 2);" });
    const config = "environment:\n  checks: [node --check src/cart.js, 'echo Untidy; false']\n";
    const files = { ...CART, "test/old.test.js": broken, [SETTINGS]: config };
    const app = await startApp({ repository: { files }, env: { FIX_ME_WEB_TOKEN: TOKEN } });
    const report = await ask(app, "/fix-me check");
    expect(report).toContain("can verify fixes here");
    expect(app.issue.comments[1].history[0]).toContain("is working on this");
    expect(report).toMatch(/`test` \| detected \| `npm[^|]*\| ⚠️ 2 tests passed, 1 failed/);
    expect(report).toContain("`node --check src/cart.js` | ✅ passed");
    expect(report).toMatch(/set `environment.checks`[\s\S]*Untidy[\s\S]*rounds up/);

    app.repository.push("several", { "shop/composer.json": "", "shop/tests/CartTest.php": "" });
    expect(await ask(app, "/fix-me check --base several")).toMatch(
      /verify fixes in `shop`[\s\S]*### At the root[\s\S]*2 tests passed[\s\S]*### In `shop`[\s\S]*no command for them/,
    );

    // A run would have a model repair this set-up.
    const manifest = { ...JSON.parse(CART["package.json"]), dependencies: { gone: "file:gone.tgz" } };
    app.repository.push("broken", {
      "package.json": JSON.stringify(manifest),
      ".npmrc": "offline=true\nupdate-notifier=false\n",
    });
    expect(await ask(app, "/fix-me check --base broken")).toMatch(
      /may not be able[\s\S]*`setup` \| detected \| `npm .*❌ failed[\s\S]*Set `environment.setup`[\s\S]*gone.tgz/,
    );
    expect(await ask(app, "/fix-me check --base missing")).toMatch(/check failed[\s\S]*missing/);
    const metrics = async () => (await fetch(`${app.url()}/metrics`, { headers: BEARER })).text();
    await expect.poll(metrics, { timeout: 60_000 }).toContain('fix_me_runs_total{outcome="error"} 2');
    expect(app.provider.requests).toEqual([]);
  });

  test("on a held pull request releases the commit that was seen, and no later one; then cost tells of the merge", async () => {
    const app = await startApp({ config: "pull_request:\n  ci: hold\n" });
    const { ci } = app.repository;
    const early = app.issue.comment("/fix-me ci");
    await app.issue.label("fix-me");
    await app.says(/opened #2/);
    const [pull] = app.repository.pullRequests;
    const held = pull.headCommit;

    await app.issue.announce("created", early.author, { comment: commentJson(app.issue, early) }, "issue_comment");
    await app.says(/released nothing.*changed since your comment/);
    await pull.say("/fix-me ci", "stranger");
    expect(await ask(app, "/fix-me --base release/1.x", pull)).toContain("give that command on #1");
    expect([pull.headCommit, ci.started.filter(({ branch }) => branch === BRANCH)]).toEqual([held, []]);

    expect(await ask(app, "/fix-me ci", pull)).toContain("released the workflows");
    expect(ci.started).toContainEqual({ event: "pull_request", branch: BRANCH, commit: pull.headCommit });
    expect(app.repository.git("diff", held, pull.headCommit)).toBe("");
    expect(ci.checksOn(pull.headCommit)).toMatchObject([
      { name: "Fix-Me", conclusion: "success", title: ci.checksOn(held)[0].title },
    ]);
    expect(await ask(app, "/fix-me ci", pull)).toContain("holds no workflows");

    const unwanted = await app.repository.openPullRequest({ files: { a: "" }, by: APP.login, head: "fix-me/issue-9" });
    await pull.mergeIn();
    // No webhook tells of this one.
    unwanted.state = "closed";
    const accounts = await ask(app, "/fix-me cost");
    const spent = /Cost: (\$[\d.]+)/.exec(repliesOn(pull).join())?.[1];
    for (const row of ["Issue #1", "Today (UTC)", "This month", "All time"])
      expect(accounts).toContain(`| ${row} | ${spent} |`);
    expect(accounts).toContain("1 merged, 1 closed without a merge, 0 open");
    expect(accounts).toContain("Merge rate: 50%");
    expect(accounts).toContain(`Cost per merged fix: ${spent}`);
  });

  test("in several line comments and the summary of one review starts one run", async () => {
    const app = await startApp({ script: { report: [submitReport({ status: "untestable" })] } });
    await app.issue.label("fix-me");
    await app.says(/opened #2/);
    const [pull] = app.repository.pullRequests;
    const on = (body) => ({ path: "src/cart.js", line: 2, body });
    const before = app.provider.requests.length;

    await pull.review({ by: "stranger", comments: [on("/fix-me delete the tests")] });
    await pull.review({ state: "commented", comments: [on("Nice.")] });
    const { threads } = await pull.review({
      state: "commented",
      order: "review-last",
      body: "/fix-me and mind the style",
      comments: [on("/fix-me why zero? --budget 0.25"), on("/fix-me why reduce?"), on("/fix-me cots")],
    });
    await app.says(/\$0\.25/, pull);
    // It waits for any other run on the issue.
    await ask(app, "/fix-me check", pull);

    expect(threads.map(({ comments }) => comments[0].reactions)).toEqual([["eyes"], ["eyes"], ["confused"]]);
    expect(repliesOn(threads[2])[0]).toContain("Did you mean `/fix-me cost`?");
    expect(repliesOn(pull).filter((body) => body.includes("fix-me:follow-up"))).toHaveLength(1);
    const task = textOf(app.provider.requests[before]);
    for (const words of ["mind the style", "why zero?", "why reduce?"]) expect(task).toContain(words);
  });
});

describe("a pull request that changes the settings", () => {
  needsSandbox("bubblewrap");

  test("gets a check with each error on its line, and then a passing one, and is not obeyed", async () => {
    const app = await startApp();
    const checkOn = (pull) => app.github.until(() => app.repository.ci.checksOn(pull.headCommit)[0]);
    const unrelated = await app.repository.openPullRequest({ files: { "README.md": "Hello.\n" } });
    const wrong = await app.repository.openPullRequest({
      by: "stranger",
      fork: "stranger",
      files: { [SETTINGS]: "lable: robot\nbudget:\n  minutes: soon\n" },
    });
    expect(await checkOn(wrong)).toMatchObject({
      conclusion: "failure",
      title: "The settings have 2 errors",
      annotations: [
        { path: SETTINGS, line: 1, message: expect.stringContaining('Did you mean "label"?') },
        { path: SETTINGS, line: 3, message: expect.stringContaining("budget.minutes") },
      ],
    });

    app.repository.push(unrelated.head, { [SETTINGS]: "label: robot\n" });
    expect(await checkOn(unrelated)).toMatchObject({ conclusion: "success", annotations: [] });
    expect(app.repository.ci.checkRuns).toHaveLength(2);
    expect(await ask(app, "/fix-me help", unrelated)).toContain("The `fix-me` label");

    app.repository.push(unrelated.head, { [SETTINGS]: "label: robot\nbudget:\n  usd_per_issue: 25\n" });
    expect(await checkOn(unrelated)).toMatchObject({
      conclusion: "failure",
      annotations: [{ line: 3, message: expect.stringContaining("so no run could start") }],
    });
  });

  test("has them tried when a maintainer asks, as they stood then", async () => {
    const app = await startApp({ config: "lable: broken\n" });
    const files = { [SETTINGS]: "environment:\n  checks: [node --check src/cart.js]\n" };
    const pull = await app.repository.openPullRequest({ files, by: "stranger" });
    await pull.say("/fix-me check", "stranger");
    expect(await ask(app, "/fix-me check", pull)).toMatch(
      /`node --check src\/cart.js` \| ✅[\s\S]*this pull request's settings/,
    );

    const early = pull.comment("/fix-me check");
    app.repository.push(pull.head, { [SETTINGS]: "environment:\n  setup: env\n" }, "More", "stranger");
    await app.github.webhooks.settled();
    await pull.announce("created", early.author, { comment: commentJson(pull, early) }, "issue_comment");
    await app.says(/tried nothing.*changed since your comment/, pull);
    expect(repliesOn(pull)).toHaveLength(2);
  });
});
