import { afterAll, describe, expect, test, vi } from "vitest";
import { openPostgres } from "../../../src/adapters/store/postgres.js";
import { openSqlite } from "../../../src/adapters/store/sqlite.js";
import { variable } from "../../../src/core/variables.js";
import { endData, startData } from "../../support/events.js";
import { needs } from "../../support/needs.js";
import { POSTGRES_PROBE, startPostgres } from "../../support/postgres.js";
import { BEARER, DAY_MS, event, startSite, TOKEN } from "./rig.js";

const words = (html: string) =>
  html
    .slice(html.indexOf("<main>"), html.indexOf("</main>"))
    .replace(/<[^>]+>/g, " ")
    .replace(/\s+/g, " ");

test("the pages open to the token alone, in a header, and only for reading", async () => {
  const { url, queued } = await startSite();
  const id = await queued("A private title");
  const basic = (pair: string) => ({ authorization: `Basic ${btoa(pair)}` });
  const wrong = [{}, { authorization: "Bearer" }, { authorization: `Bearer ${TOKEN}x` }, basic(`${TOKEN}:`)];
  for (const path of ["/", "/spend", "/tuning", `/runs/${id}`, "/runs/none", `/?token=${TOKEN}`]) {
    for (const headers of wrong) {
      const response = await fetch(url + path, { headers });
      expect([response.status, response.headers.get("www-authenticate")]).toEqual([401, 'Basic realm="Fix-Me"']);
      expect(await response.text()).not.toMatch(new RegExp(`private title|${TOKEN}`));
    }
  }

  const { status, headers } = await fetch(url, { headers: basic(`anyone:${TOKEN}`) });
  expect([status, headers.get("x-content-type-options"), headers.get("cache-control")]).toEqual([
    200,
    "nosniff",
    "no-store",
  ]);
  expect(headers.get("content-security-policy")).toMatch(/^default-src 'none';(?!.*unsafe).*frame-ancestors 'none'/);
  expect((await fetch(url, { method: "POST", headers: BEARER })).status).toBe(405);
  for (const path of ["/runs/none", "/runs/%00", `/runs/${id}?after=x`, "/nowhere"])
    expect((await fetch(url + path, { headers: BEARER })).status).toBe(404);

  expect(variable({ FIX_ME_WEB_TOKEN: "" }, "FIX_ME_WEB_TOKEN")).toBeUndefined();
  for (const token of ["hunter2", `${TOKEN} x`])
    expect(() => variable({ FIX_ME_WEB_TOKEN: token }, "FIX_ME_WEB_TOKEN")).toThrow(/32 or more.*openssl rand/);
});

