import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sum } from "simple-statistics";
import { openPostgres } from "../../src/adapters/store/postgres.js";
import { openSqlite } from "../../src/adapters/store/sqlite.js";
import { type Random, seeded } from "../../src/search/random.js";
import type { Interceptor } from "../../test/support/github/index.js";
import { type FakeReply, type SeenRequest, startProvider } from "../../test/support/provider.js";
import { CART_SCRIPT } from "../../test/support/samples.js";
import { roleOf, scripted } from "../../test/support/script.js";
import { processesOn } from "./processes.js";
import { hasEnded, openWorld, type StoreKind, USD_PER_MILLION, type World } from "./world.js";

export interface Outages {
  issues: number;
  /** How many requests each outage failed. */
  failed_requests: Record<string, number>;
  /** Issues that did not end with a verified pull request, its check, its reviewer, its bill and a last word. */
  lost: number;
  /** Pull requests, commits and comments beyond one of each. */
  duplicated: number;
  whole_calls: number;
  broken_calls: number;
  provider_usd: number;
  ledger_usd: number;
  /** What the ledger books for the calls that broke, each at its reservation. */
  estimated_usd: number;
  /** Whole calls agree exactly, and each broken one is booked at no less than it was billed, in sum. */
  accounts_agree: boolean;
  seconds: number;
}

const ISSUES = 20;
/** The last outage begins while this many issues have yet to end, so that there is something for it to fail. */
const LAST_ISSUES = 5;
const [SHORTEST_MS, LONGEST_MS] = [4000, 10_000];
const OUTPUT_TOKENS = 50;

const refusal = (status: number, error: object, headers = {}): FakeReply => ({ status, body: { error }, headers });
const PROVIDER_FAULTS: Record<string, FakeReply> = {
  "provider 503": refusal(503, { message: "The server is overloaded." }),
  "provider 429": refusal(429, { message: "Rate limit reached." }, { "retry-after": "2" }),
  "provider quota": refusal(429, { code: "insufficient_quota", message: "You exceeded your current quota." }),
  "provider streams": { text: "Let me look at", breakOff: "reset" },
};
const GITHUB_FAULTS: Record<string, RegExp> = {
  fetch: /^POST .*git-upload-pack$/,
  "new comment": /^POST .*\/comments$/,
  "edited comment": /^PATCH .*\/comments\/\d+$/,
  push: /^POST .*git-receive-pack$/,
  check: /^POST .*\/check-runs$/,
  "pull request": /^POST .*\/pulls$/,
  reviewer: /^POST .*\/requested_reviewers$/,
};

/** It begins with the first request that it can fail after it is due, so that none passes unnoticed. */
class Fault {
  isDue = false;
  failed = 0;
  #endsAt: number | undefined;

  constructor(
    readonly name: string,
    private readonly ms: number,
  ) {}

