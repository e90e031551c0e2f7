import type { IncomingMessage, ServerResponse } from "node:http";
import { setImmediate as breathe } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { Records } from "../../core/ports/records.js";
import type { Log } from "../../jobs/run/services.js";
import { isUnfinished } from "./figures.js";
import { runsPage, tuningPage } from "./lists.js";
import { Outline } from "./outline.js";
import { runPage } from "./run-page.js";
import { spendPage } from "./spend-page.js";
import { type Page, SITE_POLICY, sitePage } from "./templates.js";
import { carriesToken } from "./token.js";

export type Site = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

const EVENTS_A_PAGE = 200;
const HEADERS = {
  "content-type": "text/html; charset=utf-8",
  "content-security-policy": SITE_POLICY,
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
  "referrer-policy": "no-referrer",
  "cache-control": "no-store",
};
const REFUSALS = {
  401: {
    title: "Sign in",
    text: "Reload, and give FIX_ME_WEB_TOKEN as the password, with any user name.",
    headers: { "www-authenticate": 'Basic realm="Fix-Me"' },
  },
  404: { title: "Not found", text: "No page or run has this address.", headers: {} },
  405: { title: "Read only", text: "These pages change nothing.", headers: { allow: "GET, HEAD" } },
  500: { title: "This page could not be made", text: "The service's log has the cause.", headers: {} },
};

function refuse(response: ServerResponse, status: keyof typeof REFUSALS): void {
  const { title, text, headers } = REFUSALS[status];
  const html = sitePage({ template: "notice", title, view: { title, text } });
  response.writeHead(status, { ...HEADERS, ...headers }).end(html);
}

/** The operator's read-only pages. Without a token there are none. */
export function createSite(token: string | null, records: Records, log: Log): Site {
  // Kept only while somebody watches, so that what is swept from the store is soon gone from here too.
  const outlines = new LRUCache<string, Outline>({ max: 16, ttl: 30_000, updateAgeOnGet: true });

  async function outlineOf(id: string): Promise<Outline> {
    const outline = outlines.get(id) ?? new Outline();
    outlines.set(id, outline);
    for (;;) {
      const events = await records.events(id, { after: outline.position, limit: EVENTS_A_PAGE });
      for (const event of events) outline.add(event);
      if (events.length < EVENTS_A_PAGE) return outline;
      // SQLite answers without yielding, and webhooks must not wait for a long journal.
      await breathe();
    }
  }

  async function pageOfRun(id: string, after: number): Promise<Page | null> {
    // In this order, a run that is seen as ended has all its events, and the outline has all that the page shows.
    const run = await records.run(id);
    if (!run) return null;
    const events = await records.events(id, { after, limit: EVENTS_A_PAGE });
    const outline = await outlineOf(id);
    const last = events.at(-1)?.position ?? after;
    const ready = events.length === EVENTS_A_PAGE && last < outline.position;
    const goesOn = ready || isUnfinished(run.status);
    return runPage(run, outline, { events, next: goesOn ? { href: `?after=${last}`, ready } : null });
  }

  async function pageAt(url: string): Promise<Page | null> {
    const runs = /^\/(?:\?after=([\w-]+))?$/.exec(url);
    if (runs) return runsPage(records, runs[1] ?? null);
    if (url === "/spend") return spendPage(records);
    if (url === "/tuning") return tuningPage(records);
    const [, id, after = 0] = /^\/runs\/([\w-]+)(?:\?after=(\d{1,9}))?$/.exec(url) ?? [];
    return id ? pageOfRun(id, Number(after)) : null;
  }

  return async ({ method, url = "", headers }, response) => {
    if (token === null) return void response.writeHead(404).end();
    if (!carriesToken(headers.authorization, token)) return refuse(response, 401);
    if (method !== "GET" && method !== "HEAD") return refuse(response, 405);
    try {
      const page = await pageAt(url);
      if (!page) return refuse(response, 404);
      const html = sitePage(page);
      response.writeHead(200, HEADERS).end(html);
    } catch (err) {
      log.error({ err }, "A page could not be made");
      refuse(response, 500);
    }
  };
}
