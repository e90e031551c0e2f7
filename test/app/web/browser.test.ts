import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { writeOutputs } from "../../../src/app/cli/outputs.js";
import { NOTHING_GATHERED } from "../../../src/core/evidence.js";
import { UNTUNED } from "../../../src/jobs/tune/values.js";
import { servedAids } from "../../adapters/embeddings/embeddings-server.js";
import { measured } from "../../judge/measured.js";
import { startApp } from "../../support/app.js";
import { runCli } from "../../support/cli.js";
import { endData, replyData, startData } from "../../support/events.js";
import { needs } from "../../support/needs.js";
import { runFix } from "../../support/run.js";
import { fixesCart, reproducesCart } from "../../support/samples.js";
import { needsSandbox, scratchFolder } from "../../support/sandboxes.js";
import { bash, call, edit, roleOf, submitPatch, textOf } from "../../support/script.js";
import { openTab } from "./browser.js";
import { BEARER, event, startSite, TOKEN } from "./rig.js";
import { patchOf, verdictData } from "./stories.js";

const hostile = (field: string) =>
  `"'></title></pre></svg><img class=evil src=/evil onerror=alert(1)><script class=evil>alert(2)</script>{{id}}&lt;${field}`;

describe("in Chromium", () => {
  needs("Chromium", "command -v chromium");

  test("hostile text in every field stays text, and a narrow screen needs no sideways scrolling", async () => {
    const site = await startSite();
    const fields: string[] = [];
    const text = (field: string) => fields[fields.push(hostile(field)) - 1];
    /** In Markdown, an entity stands for its character. */
    const markdown = (field: string) => fields[fields.push(hostile(field).replace("&lt;", "<")) - 1];
    const run = await site.running(hostile("trigger"), text("repository"), { job: text("job") });
    const patch = patchOf({ [text("file")]: [`+${text("line")}`] });
    const reproduction = {
      command: "",
      byName: true,
      cases: [{ id: text("test"), file: null, before: "failed", after: "failed" }],
    };
    const findings = [{ text: `${markdown("finding")} \`${text("code")}\``, output: text("output") }];
    const verdict = verdictData({ result: "failed", findings, patch, measurements: measured({ reproduction }) });
    const survivors = [{ path: hostile("file"), line: 1, change: text("mutant") }];
    const gaps = [{ kind: "uncovered", why: markdown("gap") }];
    const evidence = { ...NOTHING_GATHERED, now_passing: [], broken: [], test_files: null, survivors, gaps };
    const calls = [
      { id: "1", name: text("tool"), arguments: JSON.stringify({ [text("key")]: text("value") }) },
      { id: "2", name: "bash", arguments: text("broken arguments") },
    ];
    const reply = { agent: text("agent"), model: text("model"), usd: null, usage: null };
    const images = [
      { mediaType: "image/svg+xml", base64: btoa("<svg onload='alert(3)'/>") },
      { mediaType: "image/gif", base64: "R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==" },
    ];
    const pullRequest = { number: 2, url: "javascript:alert(4)" };
    const base = { branch: text("branch"), commit: "abc" };
    const issue = {
      ...startData().issue,
      title: text("title"),
      body: `${markdown("body")} ![image](/evil) [link](javascript:alert(5))`,
    };
    const conversation = text("conversation");
    const message = { role: "assistant", text: text("reply"), calls };
    const spend = { ...endData().spend, calls: 1 };
    const events = [
      event("start", "start", startData({ base, issue })),
      event("prompt", `${conversation}/prompt`, { conversation, system: text("system"), task: text("task") }),
      event("model", `${conversation}/1`, replyData({ ...reply, message })),
      event("tool", text("path"), { text: `${text("result")}${"W".repeat(3000)}`, images }),
      event(hostile("kind"), "unknown", { note: hostile("data") }),
      event("verdict", "attempt/1/verdict", verdict, { attempt: 1 }),
      event("round", "search/2/round", { first: 2, intentions: [text("intention")] }),
      event("verdict", "attempt/2/verdict", verdict, { attempt: 2 }),
      event(
        "end",
        "end",
        endData({ report: markdown("report"), cost: markdown("bill"), patch, pullRequest, spend, evidence }),
      ),
    ];
    for (const each of events) await run.append(each);
    await site.spend(run, 0.5, { model: text("priced model") });
    await run.finish("not_fixed");
    const tuned = { ...UNTUNED, version: 1, because: markdown("because"), trialled: { model: text("tuned") } };
    await site.store.tuning.addVersion(text("tuned repository").toLowerCase(), tuned);

    const { page, requests, faults } = await openTab({ viewport: { width: 360, height: 700 } });
    const paths = [
      "/",
      `/?${new URLSearchParams({ q: hostile("q"), kind: hostile("kind") })}`,
      "/spend",
      "/tuning",
      `/runs/${run.id}`,
    ];
    let shown = "";
    for (const path of paths) {
      await page.goto(site.url + path);
      await page.locator("details").evaluateAll((all) => all.map((fold) => fold.setAttribute("open", "")));
      expect(await page.locator(".evil, main script, [onerror], a[href^=javascript]").count()).toBe(0);
      expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
      shown += await page.locator("main").textContent();
    }
    expect(fields.filter((field) => !shown.includes(field))).toEqual([]);
    expect(await page.title()).toBe(`${hostile("title")} · Fix-Me`);
    expect(await page.locator("img").evaluateAll((all) => all.map((image) => image.naturalWidth))).toEqual([1]);
    expect(requests).toEqual(paths.map((path) => site.url + path));
    expect(faults).toEqual([]);
  });

  test("a very long run arrives in portions, each event once and in order", async () => {
    const site = await startSite();
    const run = await site.running("Long");
    const steps = Array.from({ length: 650 }, (_, step) => `step ${step}`);
    for (const text of steps) await run.append(event("tool", `reporter/${text}`, { text }));
    await run.finish("not_fixed");
    const { page, requests } = await openTab();
    await page.goto(`${site.url}/runs/${run.id}`);
    await page.locator("#next").waitFor({ state: "detached" });
    expect(await page.locator(".steps pre").allTextContents()).toEqual(steps);
    expect(requests).toHaveLength(4);
  });

  test("run.html opens from disk with no request, and shows a search's scores by round", async () => {
    const misses = [edit("src/cart.js", "sum + price", "price + sum"), submitPatch("Swap the operands.")];
    const run = await runFix({
      services: { aids: (await servedAids()).aids },
      config: { search: { method: "intention", bootstrap: 1 } },
      script: {
        patch: (request) => (textOf(request).includes("Begin at zero.") ? fixesCart : misses),
        intentions: [call("submit_intentions", { intentions: ["Begin at zero."] })],
      },
    });
    const out = scratchFolder();
    await writeOutputs(out, run, run.events);
    expect(readdirSync(out)).toEqual(["cost.md", "journal.jsonl", "patch.diff", "report.md", "run.html"]);

    const { page, requests, faults } = await openTab();
    const file = pathToFileURL(join(out, "run.html")).href;
    await page.goto(file);
    const rows = await page.locator(".scores tbody tr").allInnerTexts();
    expect(rows.map((row) => row.replace(/\s+/g, " ").trim())).toEqual([
      "Unguided",
      "Attempt 1 0.017 Failed",
      "Round 1",
      "Attempt 2 Begin at zero. 1.017 Passed",
    ]);
    expect(await page.locator("#about").innerText()).not.toContain("Commit");
    expect(await page.locator("#diff").innerText()).toMatch(/src\/cart\.js \+1 −1[\s\S]*\+.*sum \+ price, 0\)/);
    await page.getByRole("link", { name: "attempt/2/fixer" }).press("Enter");
    await page.locator("#journal").getByText("Start the sum at zero.", { exact: true }).waitFor();
    expect(await page.locator("main").evaluate((main) => getComputedStyle(main).maxWidth)).not.toBe("none");
    expect([requests, faults]).toEqual([[file], []]);
  });

  describe("with the App", () => {
    needsSandbox("bubblewrap");

    test("an operator signs in and watches a run to its end, keeping their place and what they opened", async () => {
      let letFixerGo = () => {};
      const held = new Promise<undefined>((resolve) => {
        letFixerGo = () => resolve(undefined);
      });
      const app = await startApp({
        env: { FIX_ME_WEB_TOKEN: TOKEN },
        script: { report: [bash("seq 200"), ...reproducesCart] },
        respond: (request) => (roleOf(request) === "patch" ? held : undefined),
      });
      await app.issue.label("fix-me");
      await app.github.until(() => app.provider.requests.some((request) => roleOf(request) === "patch"));

      const { page, requests, faults } = await openTab();
      await page.goto(app.url());
      await page.getByRole("link", { name: "An empty cart crashes" }).click();
      expect(await page.getByRole("status").innerText()).toBe("Running");
      await page.getByText("The issue", { exact: true }).click();
      await page.locator("summary", { hasText: /^reporter / }).click();
      await page.getByText(/^20\d lines$/).click();
      const output = page.locator("pre", { hasText: /\n199\n/ });
      await output.evaluate((element) => element.scrollIntoView({ block: "center" }));
      const top = async () => (await output.boundingBox())?.y ?? Number.NaN;
      const before = await top();

      letFixerGo();
      await page.getByRole("status").getByText("Fixed").waitFor();
      expect(Math.abs((await top()) - before)).toBeLessThan(3);
      expect(await page.locator("#issue .markdown").isVisible()).toBe(true);
      expect(await page.locator("#verdicts").innerText()).toContain("1 of 1 failing test now passing, 2 of 2 other");
      const href = (name: string | RegExp) => page.getByRole("link", { name }).getAttribute("href");
      const hosted = `${app.env.GHE_PROTOCOL}://${app.env.GHE_HOST}/acme/cart`;
      expect([await href("acme/cart#1"), await href("Pull request #2"), await href(/^Commit /)]).toEqual([
        `${hosted}/issues/1`,
        `${hosted}/pull/2`,
        `${hosted}/commit/${app.repository.pullRequests[0].headCommit}`,
      ]);
      expect(await page.locator("#opening").innerText()).toMatch(
        /Verified\..*whole suite[\s\S]*Next: review pull request #2/,
      );
      expect(await page.locator("#report").innerText()).not.toMatch(/fix-me:|\*\*|<sub>|\u2060/);
      const followed = await page.locator("main").innerText();
      const steps = await page.locator(".steps > li").allTextContents();
      await page.reload();
      expect(steps).toEqual(await page.locator(".steps > li").allTextContents());
      expect(followed).toContain("sum + price, 0");
      expect(requests.filter((url) => !url.startsWith(app.url()) || url.includes(TOKEN))).toEqual([]);
      expect(faults).toEqual([]);

      // The spend page agrees with the command, and a check and a refusal are runs too.
      await app.issue.say("/fix-me cost");
      const told = await app.says(/What Fix-Me has spent/);
      await page.goto(`${app.url()}/spend?month=all&repository=acme/cart`);
      expect(told).toContain(`| All time | ${await page.locator("#money dd").first().innerText()} |`);
      await app.issue.say("/fix-me check");
      await app.issue.say("/fix-me retry --budget 5000");
      const rows = async () => {
        await page.goto(app.url());
        return (await page.locator(".runs li").allInnerTexts()).map((row) => row.replace(/\s+/g, " ")).sort();
      };
      await expect
        .poll(rows, { timeout: 120_000, interval: 1000 })
        .toEqual([
          expect.stringMatching(/^An empty cart crashes Check .* Answered /),
          ...[1, 2].map(() => expect.stringMatching(/^An empty cart crashes Fix .* (Fixed #2 open|Over budget) /)),
        ]);
      await page.locator(".runs li", { hasText: "Over budget" }).getByRole("link").click();
      expect(await page.locator("#opening").innerText()).toContain("usd_per_day");
      const [refused, out] = [page.url().split("/").at(-1) ?? "", scratchFolder()];
      expect((await runCli(["export", refused, "--out", out], app.env)).status).toBe(0);
      expect(readFileSync(join(out, "report.md"), "utf8")).toContain("usd_per_day");
      await page.goto(pathToFileURL(join(out, "run.html")).href);
      expect(await page.locator("#about").innerText()).toContain(refused);
      expect(await href("acme/cart#1")).toBe(`${hosted}/issues/1`);

      const metrics = await (await fetch(`${app.url()}/metrics`, { headers: BEARER })).text();
      expect(metrics).toContain('fix_me_runs_total{outcome="fixed"} 1');
      expect(metrics).toContain('fix_me_runs_total{outcome="over_budget"} 1');
      expect(metrics).toMatch(/fix_me_webhook_ack_seconds_count\{status="200"\} [1-9]/);
      app.env.FIX_ME_WEB_TOKEN = "";
      await app.restart();
      expect((await fetch(app.url(), { headers: BEARER })).status).toBe(404);
      expect((await fetch(`${app.url()}/metrics`)).status).toBe(404);
    });
  });
});
