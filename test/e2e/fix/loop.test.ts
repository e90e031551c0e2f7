import { describe, expect, test } from "vitest";
import type { FakeReply } from "../../support/provider.js";
import { type RunOptions, runFix } from "../../support/run.js";
import { CART, fixesCart, mendCart, reproducesCart } from "../../support/samples.js";
import { scratchFolder } from "../../support/sandboxes.js";
import { bash, call, submitPatch, submitReport, textOf } from "../../support/script.js";

const asks = submitReport({ status: "needs_info", summary: "Which version?" });
const tooLong: FakeReply = { status: 400, body: { error: { code: "context_length_exceeded", message: "Too long." } } };
/** With no tests to take a baseline of, since these runs never get to a fix. */
const report = (replies: FakeReply[], more: RunOptions = {}) =>
  runFix({ files: { "a.txt": "a\n" }, script: { report: replies }, ...more });

describe("the loop", () => {
  test("warns a model that alternates two failing commands, and then stops it", async () => {
    const run = await report(
      Array.from({ length: 40 }, (_, turn) => bash(turn % 2 ? "cat missing" : "echo took $RANDOM ms; false")),
    );
    expect(run.outcome).toBe("not_reproduced");
    expect(run.report).toContain("stuck in a loop");
    expect(run.requests).toHaveLength(8);
    expect(textOf(run.requests[7]).match(/Warning: you are repeating/g)).toHaveLength(1);
  });

  test("runs a submission's command first, and submits only if that passes", async () => {
    const mend = "sed -i 's/sum + price)/sum + price, 0)/' src/cart.js";
    const patch = [submitPatch("Too soon.", { run: "echo not yet; false" }), submitPatch("Sum from 0.", { run: mend })];
    const run = await runFix({ script: { patch } });
    expect(run).toMatchObject({ outcome: "fixed", report: expect.stringContaining("Sum from 0.") });
    expect(run.requestsOf("patch").map(textOf)).toEqual([
      expect.any(String),
      expect.stringMatching(/not yet\n\[exit status 1\]\n\n`run` failed, so nothing was submitted/),
    ]);
  });

  test("pays for no search after a fixer that loops and leaves nothing", async () => {
    const run = await runFix({ config: { search: { method: "resample" } }, script: { patch: [bash("false")] } });
    expect(run).toMatchObject({ outcome: "not_fixed", attempts: 1 });
    expect(run.report).toContain("stuck in a loop");
  });

  test("tells a model what was wrong with a reply, runs nothing from it, and goes on", async () => {
    const cutOff = { ...bash("touch ran"), cutOff: true };
    const run = await report([
      call("bash", '{"command": '),
      call("browse", {}),
      bash("true"),
      { text: "Done!" },
      cutOff,
      bash("ls"),
      call("submit_report", { status: "done" }),
      asks,
    ]);
    expect(run.outcome).toBe("needs_info");
    expect(textOf(run.requests[7])).toMatch(
      /not valid JSON[\s\S]*no tool named `browse`[\s\S]*called no tool[\s\S]*was cut off[\s\S]*\na\.txt\n\[exit status 0\][\s\S]*arguments are wrong/,
    );
  });

  test("gives up after three unusable replies, and bills them", async () => {
    const run = await report([{ text: "Hello." }]);
    expect(run.report).toContain("three replies that could not be used");
    expect(run.spend.calls).toBe(3);
  });

  test("only ever adds to the end of a prompt", async () => {
    const { requests } = await report([bash("ls"), { text: "Hm." }, bash("pwd"), asks]);
    expect(requests).toHaveLength(4);
    for (const [index, { body }] of requests.slice(1).entries()) {
      const before = requests[index].body.messages as unknown[];
      expect((body.messages as unknown[]).slice(0, before.length)).toEqual(before);
    }
  });

  test("shortens the history and keeps the task when the provider finds it too long", async () => {
    let refused = false;
    const respond: RunOptions["respond"] = ({ messages }) => {
      if (refused || messages.length < 8) return undefined;
      refused = true;
      return tooLong;
    };
    const run = await report([bash("seq 3000"), bash("seq 3001"), bash("seq 3002"), asks], { respond });
    const [refusedRequest, retry] = run.requests.slice(3).map(textOf);
    expect(retry.length).toBeLessThan(refusedRequest.length * 0.6);
    expect(retry).toContain("An empty cart crashes");
    expect(run.outcome).toBe("needs_info");
  });

  test("stops after a few tries, and says why, when shortening cannot help", async () => {
    const run = await report([tooLong]);
    expect(run.outcome).toBe("error");
    expect(run.report).toContain("too long for the context window");
    expect(new Set(run.requests.map(({ body }) => JSON.stringify(body))).size).toBe(4);
    expect(run.requests).toHaveLength(4);
  });

  test("never runs a half-received action, and counts the abandoned call at its reservation", async () => {
    const replies = [{ ...bash("touch ran"), breakOff: "silence" as const }, bash("ls"), asks];
    const run = await report([], { env: { LLM_IDLE_TIMEOUT: "2" }, respond: () => replies.shift() });
    expect(textOf(run.requests[2])).toMatch(/\na\.txt\n\[exit status 0\]$/);
    expect(run.cost).toContain("An estimate stands for 1 call");
  });

  test("names a refused setting, and does not send the request again", async () => {
    const refusal = {
      status: 400,
      body: { error: { param: "temperature", message: "Unsupported value: 'temperature'." } },
    };
    const run = await report([refusal], { config: { agents: { reporter: { temperature: 0.3 } } } });
    expect(run.report).toContain("temperature");
    expect(run.requests).toHaveLength(1);
  });

  test("keeps an edit inside the repository", async () => {
    const run = await report([call("edit", { path: "../escaped", search: "", replace: "x" }), bash("ls .."), asks]);
    expect(textOf(run.requests[2])).toContain("Not edited");
    expect(run.requests[2].messages.at(-1)?.text).not.toContain("escaped");
  });
});

