import { describe, expect, test } from "vitest";
import { needsSandbox } from "../../support/sandboxes.js";
import { edit, submitPatch } from "../../support/script.js";
import { withPullRequest } from "../follow-up/rig.js";

describe("on its pull request, Fix-Me", () => {
  needsSandbox("bubblewrap");

  test("acts on a maintainer's answer to its question, in a thread or below, and on no other plain comment", async () => {
    const app = await withPullRequest({ config: "pull_request: { ci: run }\n" });
    const { pull } = app;
    const replying = (reply: string) => ({ replies: [{ thread: pull.threads[0].comments[0].id, reply }] });
    const comments = [{ path: "src/cart.js", firstLine: 1, line: 2, body: "@fix-me is zero right?" }];
    await app.follow(
      () => pull.review({ state: "commented", comments }),
      () => [submitPatch("It is the empty sum.", replying("It is. Do you want a note on it?"))],
    );
    expect(app.asked()[0]).toContain("On src/cart.js:1-2");

    const [thread] = pull.threads;
    await thread.reply("No.", "stranger");
    await app.follow(
      () => thread.reply("Yes, add one."),
      () => [
        edit("src/cart.js", "export", "// Zero when empty.\nexport"),
        submitPatch("Added it.\n\nShall the README say so too?", replying("Added.")),
      ],
    );
    expect(app.asked()[1]).toMatch(/from="you">\nIt is\. Do you want a note[\s\S]*a maintainer">\nYes, add one\./);
    expect(app.file("src/cart.js")).toContain("Zero when empty");
    expect(await app.says(/has a question/, pull)).toMatch(/@maintainer [\s\S]*README say so too\?[\s\S]*Next/);

    const thanks = await thread.reply("Good, thanks.");
    await pull.say("Yes!", "stranger");
    await app.follow(() => pull.say("No need."), [submitPatch("Left as it is.")]);
    expect(app.asked().at(-1)).toMatch(/from="you">\n[^<]*README say so too[\s\S]*a maintainer">\nNo need\./);
    await pull.say("Merging tomorrow.");
    await pull.say("@fix-me thanks!");
    await pull.say("/fix-me cost");
    await app.says(/What Fix-Me has spent/, pull);
    expect([thanks, ...pull.comments.slice(-4, -2)].flatMap(({ reactions }) => reactions)).toEqual([]);
    expect(app.ended()).toHaveLength(3);

    await app.follow(() => pull.say("/fix-me is it quick?"), [submitPatch("It is. Do you want a benchmark?")]);
    await app.says(/has a question[\s\S]*benchmark/, pull);
    await pull.say("/fix-me stop");
    await app.says(/will not go on/, pull);
    await pull.say("Yes.");
    const late = pull.comments.at(-1);

    const allowing = (usd: number) =>
      app.repository.push("main", { ".github/fix-me.yml": `budget: { usd_per_issue: 1, usd_per_day: ${usd} }\n` });
    allowing(2);
    await pull.say("/fix-me --budget 2 add one");
    await app.says(/waiting its turn/, pull);
    allowing(1);
    await app.restart();
    // Its end wakes the run that waits.
    await app.issue.say("/fix-me check --base missing");
    await app.says(/did not start/, pull);
    expect(pull.comments.filter(({ body }) => /waiting its turn|did not start/.test(body))).toHaveLength(1);
    expect([late?.reactions, app.ended().length]).toEqual([[], 4]);
  });

  test("repairs CI once it has settled, for the failures of code alone, from the log around the error", async () => {
    const app = await withPullRequest({ config: "pull_request: { ci: run, ignore_checks: ['codecov/*'] }\n" });
    const { pull } = app;
    const { ci } = app.repository;
    const head = app.head();
    await ci.status(head, { context: "license/cla", state: "failure" });
    expect(await app.says(/does not try to repair/, pull)).toContain("`license/cla`");

    await ci.status(head, { context: "jenkins", state: "pending" });
    await ci.status(head, { context: "codecov/project", state: "pending" });
    await ci.status(head, { context: "codecov/patch", state: "failure" });
    const log = [
      "AssertionError: no header",
      ...Array(3000).fill("src/cart.js | 100 | 100 | 100"),
      "##[error]Process completed with exit code 1.",
      ...Array(3000).fill("Cleaning up orphan processes"),
    ];
    await ci.finish(head, { name: "test", conclusion: "failure", log: log.join("\n") });
    // It is taken after the news of that failure.
    await pull.say("/fix-me check");
    await app.says(/can verify/, pull);
    expect(app.asked()).toEqual([]);

    const said = await app.follow(
      () => ci.status(head, { context: "jenkins", state: "success" }),
      [submitPatch("I cannot tell which header.")],
    );
    expect(said).toContain("a failure of `test` in CI.");
    expect(app.asked()[0]).toMatch(/AssertionError: no header[\s\S]*exit code 1/);
    expect(app.asked()[0]).not.toMatch(/Cleaning up|\d\d:\d\d:\d\d|codecov|license/);

    await app.follow(() => pull.say("/fix-me fix the failing CI"), [submitPatch("Still unclear.")]);
    expect(app.asked()[1]).toContain("AssertionError: no header");
  });
});
