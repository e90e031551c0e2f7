import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";
import { openSqlite } from "../../../src/adapters/store/sqlite.js";
import { sqlStore } from "../../../src/adapters/store/store.js";
import { createMetrics } from "../../../src/app/metrics.js";
import { createSite } from "../../../src/app/web/site.js";
import type { HeldRun } from "../../../src/core/ports/held-run.js";
import type { LedgerEntry } from "../../../src/core/ports/ledger-book.js";
import { Secrets } from "../../../src/core/secrets.js";

export const TOKEN = "a-token-for-tests-0123456789abcdef";
export const BEARER = { authorization: `Bearer ${TOKEN}` };
export const GITHUB = "https://github.example";
export const KEY = "a-model-key-0123456789";
export const DAY_MS = 86_400_000;

export { event } from "../../support/events.js";

/** The pages and the metrics over a real store, which the test fills. */
export async function startSite(opening = openSqlite(":memory:"), metricsTokens = [TOKEN]) {
  const database = await opening;
  const store = sqlStore(database);
  const errors: unknown[] = [];
  const log = { info() {}, warn() {}, error: ({ err }: { err?: unknown }) => void errors.push(err) };
  const about = { github: new URL(GITHUB), kinds: ["fix", "follow-up", "check"], secrets: new Secrets([KEY]) };
  const site = createSite({ token: TOKEN, records: store.records, log, ...about });
  /** While it is set, this answers in place of the pages. */
  const trouble: { answer?: RequestListener } = {};
  const signedOut = createSite({ token: `new-${TOKEN}`, records: store.records, log, ...about });
  const metrics = createMetrics(metricsTokens, store.records, log);
  const server = createServer((request, response) =>
    request.url === "/metrics" ? metrics.serve(request, response) : (trouble.answer ?? site)(request, response),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(async () => {
    server.close().closeAllConnections();
    await store.close();
  });
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  let issues = 0;

  /** `more` goes into the trigger, which is a label on a new issue unless it says otherwise. */
  async function accepted(title: string, repository = "acme/cart", more: object = {}) {
    const issue = ++issues;
    const where = { delivery: randomUUID(), installation: issue, repository, issue, sender: "ann", at: Date.now() };
    await store.accept({ ...where, kind: "label", label: "fix-me", title, body: "", ...more });
    const { id } = await database.db
      .selectFrom("runs")
      .select("id")
      .where("delivery", "=", where.delivery)
      .executeTakeFirstOrThrow();
    return id;
  }

  async function claimed(lane: "intake" | "work", id: string) {
    const run = await store.claim(lane, id);
    if (!run) throw new Error(`${id} is not ready in ${lane}`);
    return run;
  }

  async function queued(title: string, repository?: string, { job = "fix", ...more }: Record<string, unknown> = {}) {
    const run = await claimed("intake", await accepted(title, repository, more));
    await run.leave({ kind: "work", job: String(job), trigger: run.trigger });
    return run.id;
  }

  /** One call of 1,000 tokens in and 100 out. */
  async function spend(run: HeldRun, usd: number | null, { daysAgo = 0, settled = true, model = "m" } = {}) {
    const figures = { inputTokens: 1000, outputTokens: 100, cachedTokens: 0, ms: 1, estimated: !settled };
    const entry: LedgerEntry = { path: "reporter/1", agent: "reporter", model, usd, ...figures };
    const { id } = await run.reserve(() => ({ entry, cap: null }));
    if (settled) await run.settle(id, entry);
    const at = Date.now() - daysAgo * DAY_MS;
    await database.db.updateTable("ledger").set({ at }).where("id", "=", id).execute();
  }

  return {
    store,
    database,
    errors,
    trouble,
    signedOut,
    url,
    accepted,
    claimed,
    queued,
    spend,
    running: async (...run: Parameters<typeof queued>) => claimed("work", await queued(...run)),
    html: async (path: string) => (await fetch(url + path, { headers: BEARER })).text(),
  };
}
