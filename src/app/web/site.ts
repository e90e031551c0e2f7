import type { IncomingMessage, ServerResponse } from "node:http";
import { setImmediate as breathe } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { Records } from "../../core/ports/records.js";
import type { Secrets } from "../../core/secrets.js";
import type { Log } from "../../jobs/run/services.js";
import { BadAddress } from "./address.js";
import { isUnfinished } from "./figures.js";
import { RunOutline } from "./outline.js";
import { runPage } from "./run-page.js";
import { runsPage } from "./runs-page.js";
import { spendPage } from "./spend-page.js";
import { type Page, SITE_POLICY, sitePage } from "./templates.js";
import { carriesToken } from "./token.js";
import { tuningPage } from "./tuning-page.js";

export type PageHandler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

export interface SiteOptions {
  /** Without one there are no pages. */
  token: string | null;
  records: Records;
  /** The address of GitHub's own pages. */
  github: URL;
  /** The names of the kinds of job that have runs. */
  kinds: string[];
  secrets: Pick<Secrets, "hideIn">;
  log: Log;
}

const EVENTS_A_PAGE = 200;
const OTHER_RUNS = 5;
const HEADERS = {
  "content-type": "text/html; charset=utf-8",
  "content-security-policy": SITE_POLICY,
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
  "referrer-policy": "no-referrer",
  "cache-control": "no-store",
};
const REFUSALS = {
  400: { title: "This address has a mistake", text: "" },
  401: { title: "Sign in", text: "Reload, and give FIX_ME_WEB_TOKEN as the password, with any user name." },
  404: { title: "Not found", text: "No page or run has this address." },
  405: { title: "Read only", text: "These pages change nothing." },
  500: { title: "This page could not be made", text: "The service's log has the cause." },
};
const ASK_FOR_PASSWORD = { "www-authenticate": 'Basic realm="Fix-Me"' };

function refuse(
  response: ServerResponse,
  status: keyof typeof REFUSALS,
  { headers = {}, text = REFUSALS[status].text } = {},
): void {
  const { title } = REFUSALS[status];
  const html = sitePage({ template: "notice", title, view: { title, text } });
  response.writeHead(status, { ...HEADERS, ...headers }).end(html);
}

/** The operator's read-only pages. */
export function createSite({ token, records, github, kinds, secrets, log }: SiteOptions): PageHandler {
  // Kept only while somebody watches, so that what is swept from the store is soon gone from here too.
  const outlines = new LRUCache<string, RunOutline>({ max: 16, ttl: 30_000, updateAgeOnGet: true });

  async function outlineOf(id: string): Promise<RunOutline> {
    const outline = outlines.get(id) ?? new RunOutline();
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
    const { repository, trigger } = run;
    const onIssue = trigger.issue
      ? await records.runs({ repository, issue: trigger.issue, limit: OTHER_RUNS + 1 })
      : [];
    const others = onIssue.filter((other) => other.id !== id).slice(0, OTHER_RUNS);
    const next = goesOn ? { href: `?after=${last}`, ready } : null;
    return runPage(secrets.hideIn(run), outline, { events, next }, { github, others });
  }

  async function pageAt(url: string): Promise<Page | null> {
    const [path = "", ...rest] = url.split("?");
    const query = new URLSearchParams(rest.join("?"));
    if (path === "/") return runsPage({ records, kinds, secrets }, query);
    if (path === "/spend") return spendPage(records, query);
    if (path === "/tuning") return tuningPage(records);
    const id = /^\/runs\/([\w-]+)$/.exec(path)?.[1];
    const after = query.get("after") ?? "0";
    return id && /^\d{1,9}$/.test(after) ? pageOfRun(id, Number(after)) : null;
  }

  return async ({ method, url = "", headers }, response) => {
    if (token === null) return void response.writeHead(404).end();
    // A live page says itself that the sign-in has expired. The browser would ask for a password at each of its polls.
    if (!carriesToken(headers.authorization, token))
      return refuse(response, 401, { headers: headers["x-fix-me-live"] ? {} : ASK_FOR_PASSWORD });
    if (method !== "GET" && method !== "HEAD") return refuse(response, 405, { headers: { allow: "GET, HEAD" } });
    try {
      const page = await pageAt(url);
      if (!page) return refuse(response, 404);
      const html = sitePage(page);
      response.writeHead(200, HEADERS).end(html);
    } catch (err) {
      if (err instanceof BadAddress) return refuse(response, 400, { text: err.message });
      log.error({ err }, "A page could not be made");
      refuse(response, 500);
    }
  };
}