  strikes(): boolean {
    if (!this.isDue) return false;
    this.#endsAt ??= performance.now() + this.ms;
    if (performance.now() > this.#endsAt) return false;
    this.failed++;
    return true;
  }
}

/** What the provider has charged. It bills a broken stream like a whole one, and a refusal not at all. */
interface Accounts {
  whole: number[];
  broken: number[];
}

/** Twenty queued issues meet each kind of outage, in a random order and at random moments, with default delays. */
export async function outages(store: StoreKind): Promise<Outages> {
  const random = seeded(`outages on ${store}`);
  const faults = Object.keys({ ...PROVIDER_FAULTS, ...GITHUB_FAULTS })
    .map((name) => ({ name, place: random.uniform() }))
    .sort((a, b) => a.place - b.place)
    .map(({ name }) => new Fault(name, SHORTEST_MS + random.uniform() * (LONGEST_MS - SHORTEST_MS)));
  const accounts: Accounts = { whole: [], broken: [] };
  const [world, provider] = [await openWorld(store), await startProvider(faultyModel(faults, accounts))];
  Object.assign(world.env, provider.env);
  world.github.intercept = faultyGitHub(faults, seeded(`writes on ${store}`));
  const processes = processesOn(store, world);
  const began = performance.now();
  try {
    for (const each of processes) each.start();
    await world.github.until(() => world.github.webhooks.url);
    while (world.cases.length < ISSUES) await world.label(false);
    // What has not ended by then is counted as lost.
    await setOff(faults, world, random).catch(() => {});
    await world.github.until(() => world.cases.every(hasEnded), 600).catch(() => {});
    const seconds = Math.round((performance.now() - began) / 1000);
    await Promise.all(processes.map((each) => each.end("SIGTERM")));
    const failed_requests = Object.fromEntries(faults.map(({ name, failed }) => [name, failed]));
    return { issues: ISSUES, failed_requests, ...tally(world), ...(await audit(world, accounts)), seconds };
  } finally {
    await Promise.all(processes.map((each) => each.end("SIGTERM")));
    await Promise.all([world.close(), provider.close()]);
  }
}

/** Spreads the outages over the queue, however fast the machine works through it. They may overlap. */
async function setOff(faults: Fault[], { github, cases }: World, random: Random): Promise<void> {
  for (const [index, fault] of faults.entries()) {
    const ended = Math.floor((index * (ISSUES - LAST_ISSUES)) / faults.length);
    await github.until(() => cases.filter(hasEnded).length >= ended, 600);
    await sleep(random.uniform() * 2000);
    fault.isDue = true;
  }
}

function faultyModel(faults: Fault[], accounts: Accounts): (request: SeenRequest) => Promise<FakeReply> {
  const script = scripted(CART_SCRIPT);
  return async (request) => {
    const fault = PROVIDER_FAULTS[faults.find((each) => each.name in PROVIDER_FAULTS && each.strikes())?.name ?? ""];
    if (fault && "status" in fault) return fault;
    const usage = {
      input: Math.ceil(JSON.stringify([request.messages, request.body.tools]).length / 4),
      output: roleOf(request) ? OUTPUT_TOKENS : 1,
    };
    accounts[fault ? "broken" : "whole"].push(((usage.input + usage.output) * USD_PER_MILLION) / 1e6);
    return { ...(fault ?? (roleOf(request) ? await script(request) : { text: "OK" })), usage } as FakeReply;
  };
}

/** One failed request in five has in fact been carried out, as happens behind a failing gateway. */
function faultyGitHub(faults: Fault[], random: Random): Interceptor {
  return async (request, serve) => {
    if (!faults.some((fault) => GITHUB_FAULTS[fault.name]?.test(request) && fault.strikes())) return undefined;
    if (random.uniform() < 0.2) await serve();
    return { status: 502 };
  };
}

function tally({ cases, repository }: World): Pick<Outages, "lost" | "duplicated"> {
  const extra = (amount: number): number => Math.max(0, amount - 1);
  const endings = cases.map(({ issue }) => {
    const pulls = repository.pullRequests.filter(({ head }) => head === `fix-me/issue-${issue.number}`);
    const [pull] = pulls;
    if (!pull) return { isWhole: false, duplicates: extra(issue.comments.length) };
    const isWhole =
      pull.body?.includes("Verified") &&
      pull.reviewers.length > 0 &&
      repository.ci.checkRuns.some(({ commit }) => commit === pull.headCommit) &&
      pull.comments.some(({ body }) => body.includes("### Cost")) &&
      issue.comments.some(({ body }) => body.includes(`opened #${pull.number}`));
    const commits = Number(repository.git("rev-list", "--count", `main..${pull.head}`));
    return {
      isWhole,
      duplicates: sum([pulls.length, commits, issue.comments.length, pull.comments.length].map(extra)),
    };
  });
  return {
    lost: endings.filter(({ isWhole }) => !isWhole).length,
    duplicated: sum(endings.map(({ duplicates }) => duplicates)),
  };
}

async function audit(
  { env }: World,
  { whole, broken }: Accounts,
): Promise<Omit<Outages, "issues" | "failed_requests" | "lost" | "duplicated" | "seconds">> {
  const { DATABASE_URL, FIX_ME_DATA = "" } = env;
  const { db, close } = await (DATABASE_URL ? openPostgres(DATABASE_URL) : openSqlite(join(FIX_ME_DATA, "fix-me.db")));
  const calls = await db.selectFrom("ledger").select(["usd", "estimated"]).execute().finally(close);
  const booked = (estimated: number): number[] =>
    calls.filter((call) => call.estimated === estimated).map(({ usd }) => usd ?? 0);
  const [settled, estimates] = [booked(0), booked(1)];
  const usd = (amounts: number[]): number => Number(sum(amounts).toFixed(6));
  return {
    whole_calls: whole.length,
    broken_calls: broken.length,
    provider_usd: usd([...whole, ...broken]),
    ledger_usd: usd([...settled, ...estimates]),
    estimated_usd: usd(estimates),
    accounts_agree: usd(settled) === usd(whole) && estimates.length === broken.length && usd(estimates) >= usd(broken),
  };
}
