import { describe, expect, test } from "vitest";
import { pricing } from "../../../src/adapters/models/pricing.js";
import { replayModel } from "../../../src/adapters/replay/model.js";
import { searchAids } from "../../../src/app/search-aids.js";
import type { SoftTokens } from "../../../src/core/ports/soft-tokens.js";
import { servedAids } from "../../adapters/embeddings/embeddings-server.js";
import type { SeenRequest } from "../../support/provider.js";
import { type RunOptions, runFix } from "../../support/run.js";
import { fixesCart, reproducesCart } from "../../support/samples.js";
import { call, edit, roleOf, submitPatch, submitReport, textOf } from "../../support/script.js";

const RIGHT = "Give `reduce` an initial value of *zero*.";
const WRONG = ["Rename the accumulator.", "Ask @octocat | to sort the prices."];
const misses = [edit("src/cart.js", "sum + price", "price + sum"), submitPatch("Swap the operands.")];
const intends = (...intentions: string[]) => [call("submit_intentions", { intentions })];
const strategyOf = (request: SeenRequest) => /<strategy>\n(.*)\n<\/strategy>/.exec(textOf(request))?.[1];
const openings = ({ requestsOf }: Awaited<ReturnType<typeof runFix>>) =>
  requestsOf("patch").filter(({ messages }) => messages.length === 2);

/** A run whose fixer succeeds under one intention only. */
async function search(settings: object, options: RunOptions = {}) {
  return runFix({
    services: { aids: (await servedAids()).aids },
    env: { LLM_INPUT_PRICE: "2", LLM_OUTPUT_PRICE: "8" },
    ...options,
    config: { search: { method: "intention", ...settings }, ...options.config },
    script: {
      patch: (request) => (strategyOf(request) === RIGHT ? fixesCart : misses),
      intentions: intends(...WRONG, " ", RIGHT, ...WRONG),
      ...options.script,
    },
  });
}

