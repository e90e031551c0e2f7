import { join } from "node:path";
import { afterAll, describe, expect, test, vi } from "vitest";
import { folderName } from "../../../src/adapters/git/mirror.js";
import { openPostgres } from "../../../src/adapters/store/postgres.js";
import { openSqlite } from "../../../src/adapters/store/sqlite.js";
import { variable } from "../../../src/core/variables.js";
import { endData, startData } from "../../support/events.js";
import { needs } from "../../support/needs.js";
import { POSTGRES_PROBE, startPostgres } from "../../support/postgres.js";
import { scratchFolder } from "../../support/sandboxes.js";
import { BEARER, DAY_MS, event, startSite, TOKEN } from "./rig.js";

const words = (html: string) =>
  html
    .slice(html.indexOf("<main>"), html.indexOf("</main>"))
    .replace(/<[^>]+>/g, " ")
    .replace(/\s+/g, " ");

const linkIn = (html: string, rel: string) =>
  new RegExp(`href="([^"]+)" rel="${rel}"`).exec(html)?.[1].replaceAll("&#x3D;", "=").replaceAll("&amp;", "&") ??
  "/none";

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
  for (const [path, advice] of [
    ["/?from=2025-02-30", "must be a date"],
    ["/?outcome=splendid", "must be one of running, "],
    ["/?q=a%00b", "must be one line"],
    ["/?issue=99999999999", "must be an issue"],
    ["/spend?month=2025-13", "must be a month"],
  ]) {
    const response = await fetch(url + path, { headers: BEARER });
    expect([response.status, await response.text()]).toEqual([400, expect.stringContaining(advice)]);
  }

  expect(variable({ FIX_ME_WEB_TOKEN: "" }, "FIX_ME_WEB_TOKEN")).toBeUndefined();
  for (const token of ["hunter2", `${TOKEN} x`])
    expect(() => variable({ FIX_ME_WEB_TOKEN: token }, "FIX_ME_WEB_TOKEN")).toThrow(/32 or more.*openssl rand/);
});

