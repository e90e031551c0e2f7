import { describe, expect, test } from "vitest";
import { z } from "zod";
import type { ModelContext } from "../../src/agents/loop/context.js";
import { converse } from "../../src/agents/loop/converse.js";
import type { HostTool } from "../../src/agents/tools/tool.js";
import type { Workspace } from "../../src/agents/tools/workspace.js";
import { configSchema } from "../../src/core/config/schema.js";
import { Journal } from "../../src/core/journal/journal.js";
import { Ledger } from "../../src/core/ledger.js";
import type { LedgerBook, LedgerEntry } from "../../src/core/ports/ledger-book.js";
import type { Variables } from "../../src/core/variables.js";
import { APIS, chunk, connect, refuse } from "../adapters/models/rig.js";
import type { FakeReply, SeenRequest } from "../support/provider.js";
import { type Json, messagesEvents } from "../support/provider-events.js";
import { call, textOf } from "../support/script.js";

const look: HostTool<{ size: number }> = {
  name: "look",
  description: "Prints that many characters.",
  schema: z.object({ size: z.number() }),
  call: async ({ size }) => ({ text: "x".repeat(size) }),
};
const submit = { name: "submit_word", description: "Ends.", schema: z.object({}) };
const act = (api: string, name: string, input: object): FakeReply =>
  api === "text" ? { text: `\`\`\`${name}\n${JSON.stringify(input)}\n\`\`\`` } : call(name, input);
const done = (api = "chat") => act(api, "submit_word", {});
const sent = ({ body }: SeenRequest) => (body.messages ?? body.input) as Json[];
const repliesIn = (request: SeenRequest) => sent(request).filter(({ role }) => role === "assistant");
const LOOK = { index: 0, id: "a", type: "function", function: { name: "look", arguments: '{"size":1}' } };

interface Server {
  env?: Variables;
  /** What a strict provider has against a request. A refused request uses up no reply. */
  objection?(request: SeenRequest): FakeReply | false | undefined;
  remarkAt?: number;
}

/** The real loop, adapter and ledger, until the model submits. */
async function talk(replies: FakeReply[], { env = {}, objection, remarkAt }: Server = {}) {
  const accepted: SeenRequest[] = [];
  const { model, requests } = await connect(
    (request) => objection?.(request) || (replies[accepted.push(request) - 1] as FakeReply),
    env,
  );
  const entries: LedgerEntry[] = [];
  const totals = { runUsd: 0, dayUsd: 0, monthUsd: 0, runTokens: 0 };
  const book = {
    reserve: async (plan) => ({ id: `${requests.length}`, ...plan({ committed: totals, settled: totals }) }),
    settle: async (_, entry) => void entries.push(entry),
  } as LedgerBook;
  const config = configSchema.parse({});
  const remark = { id: 1, author: "ann", body: "Mind the cents." };
  const context = {
    config,
    model,
    defaultModel: env.LLM_MODEL ?? "gpt-4.1",
    journal: new Journal([], async () => {}),
    ledger: new Ledger(book, config.budget, model),
    signal: new AbortController().signal,
    steering: async () => (accepted.length === remarkAt ? [remark] : []),
  } as unknown as ModelContext;
  const ending = await converse(context, {
    path: "talk",
    role: { name: "fixer", system: "You fix bugs.", tools: [look], submit },
    settings: config.agents.fixer,
    task: "The cart crashes.",
    workspace: {} as Workspace,
    review: async () => ({ kind: "accepted", result: null }),
  });
  expect(ending).toEqual({ kind: "accepted", result: null });
  return { last: accepted.at(-1) as SeenRequest, refusals: requests.length - accepted.length, entries };
}

const refusesEmpty = (request: SeenRequest) =>
  sent(request).some(({ role, content, tool_calls }) => role && !tool_calls && !String(content ?? "").trim()) &&
  refuse(400, "Unable to submit request because it must have a text parameter.");

