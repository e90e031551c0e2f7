import type { IncomingMessage, ServerResponse } from "node:http";
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import { DEPENDENCIES } from "../core/errors.js";
import type { CallTotals, Records } from "../core/ports/records.js";
import { ENDINGS } from "../core/run.js";
import type { Log } from "../jobs/run/services.js";
import { carriesToken } from "./web/token.js";

export interface Metrics {
  serve(request: IncomingMessage, response: ServerResponse): Promise<void>;
  acknowledged(status: number, ms: number): void;
}

/** However many scrape, the store is asked no more often than this. */
const FRESH_MS = 1000;
/** A call this old will never be settled, so the sum of such calls is final. */
const FINAL_AFTER_MS = 86_400_000;

/** Nothing stops its observers, so there is one for the process. */
let processRegistry: Registry | undefined;

function processMetrics(): Registry {
  if (processRegistry) return processRegistry;
  processRegistry = new Registry();
  collectDefaultMetrics({ register: processRegistry });
  return processRegistry;
}

/** The metrics show what is spent, so a scraper needs one of the tokens. With none, there are no metrics. */
export function createMetrics(tokens: string[], records: Records, log: Log): Metrics {
  const registry = Registry.merge([processMetrics()]);
  const read = storeMetrics(records, registry);
  const acknowledgements = new Histogram({
    name: "fix_me_webhook_ack_seconds",
    help: "Time from a webhook's arrival at this process to its answer.",
    labelNames: ["status"],
    buckets: [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10],
    registers: [registry],
  });
  let reading = Promise.resolve();
  let freshUntil = 0;

  function refresh(): Promise<void> {
    if (Date.now() < freshUntil) return reading;
    freshUntil = Number.POSITIVE_INFINITY;
    reading = read().finally(() => {
      freshUntil = Date.now() + FRESH_MS;
    });
    return reading;
  }

  return {
    acknowledged: (status, ms) => acknowledgements.observe({ status }, ms / 1000),
    async serve({ headers }, response) {
      if (tokens.length === 0) return void response.writeHead(404).end("Not found.\n");
      if (!tokens.some((token) => carriesToken(headers.authorization, token)))
        return void response.writeHead(401, { "www-authenticate": "Bearer" }).end("This needs a token.\n");
      try {
        await refresh();
        const text = await registry.metrics();
        response.writeHead(200, { "content-type": registry.contentType }).end(text);
      } catch (err) {
        log.error({ err }, "The metrics could not be read");
        response.writeHead(503).end("The database did not answer. The log has the cause.\n");
      }
    },
  };
}

/** Registers what all workers share, and returns the function that reads it afresh. */
function storeMetrics(records: Records, registry: Registry): () => Promise<void> {
  const counter = (name: string, help: string, ...labelNames: string[]): Counter =>
    new Counter({ name: `fix_me_${name}_total`, help, labelNames, registers: [registry] });
  const gauge = (name: string, help: string, ...labelNames: string[]): Gauge =>
    new Gauge({ name: `fix_me_${name}`, help, labelNames, registers: [registry] });
  const runs = counter("runs", "Runs that have ended.", "outcome");
  const spend = counter("spend_usd", "US dollars spent on calls whose price is known.");
  const calls = counter("model_calls", "Calls to a model.", "price");
  const tokens = counter("tokens", "Tokens sent to and received from models.", "direction");
  const underWay = gauge("runs_under_way", "Runs that a worker holds now.");
  const outages = gauge("runs_parked", "Runs that wait for an outage to end, by what it is of.", "cause");
  const depth = gauge("queue_depth", "Events (intake) and runs (work) that wait for a worker.", "lane");
  const wait = gauge("queue_oldest_wait_seconds", "Age of the oldest event or run that waits.", "lane");
  const readLedger = ledgerReader(records);

  return async () => {
    const { running, parked, waiting } = await records.queue();
    const outcomes = await records.outcomes(0);
    const tally = await readLedger();
    for (const each of [runs, spend, calls, tokens]) each.reset();
    for (const outcome of ENDINGS) runs.inc({ outcome }, outcomes[outcome] ?? 0);
    spend.inc(tally.usd);
    calls.inc({ price: "known" }, tally.calls - tally.unpricedCalls);
    calls.inc({ price: "unknown" }, tally.unpricedCalls);
    tokens.inc({ direction: "input" }, tally.inputTokens);
    tokens.inc({ direction: "output" }, tally.outputTokens);
    underWay.set(running);
    for (const cause of DEPENDENCIES) outages.set({ cause }, parked[cause] ?? 0);
    for (const [lane, { count, since }] of Object.entries(waiting)) {
      depth.set({ lane }, count);
      wait.set({ lane }, since === null ? 0 : Math.max(0, Date.now() - since) / 1000);
    }
  };
}

/** Adds up the whole ledger once, and after that only its last day. A reservation is left out, since it may shrink. */
function ledgerReader(records: Records): () => Promise<CallTotals> {
  let final: CallTotals = { usd: 0, calls: 0, unpricedCalls: 0, inputTokens: 0, outputTokens: 0 };
  let finalUntil = 0;
  return async () => {
    const edge = Math.max(finalUntil, Date.now() - FINAL_AFTER_MS);
    final = added(final, await records.tally({ from: finalUntil, to: edge, settledOnly: false }));
    finalUntil = edge;
    const all = added(final, await records.tally({ from: edge, to: Number.MAX_SAFE_INTEGER, settledOnly: true }));
    // Sums in another order differ in their last digit, and Prometheus takes any fall for a restart.
    return { ...all, usd: Number(all.usd.toFixed(7)) };
  };
}

function added(a: CallTotals, b: CallTotals): CallTotals {
  return {
    usd: a.usd + b.usd,
    calls: a.calls + b.calls,
    unpricedCalls: a.unpricedCalls + b.unpricedCalls,
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
  };
}