describe.each(["SQLite", "PostgreSQL"])("on %s", (kind) => {
  if (kind === "PostgreSQL") needs("PostgreSQL", POSTGRES_PROBE);
  let server: ReturnType<typeof startPostgres> | undefined;
  afterAll(async () => (await server)?.stop());

  async function open() {
    if (kind === "SQLite") return openSqlite(join(scratchFolder(), "fix-me.db"));
    server ??= startPostgres({ durable: false });
    return openPostgres(await (await server).createDatabase());
  }

  test("an operator pages through every run once, and sees no event that was not a run", async () => {
    const site = await startSite(open());
    expect(words(await site.html("/"))).toContain("No runs yet");
    await (await site.claimed("intake", await site.accepted("Ignored"))).leave({ kind: "done", outcome: "ignored" });
    await (await site.claimed("intake", await site.accepted("Help"))).leave({ kind: "done", outcome: "answered" });
    await site.accepted("Unchecked");
    await site.store.tuning.beginTrial("acme/cart");
    const ids: string[] = [];
    for (let number = 0; number < 53; number++) ids.push(await site.queued(`Issue ${number}`, `acme/r${number}`));
    await site.database.db.updateTable("runs").set({ created_at: 5 }).where("id", "in", ids.slice(0, 9)).execute();

    const first = await site.html("/");
    const second = await site.html(linkIn(first, "next"));
    const listed = [...(first + second).matchAll(/href="\/runs\/([^"]+)"/g)].map(([, id]) => id);
    expect(listed.toSorted()).toEqual(ids.toSorted());
    expect(words(first)).toContain("Running 0 Waiting 53 Parked 0");
    expect(words(await site.html(linkIn(second, "prev")))).toBe(words(first));
    expect(second).not.toContain('rel="next"');
  });

  test("each filter selects its runs, and a title is searched for its words as they stand", async () => {
    const site = await startSite(open());
    const fixed = await site.running("Été: 100% of carts crash");
    await fixed.append(event("end", "end", endData({ outcome: "fixed", pullRequest: { number: 9, url: "" } })));
    await fixed.finish("fixed");
    await site.store.recordPullRequest({
      repository: "acme/cart",
      number: 9,
      issue: 1,
      state: "merged",
      at: Date.now(),
    });
    const old = await site.running("1000 carts_x", "acme/shop", { job: "check" });
    await old.finish("answered");
    const then = { created_at: Date.UTC(2020, 1, 29, 23, 59) };
    await site.database.db.updateTable("runs").set(then).where("id", "=", old.id).execute();
    const waiting = await site.queued("Other", "acme/shop");
    const running = await site.running("Another", "acme/web");
    await site.spend(running, 1, { model: "lab/large" });
    expect(await site.html("/spend?month=all")).toMatch(/href="\/\?model(=|&#x3D;)lab%2Flarge"/);

    const selected = {
      "q=CRASH+éTÉ": [fixed.id],
      "q=100%25": [fixed.id],
      "q=carts_": [old.id],
      "q='+or+1=1": [],
      "repository=acme/shop": [waiting, old.id],
      "repository=acme/shop&issue=3": [waiting],
      "kind=check&q=&outcome=": [old.id],
      "model=lab%2Flarge": [running.id],
      "model=lab": [],
      "outcome=fixed": [fixed.id],
      "outcome=merged": [fixed.id],
      "outcome=merged&to=2020-01-01": [],
      "outcome=was-reproduced": [fixed.id],
      "outcome=waiting": [waiting],
      "outcome=running": [running.id],
      "from=2020-02-29&to=2020-02-29": [old.id],
      "from=2020-03-01&to=2020-12-31": [],
    };
    for (const [query, ids] of Object.entries(selected)) {
      const listed = [...(await site.html(`/?${query}`)).matchAll(/href="\/runs\/([^"]+)"/g)].map(([, id]) => id);
      expect(listed, query).toEqual(ids);
    }
    expect(site.errors).toEqual([]);
  });

  test("a run in a folder is shown, and found, under the folder's name", async () => {
    const site = await startSite(open());
    const repository = `local/${folderName("my-cart", ["/home/ann/my-cart/.git"])}`;
    const run = await site.store.begin({ kind: "command-line", repository, issue: null });
    await site.spend(run, 1);
    for (const path of [
      "/?repository=local/my-cart",
      `/?repository=${repository}`,
      `/runs/${run.id}`,
      "/spend?month=all",
    ])
      expect(await site.html(path), path).toContain(">local/my-cart<");
  });

  test("the sums follow every change to the ledger, by the UTC calendar, and an unknown price is never zero", async () => {
    const site = await startSite(open());
    const { db } = site.database;
    expect(words(await site.html("/spend"))).toMatch(/none merged.*nothing was spent/);
    const run = await site.running("Priced");
    await site.spend(await site.store.tuning.beginTrial("acme/cart"), 0.5);
    for (const usd of [1, 2, 4, 8]) await site.spend(run, usd);
    await site.spend(run, 16, { settled: false });
    const march = Date.UTC(2024, 2);
    await db
      .updateTable("ledger")
      .set({ at: march - 1 })
      .where("usd", "=", 1)
      .execute();
    await db.updateTable("ledger").set({ at: march }).where("usd", "in", [0.5, 2, 4, 16]).execute();
    await db.deleteFrom("ledger").where("usd", "=", 4).execute();
    const page = async (month: string) => words(await site.html(`/spend?month=${month}`));
    expect(await page("2024-02")).toMatch(/on runs \$1\.00 .* 29 Feb: \$1\.00/);
    expect(await page("2024-03")).toContain("on runs $2.00 Reserved for calls under way $16.00 Spent on tuning $0.50");
    expect(await page("all")).toContain("on runs $11.00 Reserved for calls under way $16.00");
    expect(await site.store.accounts("acme/cart", 1)).toMatchObject({ totalUsd: 11, issueUsd: 11, reservedUsd: 16 });

    // A call that its run left unsettled stands at its reservation.
    await run.finish("error");
    expect(await page("2024-03")).toContain("on runs $18.00 Reserved for calls under way $0.00");
    const unpriced = await site.running("Unpriced");
    await site.spend(unpriced, null);
    expect(await page("all")).toContain("on runs over $27.00");
    expect(words(await site.html("/"))).toMatch(/Unpriced Fix acme\/cart#2 [^$]* Running unknown .* Error \$27\.00/);
    expect(words(await site.html(`/runs/${unpriced.id}`))).toMatch(/Total 1 1,000 100 unknown/);
    expect(site.errors).toEqual([]);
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
    expect(words(await site.html(`/runs/${swept.id}`))).toMatch(/It is not clear.*Cost \$0\.25.*have been swept/);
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