test("the search finds the one intention that works, and a replay makes the same choices", async () => {
  const run = await search({});
  expect(run.outcome).toBe("fixed");
  expect(run.report).toMatch(/\| 1 \| unguided \| failed \| 0\.017 \| \$0\.0\d+ \|/);
  expect(run.report).toMatch(/\n- Attempts 1, 2[\d, ]*: The reproduction.* `[^`]+` \(failed\)\.\n/);
  expect(run.report).toContain(`| ${RIGHT} | fixed | 1.017 | $0.0`);
  expect(run.cost).toMatch(/strategist[\s\S]*The search after the first attempt/);
  expect(run.cost).toMatch(/\| embedder \|.*\$0\.001/);
  expect(run.requestsOf("intentions").map(({ tools }) => tools)).toEqual([["submit_intentions"]]);

  const guided = openings(run).filter(strategyOf);
  for (const [at, request] of guided.entries()) {
    const known = guided.slice(0, at + 1).map(strategyOf);
    expect([RIGHT, ...WRONG].filter((text) => textOf(request).includes(text)).sort()).toEqual(known.sort());
    expect(textOf(request)).toMatch(/<attempts>[\s\S]*an empty cart costs nothing[\s\S]*<\/attempts>/);
  }

  const aids = searchAids({ env: {}, dataDir: "unused", recording: run.events });
  const services = { aids, model: replayModel(run.events, pricing({})) };
  const replay = await search({}, { repository: run.repository, services });
  expect([replay.patch, replay.attempts, replay.requests]).toEqual([run.patch, run.attempts, []]);
});

test("resampling, with as many attempts and no history, does not find it", async () => {
  const run = await search({ method: "resample" }, { config: { agents: { fixer: { temperature: 0 } } } });
  expect([run.outcome, run.attempts, run.requestsOf("intentions")]).toEqual(["not_fixed", 5, []]);
  expect(new Set(openings(run).map(textOf)).size).toBe(1);
  expect(openings(run).map(({ body }) => body.temperature)).toEqual([0, 0.8, 0.8, 0.8, 0.8]);
});

test("an issue that the first attempt fixes pays nothing for the search", async () => {
  const { aids, requests } = await servedAids();
  const run = await search({ parallel: 4 }, { services: { aids }, script: { patch: fixesCart } });
  expect([run.outcome, run.attempts, requests]).toEqual(["fixed", 1, []]);
  expect(run.spend.calls).toBe(reproducesCart.length + fixesCart.length);
  expect(run.events.filter(({ path }) => path.startsWith("search/"))).toEqual([]);
});

test("with no reproduction there is one attempt", async () => {
  const breaks = [edit("src/cart.js", "sum + price", "sum - price"), submitPatch()];
  const run = await search({}, { script: { report: [submitReport({ status: "untestable" })], patch: breaks } });
  expect([run.outcome, run.attempts]).toEqual(["not_fixed", 1]);
});

test("a search that fails lists its intentions, and one that crashed resumes with the same and pays nothing twice", async () => {
  const settings = { rounds: 2, neighbours: 2, parallel: 2 };
  const script = { intentions: intends(...WRONG, "Cache it.", "Round it.") };
  const whole = await search(settings, { script });
  expect([whole.outcome, whole.attempts]).toEqual(["not_fixed", 6]);
  expect(whole.report).toContain("| Ask @\u2060octocat \\| to sort the prices. | failed |");

  const past = whole.events.slice(
    0,
    whole.events.findIndex(({ path }) => path === "attempt/4/fixer/2"),
  );
  const { aids, requests } = await servedAids(() => 500);
  const resumed = await search(settings, { script, past, repository: whole.repository, services: { aids } });
  const rows = (report: string) => report.match(/^\| \d \|.*\| failed \|/gm);
  expect(rows(resumed.report)).toHaveLength(6);
  expect(rows(resumed.report)).toEqual(rows(whole.report));
  const replies = (events: typeof past) => events.filter(({ kind }) => kind === "model").length;
  expect([resumed.requests.length, requests]).toEqual([replies(whole.events) - replies(past), []]);
});

test("attempts run side by side under one cap, and none is begun that it cannot cover", async () => {
  let arrived = 0;
  let release = () => {};
  const together = new Promise<void>((resolve) => (release = resolve));
  const run = await search(
    { method: "resample", parallel: 3, rounds: 20 },
    {
      env: { LLM_INPUT_PRICE: "0", LLM_OUTPUT_PRICE: "100" },
      config: {
        budget: { usd_per_issue: 1.75 },
        agents: { reporter: { max_output_tokens: 1000 }, fixer: { max_output_tokens: 1000 } },
      },
      async respond(request) {
        if (roleOf(request) !== "patch") return undefined;
        const turn = request.messages.filter(({ role }) => role === "assistant").length;
        if (turn === 0 && ++arrived === 4) release();
        if (turn === 0 && arrived > 1) await together;
        return { ...misses[Math.min(turn, 1)], usage: { input: 1, output: 1000 } };
      },
    },
  );
  // Each attempt is three calls at ten cents.
  expect([run.outcome, run.attempts]).toEqual(["over_budget", 5]);
  expect(run.spend.usd).toBeLessThan(1.75);
  expect(run.report).toContain("budget.usd_per_issue");
});

test("an outage of the embedding model is waited out, and the search keeps its intentions", async () => {
  const { aids } = await servedAids();
  const { aids: down } = await servedAids(() => 503);
  let calls = 0;
  const embed: typeof aids.embedder.embed = (...input) => (calls++ < 2 ? down : aids).embedder.embed(...input);
  const services = { aids: { ...aids, embedder: { ...aids.embedder, embed } } };
  const run = await search({ bootstrap: 1, rounds: 1 }, { services, env: { FIX_ME_RETRY_SECONDS: "0.001" } });
  expect(calls).toBeGreaterThan(2);
  expect(run.report).not.toContain("resampling");
  expect(run.requestsOf("intentions")).not.toEqual([]);
});

describe("the run goes on by resampling, and says why", () => {
  const zeros = (input: string[]) => ({ data: input.map(() => ({ embedding: [0, 0] })) });
  test.for<[string, () => Promise<RunOptions>, string]>([
    [
      "with no /embeddings",
      async () => ({ services: { aids: (await servedAids(() => 404)).aids } }),
      "could not be used.*fix-me doctor",
    ],
    ["with useless vectors", async () => ({ services: { aids: (await servedAids(zeros)).aids } }), "usable vector"],
    ["when the strategist talks nonsense", async () => ({ script: { intentions: intends("") } }), "no strategy"],
  ])("%s", async ([, options, why]) => {
    const run = await search({ bootstrap: 1, rounds: 1 }, await options());
    expect([run.outcome, run.attempts]).toEqual(["not_fixed", 2]);
    expect(run.report).toMatch(new RegExp(`went on by resampling.*${why}`));
    expect(run.report).not.toMatch(/EMBEDDING_|HF_ENDPOINT/);
  });
});

test("a soft-token decoder's sentence steers the fixer, and its calls are on the bill", async () => {
  const { aids } = await servedAids();
  const softTokens: SoftTokens = {
    encoder: aids.embedder,
    model: "xrag",
    primedWith: () => ({
      price: () => 0.25,
      worstPrice: () => 0.25,
      abilities: () => ({ contextTokens: null, seesImages: false }),
      complete: async () => ({
        kind: "reply",
        message: { role: "assistant", text: RIGHT, calls: [] },
        usage: null,
        cutOff: false,
      }),
    }),
  };
  const run = await search({ decoder: "soft-token", bootstrap: 1 }, { services: { aids: { ...aids, softTokens } } });
  expect([run.outcome, run.attempts, run.requestsOf("intentions")]).toEqual(["fixed", 2, []]);
  expect(run.cost).toMatch(/\| decoder \| `xrag` \|.*\$0\.25/);
});