describe.each(APIS)("over %s", (LLM_API) => {
  const env = { LLM_API };

  test("a call that the provider could not read is paid for, and the model is told", async () => {
    const failed = { code: "tool_use_failed", message: "Failed to call a function.", failed_generation: "<look" };
    for (const reply of [refuse(400, failed.message, failed), { events: [{ type: "error", error: failed }] }]) {
      const { last, entries } = await talk([reply, done(LLM_API)], { env, objection: refusesEmpty });
      expect(textOf(last)).toMatch(/tool call was malformed.*Failed to call a function/);
      expect(entries.map(({ estimated }) => estimated)).toEqual([true, false]);
    }
  });

  test("no empty message is sent, whether a reply or a result was empty", async () => {
    const replies = [{}, act(LLM_API, "look", { size: 0 }), { text: " \n" }, { cutOff: true }];
    const more = [act(LLM_API, "look", { size: 1 }), done(LLM_API)];
    expect((await talk([...replies, ...more], { env, objection: refusesEmpty })).refusals).toBe(0);
  });

  test("a request over the account's limit for a minute is made smaller, at no cost", async () => {
    const objection = ({ body }: SeenRequest) => {
      const allowance = Number(body.max_tokens ?? body.max_output_tokens);
      const tokens = Math.ceil(JSON.stringify(body).length / 4) + allowance;
      const message = `Request too large for gpt-4.1 on tokens per min (TPM): Limit 12000, Requested ${tokens}.`;
      return tokens > 12_000 && refuse(429, message, { code: "rate_limit_exceeded" });
    };
    const looks = [1, 2, 3, 4, 5, 6].map((turn) => act(LLM_API, "look", { size: 20_000 + turn }));
    const { last, refusals, entries } = await talk([...looks, done(LLM_API)], { env, objection });
    expect(textOf(last)).toContain("The cart crashes.");
    expect(refusals).toBe(1);
    expect(entries.filter(({ usd }) => usd === 0)).toHaveLength(1);
  });

  test("a model that is newer than the price table is booked at an estimate", async () => {
    const { entries } = await talk([done(LLM_API)], { env: { LLM_API, LLM_MODEL: "claude-sonnet-99" } });
    expect(entries).toMatchObject([{ estimated: true, usd: expect.toSatisfy((usd) => usd > 0) }]);
  });
});

describe.each(["chat", "text"])("over %s", (LLM_API) => {
  const env = { LLM_API };

  test.each([
    { finish_reason: "MALFORMED_FUNCTION_CALL" },
    { finish_reason: "function_call_filter: MALFORMED_FUNCTION_CALL" },
    { finish_reason: "error", native_finish_reason: "MALFORMED_FUNCTION_CALL" },
  ])("Gemini's ending %j is a malformed reply", async (ending) => {
    const events = [{ choices: [{ delta: {}, ...ending }] }];
    const { last } = await talk([{ events }, done(LLM_API)], { env, objection: refusesEmpty });
    expect(textOf(last)).toMatch(/tool call was malformed.*MALFORMED_FUNCTION_CALL/);
  });

  test.each([
    ["channel", 0],
    ["brand_new", 1],
  ])("a streamed `%s` that may not be sent back costs %i refusals, and other fields stay", async (field, expected) => {
    const objection = (request: SeenRequest) =>
      repliesIn(request).some((reply) => field in reply) &&
      refuse(
        400,
        `'messages.2' : for 'role:assistant' the following must be satisfied: property '${field}' is unsupported`,
      );
    const thinking = { events: [chunk({ [field]: "analysis", kept: "yes", content: "Hm." }, "stop")] };
    const replies = [thinking, act(LLM_API, "look", { size: 1 }), thinking, done(LLM_API)];
    const { last, refusals } = await talk(replies, { env, objection });
    expect([refusals, repliesIn(last)[0]?.kept]).toEqual([expected, "yes"]);
  });

  test("DeepSeek gets its reasoning back on every reply, but not the call of one that was cut off", async () => {
    const objection = (request: SeenRequest) =>
      repliesIn(request).some((reply) => reply.reasoning_content === undefined) &&
      refuse(400, "The `reasoning_content` in the thinking mode must be passed back to the API.");
    const cutOff = { events: [chunk({ reasoning_content: "Let me" }), chunk({ tool_calls: [LOOK] }, "length")] };
    const looks = act(LLM_API, "look", { size: 1 });
    const { last, refusals } = await talk([cutOff, looks, done(LLM_API)], { env, objection });
    expect(refusals).toBe(0);
    expect(repliesIn(last)[0]).toEqual({ role: "assistant", content: "…", reasoning_content: "Let me" });
    expect((await talk([looks, { text: "Hm." }, done(LLM_API)], { env, objection })).refusals).toBe(1);
  });
});