describe.each(["SQLite", "PostgreSQL"])("on %s", (kind) => {
  if (kind === "PostgreSQL") needs("PostgreSQL", POSTGRES_PROBE);
  let server: ReturnType<typeof startPostgres> | undefined;
  afterAll(async () => (await server)?.stop());

  async function open() {
    if (kind === "SQLite") return openSqlite(":memory:");
    server ??= startPostgres({ durable: false });
    return openPostgres(await (await server).createDatabase());
  }

  test("an operator pages through every run once, and sees no event that was not a run", async () => {
    const site = await startSite(open());
    expect(words(await site.html("/"))).toContain("No runs yet");
    await (await site.claimed("intake", await site.accepted("Ignored"))).leave({ kind: "done", outcome: "ignored" });
    await (await site.running("Answered")).finish("answered");
    await site.accepted("Unchecked");
    await site.store.tuning.beginTrial("acme/cart");
    const ids: string[] = [];
    for (let number = 0; number < 53; number++) ids.push(await site.queued(`Issue ${number}`, `acme/r${number}`));
    await site.database.db.updateTable("runs").set({ created_at: 5 }).where("id", "in", ids.slice(0, 9)).execute();

    const first = await site.html("/");
    const second = await site.html(/href="([^"]+)" rel="next"/.exec(first)?.[1] ?? "");
    const listed = [...(first + second).matchAll(/href="\/runs\/([^"]+)"/g)].map(([, id]) => id);
    expect(listed.toSorted()).toEqual(ids.toSorted());
    expect(words(first)).toContain("Running 0 Waiting 53 Ended 0");
    expect(second).not.toContain('rel="next"');
  });

  test("spend is added up by day and for each merged fix, and an unknown price is never zero", async () => {
    const site = await startSite(open());
    expect(words(await site.html("/spend"))).toMatch(/none merged.*Nothing was spent/);
    const run = await site.running("Priced");
    await site.spend(run, 3, { daysAgo: 2 });
    await site.spend(run, 1);
    await site.spend(run, 50, { daysAgo: 45 });
    await site.spend(await site.store.tuning.beginTrial("acme/cart"), 0.5);
    for (const [number, state] of (["merged", "merged", "closed", "open"] as const).entries())
      await site.store.recordPullRequest({ repository: "acme/cart", number, issue: 1, state, at: Date.now() - DAY_MS });
    const priced = words(await site.html("/spend"));
    expect(priced).toContain("Spent $4.50 Of which on tuning $0.50 Fixes merged 2 Cost per merged fix $2.00");
    expect(priced).toMatch(/: \$3\.00 .*: \$0\.00 .*: \$1\.50 /);

    const unpriced = await site.running("Unpriced");
    await site.spend(unpriced, null, { daysAgo: 5 });
    await run.finish("answered");
    expect(words(await site.html("/"))).toMatch(/ Priced acme\/cart#1 Answered [^$]* \$54\.00/);
    expect(words(await site.html("/spend"))).toMatch(/Spent over \$4\.50.*fix over \$2\.00.*: unknown \(1 call of/);
    expect(words(await site.html("/"))).toMatch(/Unpriced acme\/cart#2 Running [^$]* unknown/);
    expect(words(await site.html(`/runs/${unpriced.id}`))).toContain("Cost unknown");
  });

  test("a run has a page before its first event, with events of unknown kinds and shapes, and once it is swept", async () => {
    const site = await startSite(open());
    const id = await site.queued("Not begun");
    expect(words(await site.html(`/runs/${id}`))).toMatch(/Not begun Waiting.*No steps yet/);

    const run = await site.claimed("work", id);
    const base = { branch: "main", commit: "abcdef012" };
    await run.append(event("start", "start", startData({ base, issue: { ...startData().issue, title: "Begun" } })));
    for (const kind of ["prompt", "model", "tool", "patch", "verdict", "choice", "horoscope", "constructor"]) {
      for (const [at, data] of [null, 7, ["odd"], { message: 1, text: {}, patch: 2, result: "fixed" }].entries())
        await run.append(event(kind, `new/${kind}/${at}`, data));
    }
    await site.spend(run, 0.25);
    await run.append(event("end", "end", endData({ report: "It is not clear." })));
    await run.finish("needs_info");
    expect(words(await site.html(`/runs/${id}`))).toMatch(/Begun Needs information.*horoscope.*odd/);

    const swept = await site.running("Swept");
    await site.database.db.updateTable("events").set({ run: swept.id }).where("path", "in", ["start", "end"]).execute();
    await site.spend(swept, 0.25);
    await swept.finish("needs_info");
    expect(words(await site.html(`/runs/${swept.id}`))).toMatch(/Cost \$0\.25.*It is not clear.*have been swept/);
    expect(site.errors).toEqual([]);
  });

  test("following a run reads only the events that are new", async () => {
    const site = await startSite(open());
    const run = await site.running("Long");
    for (let step = 1; step <= 30; step++) await run.append(event("tool", `reporter/${step}/1`, { text: `#${step}.` }));
    await site.html(`/runs/${run.id}`);
    await run.append(event("tool", "reporter/31/1", { text: "#31." }));

    const reads = vi.spyOn(site.store.records, "events");
    const page = words(await site.html(`/runs/${run.id}?after=30`));
    expect([page.match(/#\d+\./g), /\d+ steps/.exec(page)?.[0]]).toEqual([["#31."], "31 steps"]);
    expect(reads.mock.calls.map(([, { after }]) => after)).toEqual([30, 30]);
  });

  test("the metrics say what the store holds, leave out what is only reserved, and name no repository", async () => {
    const site = await startSite(open());
    const scrape = async () => (await fetch(`${site.url}/metrics`, { headers: BEARER })).text();
    const ended = await site.running("Ended");
    await site.spend(ended, 2, { daysAgo: 40 });
    await site.spend(ended, 0.5, { daysAgo: 3, settled: false });
    await site.spend(ended, null);
    await ended.finish("fixed");
    const running = await site.running("Running");
    await site.spend(running, 9, { settled: false });
    const orphan = await site.running("Its worker died");
    const long = { held_until: 1, created_at: Date.now() - 600_000 };
    await site.database.db.updateTable("runs").set(long).where("id", "=", orphan.id).execute();
    await site.queued("Waiting");
    await site.accepted("Unchecked");

    const text = await scrape();
    expect(text.split("\n")).toEqual(
      expect.arrayContaining([
        'fix_me_runs_total{outcome="fixed"} 1',
        'fix_me_runs_total{outcome="error"} 0',
        "fix_me_runs_under_way 1",
        'fix_me_queue_depth{lane="work"} 2',
        'fix_me_queue_depth{lane="intake"} 1',
        expect.stringMatching(/^fix_me_queue_oldest_wait_seconds\{lane="work"\} [6-9]\d\d\b/),
        "fix_me_spend_usd_total 2.5",
        'fix_me_model_calls_total{price="unknown"} 1',
        'fix_me_tokens_total{direction="input"} 3000',
        expect.stringMatching(/^process_resident_memory_bytes \d+/),
      ]),
    );
    expect(text).not.toContain("acme");

    const sums = vi.spyOn(site.store.records, "tally");
    await site.spend(running, 0.25);
    await expect.poll(scrape, { timeout: 60_000, interval: 200 }).toContain("fix_me_spend_usd_total 2.75\n");
    expect(sums.mock.calls.filter(([{ from }]) => from < Date.now() - 2 * DAY_MS)).toEqual([]);

    await site.store.close();
    await expect.poll(scrape, { timeout: 60_000, interval: 200 }).toContain("The database did not answer");
    expect(words(await site.html("/"))).toContain("This page could not be made");
  });
});

test("the metrics need one of their tokens, and are not there when none is set", async () => {
  const statuses = async (tokens: string[]) => {
    const { url } = await startSite(undefined, tokens);
    const tries = [{}, { authorization: "Bearer wrong" }, BEARER];
    return Promise.all(tries.map(async (headers) => (await fetch(`${url}/metrics`, { headers })).status));
  };
  expect(await statuses([])).toEqual([404, 404, 404]);
  expect(await statuses(["a-scraper's-own-token", TOKEN])).toEqual([401, 401, 200]);
});