describe("the budget", () => {
  const prices = { LLM_INPUT_PRICE: "3", LLM_OUTPUT_PRICE: "15" };
  const dear = (reply: FakeReply) => ({ ...reply, usage: { input: 99_500, output: 100 } });
  const endless = Array.from({ length: 60 }, (_, turn) => bash(`echo ${turn}`));

  test("covers the reporter and the fixer together, and is never passed", async () => {
    const script = { report: reproducesCart.map(dear), patch: endless.map(dear) };
    const run = await runFix({ config: { budget: { usd_per_issue: 1 } }, env: prices, script });
    expect(run.outcome).toBe("over_budget");
    expect(run.spend).toMatchObject({ calls: 3, usd: 0.9 });
    expect(run.report).toMatch(/`budget.usd_per_issue` is \$1\.00[\s\S]*What it found/);
    expect(run.cost).toContain("| This run | $0.90 | $1.00 |");
  });

  test("remembers after a restart that the provider counts more than it is sent", async () => {
    const script = { report: reproducesCart.map(dear), patch: endless.map(dear) };
    const first = await runFix({ config: { agents: { fixer: { steps: 1 } } }, env: prices, script });
    const past = first.events.filter(({ path }) => !/^(attempt|end)/.test(path));
    const resumed = await runFix({
      repository: first.repository,
      past,
      config: { budget: { usd_per_issue: 0.2 } },
      env: prices,
      script,
    });
    expect([resumed.outcome, resumed.requests]).toEqual(["over_budget", []]);
  });

  test("shrinks the output allowance to what is left", async () => {
    const env = { LLM_INPUT_PRICE: "0", LLM_OUTPUT_PRICE: "100" };
    const replies = endless.map((reply) => ({ ...reply, usage: { input: 10, output: 400 } }));
    const run = await report(replies, { config: { budget: { usd_per_issue: 0.15005 } }, env });
    expect(run.requests.map(({ body }) => body.max_tokens ?? body.max_completion_tokens)).toEqual([1500, 1100, 700]);
    expect(run.outcome).toBe("over_budget");
  });

  test("binds by tokens when the price is unknown, and says so", async () => {
    const run = await report(endless, { config: { budget: { tokens: 20_000 } }, env: { LLM_MODEL: "home-made" } });
    expect(run.report).toContain("`budget.tokens` is 20,000 tokens");
    expect(run.spend.usd).toBeNull();
    expect(run.spend.inputTokens + run.spend.outputTokens).toBeLessThanOrEqual(20_000);
    expect(run.cost).toMatch(/Cost: unknown[\s\S]*price of `home-made` is unknown/);
  });

  test("counts the day's earlier runs", async () => {
    const options = { config: { budget: { usd_per_day: 0.31 } }, env: { ...prices, FIX_ME_DATA: scratchFolder() } };
    const first = await report([dear(asks)], options);
    const second = await report([dear(asks)], { ...options, repository: first.repository });
    expect(second.report).toContain("`budget.usd_per_day` is $0.31");
    expect(second.requests).toHaveLength(0);
  });

  test("ends a run at its minutes, in the middle of a command", async () => {
    const run = await report([bash("sleep 600", 600)], { config: { budget: { minutes: 0.05 } } });
    expect(run.outcome).toBe("over_budget");
    expect(run.report).toContain("`budget.minutes`");
  });

  test("ends a conversation at its steps", async () => {
    const run = await report(endless, { config: { agents: { reporter: { steps: 3 } } } });
    expect(run.report).toContain("`agents.reporter.steps` is 3 steps");
    expect(run.requests).toHaveLength(3);
  });

  test("still judges what a fixer had in hand when it was stopped", async () => {
    const run = await runFix({
      config: { agents: { fixer: { steps: 2 } } },
      script: { patch: [mendCart, ...endless] },
    });
    expect(run.outcome).toBe("fixed");
    expect(run.report).toContain("stopped before it could describe");
  });
});

test("a resumed run pays for no finished call again, and rebuilds the workspace of an open conversation", async () => {
  const first = await runFix({ files: CART, script: { patch: fixesCart } });
  const past = first.events.slice(
    0,
    first.events.findIndex(({ path }) => path === "attempt/1/fixer/2"),
  );
  const resumed = await runFix({
    repository: first.repository,
    past,
    script: { patch: [bash("false"), submitPatch()] },
  });
  expect(resumed.requests).toHaveLength(1);
  expect(resumed.outcome).toBe("fixed");
  expect(resumed.diff).toEqual(first.diff);
});

test("a set-up that was guessed wrong is repaired by a model that never sees the issue", async () => {
  const manifest = {
    type: "module",
    scripts: { test: "node --test" },
    devDependencies: { missing: "file:./nowhere.tgz" },
  };
  const run = await runFix({
    files: { ...CART, "package.json": JSON.stringify(manifest) },
    script: { setup: [bash("cat package.json"), call("submit_setup", { setup: ["echo nothing is needed"] })] },
  });
  expect(run.outcome).toBe("fixed");
  expect(run.requestsOf("setup").map(textOf).join()).not.toContain("empty cart");
  expect(run.report).toMatch(/a model repaired it[\s\S]*echo nothing is needed/);
  expect(run.cost).toMatch(/\| setup \| `gpt-4.1` \| 2 \|/);
});