test("a field of a Responses item that a gateway refuses is left out from then on", async () => {
  const item = { type: "function_call", call_id: "a", name: "look", arguments: '{"size":1}', status: "completed" };
  const looks = { events: [{ type: "response.completed", response: { status: "completed", output: [item] } }] };
  const objection = (request: SeenRequest) =>
    sent(request).some(({ status }) => status) && refuse(400, "Unknown parameter: 'input[2].status'.");
  expect((await talk([looks, looks, done()], { env: { LLM_API: "responses" }, objection })).refusals).toBe(1);
});

test("reasoning that was sealed under a key that has since been replaced is left out", async () => {
  const output = [
    { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "sealed" },
    { type: "function_call", id: "fc_1", call_id: "a", name: "look", arguments: '{"size":1}' },
  ];
  const looks = { events: [{ type: "response.completed", response: { status: "completed", output } }] };
  const objection = (request: SeenRequest) =>
    sent(request).some(({ id }) => id) &&
    refuse(400, "The encrypted content could not be verified.", { code: "invalid_encrypted_content" });
  const { last } = await talk([looks, done()], { env: { LLM_API: "responses" }, objection });
  expect(sent(last).map(({ type }) => type)).toContain("function_call");
});

describe.each([
  ["a host that does not say what it serves", {}, 1],
  ["Mistral", { LLM_MODEL: "mistral/devstral-small" }, 0],
])("on %s, which takes no user's message after a tool's", (_, env, expected) => {
  const objection = (request: SeenRequest) =>
    sent(request).some(({ role }, at, all) => role === "user" && all[at - 1]?.role === "tool") &&
    refuse(400, "Unexpected role 'user' after role 'tool'");
  const looks = call("look", { size: 1 });

  test("the loop's notice joins the result", async () => {
    const { last, refusals } = await talk([looks, looks, looks, done()], { env, objection });
    expect(last.messages.at(-1)).toEqual({ role: "tool", text: expect.stringContaining("you are repeating") });
    expect(refusals).toBe(expected);
  });

  test("a maintainer's words are still a user's", async () => {
    const { last, refusals } = await talk([looks, done()], { env, objection, remarkAt: 1 });
    expect(last.messages.at(-1)).toEqual({ role: "user", text: expect.stringContaining("Mind the cents.") });
    expect(refusals).toBe(expected);
  });
});

describe("once the history is shortened", () => {
  const tooLong = (request: SeenRequest) => textOf(request).length > 50_000 && refuse(400, "prompt is too long");
  const sizes = [20_001, 20_002, 20_003, 1];

  test("Claude is not sent the thinking that it signed before, only what it has signed since", async () => {
    const replies = sizes.map((size) => {
      const calls = [{ id: `call_${size}`, name: "look", arguments: JSON.stringify({ size }) }];
      const [start = {}, ...rest] = messagesEvents({ text: "", calls, usage: null, cutOff: false });
      const content_block = { type: "thinking", thinking: "Hm.", signature: `signed-${size}` };
      const moved = rest.map((event) => ("index" in event ? { ...event, index: 1 } : event));
      return { events: [start, { type: "content_block_start", index: 0, content_block }, ...moved] };
    });
    const { last } = await talk([...replies, done()], { env: { LLM_API: "messages" }, objection: tooLong });
    expect(JSON.stringify(last.body).match(/signed-\d+/g)).toEqual(["signed-1"]);
  });

  test("a router is not sent Claude's either, but Gemini keeps its signatures", async () => {
    const signed = async (format: string) => {
      const replies = sizes.map((size) => {
        const tool_calls = [{ ...LOOK, function: { name: "look", arguments: JSON.stringify({ size }) } }];
        return { events: [chunk({ tool_calls, reasoning_details: [{ format, signature: "signed" }] }, "tool_calls")] };
      });
      const { last } = await talk([...replies, done()], { objection: tooLong });
      return repliesIn(last).map((reply) => "reasoning_details" in reply);
    };
    expect(await signed("anthropic-claude-v1")).toEqual([false, false, false, true]);
    expect(await signed("google-gemini-v1")).toEqual([true, true, true, true]);
  });
});
