import type { Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { evidenceOf } from "../../../src/core/evidence.js";
import { GREEN, measured, suiteOf } from "../../judge/measured.js";
import { endData, startData } from "../../support/events.js";
import { needs } from "../../support/needs.js";
import { openTab } from "./browser.js";
import { event, GITHUB, KEY, startSite } from "./rig.js";
import { CART_PATCH, ended, patchOf, verdictData } from "./stories.js";

const NARROW = { viewport: { width: 360, height: 640 } };
const OUTAGE = { of: "provider", needsMending: true, message: `The key ${KEY} was refused.`, isQuiet: false } as const;
const pullRequest = (number: number) => ({ number, url: `${GITHUB}/acme/cart/pull/${number}` });

const texts = async (page: Page, selector: string) =>
  (await page.locator(selector).allInnerTexts()).map((text) => text.replace(/\s+/g, " ").trim());

describe("in Chromium, an operator asks", () => {
  needs("Chromium", "command -v chromium");

  test("what happened: each page opens with the cause and the next step, however early its run stopped", async () => {
    const site = await startSite();
    const refused = await site.claimed("intake", await site.accepted("Refused"));
    await refused.leave({
      kind: "done",
      outcome: "over_budget",
      job: "fix",
      notice: "**Too dear.** Next: ask for less.",
    });
    const cancelled = await site.running("Cancelled", "acme/cart", { issue: 1 });
    await cancelled.finish("cancelled", { notice: "The label was removed." });
    const followUp = await site.queued("", "acme/cart", { job: "follow-up", kind: "review", issue: 1, pull: 7 });
    const inLine = await site.running("In line", "acme/a");
    await inLine.leave({ kind: "later", delayMs: 60_000, notice: "It waits for room in the budget." });
    const failing = await site.running("Failing", "acme/b");
    await failing.fail(60_000);
    const parked = await site.running("Parked", "acme/c");
    await parked.leave({ kind: "parked", obstacle: OUTAGE, delayMs: 60_000, workedMs: 0 });

    const { page, faults } = await openTab(NARROW);
    for (const [id, status, opening] of [
      [refused.id, "Over budget", /^Too dear\. Next: ask for less\.$/],
      [cancelled.id, "Cancelled", /label was removed\. Next: nothing more happens/],
      [inLine.id, "Waiting", /room in the budget/],
      [failing.id, "Waiting", /cut short by a fault.* tries again at .* Next: /],
      [parked.id, "Parked", /for the model's provider since .* key ‹withheld› was refused\. Next: mend .* tries again/],
      [followUp, "Waiting", /waiting for a worker.* Next: /],
    ] as const) {
      await page.goto(`${site.url}/runs/${id}`);
      expect(await texts(page, "#state, #opening")).toEqual([status, expect.stringMatching(opening)]);
      expect((await page.locator("#opening").boundingBox())?.y).toBeLessThan(320);
    }
    expect(await texts(page, "h1, #about a")).toEqual(["Cancelled", "acme/cart#1", "Pull request #7"]);
    expect(await page.locator("#to-pull-request").getAttribute("href")).toBe(`${GITHUB}/acme/cart/pull/7`);
    await page.locator("#others li", { hasText: "Over budget" }).getByRole("link").click();
    await page.waitForURL(`**/runs/${refused.id}`);
    await page.getByRole("link", { name: "All runs on this issue" }).click();
    await page.waitForURL(/issue=1/);
    expect(await texts(page, ".runs .state")).toEqual(["Waiting", "Cancelled", "Over budget"]);
    expect(faults).toEqual([]);
  });

  test("whether a patch can be trusted: the diff has the evidence, and says if it was not delivered", async () => {
    const site = await startSite();
    const path = "src/café.js";
    const measurements = measured({
      suites: [suiteOf(GREEN, GREEN, { scope: { whole: false, ran: 40, affected: 40, total: 612 } })],
    });
    const evidence = evidenceOf(measurements, {
      uncovered: [{ path, lines: [3, 4] }],
      unneeded: [{ path, line: 2 }],
      survivors: [{ path, line: 6, change: "< to <=" }],
      introduced_by: null,
      gaps: [{ kind: "introduced_by", why: "the time ran out" }],
    });
    const cases = [{ id: "a string", file: null, before: "failed", message: "NaN", state: "standing" } as const];
    const findings = [{ summary: "It ignores strings.", command: "test", test: "+total('1')", cases, answer: null }];
    const result = { patch: CART_PATCH, evidence, challenge: { rounds: 1, findings, undone: null } };
    const verdict = verdictData({ measurements });
    const opened = { outcome: "fixed", pullRequest: pullRequest(9), commit: "c".repeat(40) } as const;
    const delivered = await ended(await site.running("Delivered"), { ...result, ...opened }, verdict);
    const stopped = { outcome: "error", report: "**GitHub refused the push.**" } as const;
    const refused = await ended(await site.running("Refused"), { ...result, ...stopped }, verdict);

    const { page, faults } = await openTab(NARROW);
    await page.goto(`${site.url}/runs/${delivered}`);
    expect(await texts(page, ".evidence > div")).toEqual([
      "Tests 1 test went from failing to passing.",
      "Suite 40 of 612 test files ran.",
      "Challenge ⚠️ Part of the issue may be left open. Still failing, as on the base: a string. What is left open",
      "Coverage No test runs 2 changed lines. src/café.js:3-4",
      "Reverts The tests pass without 1 hunk. src/café.js:2",
      "Mutants 1 planted fault got past the tests. src/café.js:6",
      "Origin Not measured, as the time ran out.",
    ]);
    expect(await texts(page, ".diff .unrun")).toEqual(['+ console.warn("no prices");', "+ return 0;"]);
    const marks = await page
      .locator(".diff mark")
      .evaluateAll((all) =>
        all.map((mark) => [mark.previousElementSibling?.getAttribute("data-line"), mark.textContent]),
      );
    expect(marks).toEqual([
      ["2", "The tests pass without the change at line 2."],
      ["4", "No test runs lines 3 to 4."],
      ["6", "The tests still pass after changing < to <= on line 6."],
    ]);
    await page.getByRole("link", { name: "src/café.js:6" }).click();
    expect(await texts(page, ":target > summary")).toEqual(["src/café.js +5 −1 3 places to check"]);
    expect(await texts(page, ".delivery")).toEqual(["Pushed as ccccccc, in pull request #9."]);

    await page.goto(`${site.url}/runs/${refused}`);
    expect(await texts(page, "#state, #opening, .delivery .badge")).toEqual([
      "Error",
      "GitHub refused the push.",
      "Not delivered",
    ]);
    expect(await page.locator("main").innerText()).not.toContain("Fixed");

    const verified = await site.running("", "acme/cart", { job: "verify", kind: "pull-comment", issue: 30, pull: 30 });
    await verified.append(event("start", "start", startData({ issue: undefined, head: "d".repeat(40) })));
    await verified.append(event("verdict", "verdict", verdict));
    await verified.append(event("end", "end", endData({ outcome: "proved", report: "It is proved.", evidence })));
    await verified.finish("proved");
    await page.goto(`${site.url}/runs/${verified.id}`);
    expect(await texts(page, "h1, #state, #to-commit, #opening, .delivery, #diff summary .badge")).toEqual([
      "Pull request #30",
      "Proved",
      "Commit ddddddd",
      "It is proved.",
      "This is the change that was judged. Fix-Me did not write it.",
      "3 places to check",
    ]);
    const test = { outcome: "reproduced", patch: CART_PATCH, report: "It is reproduced." } as const;
    await page.goto(
      `${site.url}/runs/${await ended(await site.running("Test", "acme/cart", { job: "reproduce" }), test)}`,
    );
    expect(await texts(page, "#opening, #judging h2, .delivery")).toEqual([
      "It is reproduced.",
      expect.stringContaining("It fixes nothing"),
    ]);
    expect(faults).toEqual([]);
  });

  test("what needs them: a parked queue comes first, and the filters and the paging are in the address", async () => {
    const site = await startSite();
    const parked = await site.running("An extraordinarily uninterruptible calculation", "acme/shop");
    for (let number = 0; number < 52; number++) await site.queued(`Crash ${number}`);
    await site.queued("Crash elsewhere", "acme/shop");
    await parked.leave({ kind: "parked", obstacle: OUTAGE, delayMs: 60_000, workedMs: 0 });

    const { page, faults } = await openTab(NARROW);
    const follow = (name: string) =>
      Promise.all([page.waitForEvent("load"), page.getByText(name, { exact: true }).click()]);
    await page.goto(site.url);
    expect(await texts(page, "h1 + .parked")).toEqual([
      expect.stringMatching(/^1 run is parked\..*provider.*‹withheld› was refused/),
    ]);
    await follow("The parked runs");
    // A word that is broken over two lines has two boxes.
    const boxes = await page.locator(".runs bdi").evaluate(({ firstChild: text }) =>
      [...(text?.textContent ?? "").matchAll(/\S+/g)].map(({ 0: word, index }) => {
        const range = new Range();
        range.setStart(text as Node, index);
        range.setEnd(text as Node, index + word.length);
        return range.getClientRects().length;
      }),
    );
    expect(boxes).toEqual([1, 1, 1, 1]);

    await page.getByLabel("Title").fill("crash");
    await page.getByLabel("Repository").fill("acme/cart");
    await page.getByLabel("Outcome").selectOption("Waiting");
    await page.getByLabel("Kind").selectOption("Fix");
    await page.getByLabel("From").fill("2020-01-01");
    await follow("Filter");
    expect(page.url()).toContain("q=crash&repository=acme%2Fcart&outcome=waiting&kind=fix&from=2020-01-01");
    const newest = await texts(page, ".runs bdi");
    expect([newest.length, newest[0], await texts(page, ".pager a")]).toEqual([50, "Crash 51", ["Older runs"]]);
    await follow("Older runs");
    expect([await texts(page, ".runs bdi"), await page.getByLabel("Title").inputValue()]).toEqual([
      ["Crash 1", "Crash 0"],
      "crash",
    ]);
    await follow("Newer runs");
    expect([await texts(page, ".runs bdi"), await texts(page, ".pager a")]).toEqual([newest, ["Older runs"]]);
    expect(faults).toEqual([]);
  });

  test("what it costs: a month against the caps, and each count leads to as many runs", async () => {
    const site = await startSite();
    const fixed = { outcome: "fixed", patch: CART_PATCH } as const;
    for (const [title, usd, end, more] of [
      ["Replaced", 1, { ...fixed, pullRequest: pullRequest(20) }, {}],
      ["Merged", 2, { ...fixed, pullRequest: pullRequest(20) }, { issue: 1 }],
      [
        "Followed up",
        0.5,
        {
          ...fixed,
          pullRequest: pullRequest(20),
          followUp: { repaired: null, answered: [], unmet: null, replies: [] },
        },
        { issue: 1, job: "follow-up" },
      ],
      ["Hard", 80, { outcome: "not_fixed", reproduced: true }, {}],
      ["Vague", 0.5, { outcome: "needs_info" }, {}],
    ] as const) {
      const run = await site.running(title, "acme/cart", more);
      await site.spend(run, usd, { model: usd > 1 ? "large" : "small" });
      await ended(run, end);
    }
    const underWay = await site.running("Under way", "acme/shop");
    await site.spend(underWay, 3, { model: "small" });
    await site.spend(underWay, 7, { model: "small", settled: false });
    const at = Date.UTC(2024, 1, 10);
    await site.store.recordPullRequest({ repository: "acme/cart", number: 20, issue: 1, state: "merged", at });
    await site.database.db.updateTable("ledger").set({ at }).execute();
    await site.database.db
      .updateTable("runs")
      .set((run) => ({ created_at: run("installation", "+", at), held_until: Date.now() + 600_000 }))
      .execute();

    const { page, faults } = await openTab();
    await page.goto(`${site.url}/spend?month=2024-01`);
    await page.getByRole("link", { name: "February 2024" }).click();
    await page.getByRole("heading", { name: "Spend: February 2024" }).waitFor();
    expect(await texts(page, "#money dd")).toEqual(["$87.00", "$7.00", "$87.00"]);
    expect(await texts(page, "#repositories li")).toEqual([
      "acme/cart Spent $84.00 Reserved $0.00 Runs 4 Reproduced 3 Fixed 2 Merged 1 Per merged fix $84.00 Month's cap $84.00 of $100.00",
      "acme/shop Spent $3.00 Reserved $7.00 Runs 1 Reproduced 0 Fixed 0 Merged 0 Per merged fix none merged",
    ]);
    expect(await texts(page, "#models tbody tr")).toEqual(["large 2 2,000 200 $82.00", "small 4 4,000 400 $5.00"]);
    expect(await site.store.accounts("acme/cart", 1)).toMatchObject({ totalUsd: 84, pullRequests: { merged: 1 } });

    const links = await page
      .locator("#results a")
      .evaluateAll((all) => all.map((link) => [link.textContent, link.href]));
    const behind = [];
    for (const [figure, href] of links) {
      await page.goto(href);
      behind.push([figure, ...(await texts(page, ".runs bdi"))]);
    }
    expect(behind).toEqual([
      ["5", "Under way", "Vague", "Hard", "Merged", "Replaced"],
      ["3", "Hard", "Merged", "Replaced"],
      ["2", "Merged", "Replaced"],
      ["1", "Merged"],
    ]);
    expect(await texts(page, ".runs .state")).toEqual(["Fixed #20 merged"]);
    expect(faults).toEqual([]);
  });

  test("a live page keeps its place and its open file, and tells an outage from an expired sign-in", async () => {
    const site = await startSite();
    const run = await site.running("Live");
    const lines = (amount: number) => Array.from({ length: amount }, (_, line) => `+line ${line}`);
    const judge = (attempt: number, files: Record<string, string[]>) =>
      run.append(event("verdict", `attempt/${attempt}/verdict`, verdictData({ patch: patchOf(files) }), { attempt }));
    await run.append(event("start", "start", startData()));
    await judge(1, { "m.js": lines(100) });

    const { page } = await openTab(NARROW);
    await page.goto(`${site.url}/runs/${run.id}`);
    await page.getByText("m.js").click();
    const line = page.getByText("+line 70", { exact: true });
    await line.evaluate((element) => element.scrollIntoView({ block: "center" }));
    const place = async () => Math.round((await line.boundingBox())?.y ?? Number.NaN);
    const before = await place();
    await judge(2, { "a.js": lines(30), "m.js": lines(100) });
    await page.getByText("a.js").waitFor();
    expect([await line.isVisible(), Math.abs((await place()) - before) <= 1]).toEqual([true, true]);

    async function shows(words: string) {
      const { y = -1, height = 0 } = (await page.getByRole("alert").filter({ hasText: words }).boundingBox()) ?? {};
      expect([y >= 0, y + height <= NARROW.viewport.height, await page.getByRole("alert").count()]).toEqual([
        true,
        true,
        1,
      ]);
    }
    site.trouble.answer = ({ socket }) => socket.destroy();
    await shows("The service does not answer");
    site.trouble.answer = undefined;
    await page.getByRole("alert").waitFor({ state: "hidden" });
    expect(Math.abs((await place()) - before)).toBeLessThanOrEqual(1);

    site.trouble.answer = site.signedOut;
    await shows("Your sign-in has expired");
    site.trouble.answer = undefined;
    await Promise.all([page.waitForEvent("load"), page.getByRole("link", { name: "Sign in again" }).click()]);
    await run.finish("cancelled");
    await page.getByRole("status").getByText("Cancelled").waitFor();
  });
});
