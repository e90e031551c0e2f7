import { describe, expect, test } from "vitest";
import type { Message } from "../../../src/core/ports/model.js";
import type { Json } from "../../support/provider-events.js";
import { chunk, connect, KEY, refuse } from "./rig.js";

const OK = { text: "OK" };
const LS = { name: "bash", arguments: '{"command":"ls"}' };
const history = (characters: number): Message[] => [{ role: "user", text: "x".repeat(characters) }];
const blocked = (words: string) => ({ cause: "blocked", maybeBilled: false, message: expect.stringContaining(words) });

describe("OpenAI and Azure", () => {
  const toolsNeedResponses = ({ path }: { path: string }) =>
    path.endsWith("/responses") ? OK : refuse(400, "Function tools are not supported", { param: "reasoning_effort" });

  test.each([
    { LLM_MODEL: "openai/gpt-5.4" },
    { LLM_MODEL: "azure/gpt-5.4", LLM_BASE_URL: "https://mine.openai.azure.com/openai/v1/" },
  ])("$LLM_MODEL gets its tools through Responses", async (env) => {
    const { reply, requests } = await connect(toolsNeedResponses, env);
    await reply();
    expect(requests[0]).toMatchObject({
      path: "/v1/responses",
      body: { model: "gpt-5.4", max_output_tokens: 2000 },
      headers: { authorization: `Bearer ${KEY}` },
    });
  });

  test("behind a gateway, the operator is told to switch to Responses", async () => {
    expect(await (await connect(toolsNeedResponses)).ask()).toMatchObject(blocked("LLM_API=responses"));
  });

  test("encrypted reasoning goes back unchanged and in order, and its tokens are parts of the totals", async () => {
    const output = [
      { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "sealed" },
      { type: "function_call", id: "fc_1", call_id: "c1", ...LS, unheard_of: 1 },
    ];
    const usage = {
      input_tokens: 100,
      output_tokens: 50,
      input_tokens_details: { cached_tokens: 30, cache_write_tokens: 20 },
      output_tokens_details: { reasoning_tokens: 40 },
    };
    const events = [{ type: "response.completed", response: { status: "completed", output, usage } }];
    const { first, second } = await (await connect({ events }, { LLM_MODEL: "gpt-5" })).twoTurns();
    expect(second.body).toMatchObject({ store: false, include: ["reasoning.encrypted_content"] });
    expect((second.body.input as Json[]).slice(2, 4)).toEqual(output);
    expect(first.usage).toEqual({
      inputTokens: 100,
      outputTokens: 50,
      cachedTokens: 30,
      cacheWriteTokens: 20,
      reasoningTokens: 40,
    });
  });

  test("chat on OpenAI is capped by max_completion_tokens, and reasoning may leave the reply empty", async () => {
    const { reply, requests } = await connect({ cutOff: true }, { LLM_MODEL: "o3", LLM_API: "chat" });
    expect(await reply()).toMatchObject({ cutOff: true, message: { text: "" } });
    expect(requests[0]?.body).toHaveProperty("max_completion_tokens", 2000);
    expect(requests[0]?.body).not.toHaveProperty("max_tokens");
  });

  test("a failed response is a failure", async () => {
    const response = { status: "failed", error: { code: "server_error", message: "Oops" } };
    const { ask } = await connect({ events: [{ type: "response.failed", response }] }, { LLM_API: "responses" });
    expect(await ask()).toMatchObject({
      cause: "transient",
      maybeBilled: false,
      message: expect.stringMatching(/Oops/),
    });
  });
});

describe("Anthropic", () => {
  const env = { LLM_MODEL: "anthropic/claude-sonnet-4-20250514" };
  const turn = (stop_reason: string, ...blocks: Json[]) => ({
    events: [
      {
        type: "message_start",
        message: { usage: { input_tokens: 5, cache_read_input_tokens: 900, cache_creation_input_tokens: 95 } },
      },
      ...blocks,
      { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 7, input_tokens: null } },
      { type: "message_stop" },
    ],
  });

  test("Claude's prompt is cached, its thinking goes back unedited, and the three input counts are added", async () => {
    const use = (id: string) => ({ type: "tool_use", id, name: "bash", input: {} });
    const reply = turn(
      "tool_use",
      { type: "content_block_start", index: 0, content_block: { type: "thinking", thinking: "" } },
      { type: "content_block_delta", index: 0, delta: { type: "thinking_delta", thinking: "Hm" } },
      { type: "content_block_delta", index: 0, delta: { type: "thinking_delta", thinking: "m." } },
      { type: "content_block_delta", index: 0, delta: { type: "signature_delta", signature: "signed" } },
      { type: "content_block_start", index: 1, content_block: use("a") },
      { type: "content_block_start", index: 2, content_block: use("b") },
    );
    const { first, second } = await (await connect(reply, env)).twoTurns();
    expect(first.usage).toMatchObject({ inputTokens: 1000, cachedTokens: 900, cacheWriteTokens: 95, outputTokens: 7 });
    expect(second).toMatchObject({
      path: "/v1/messages",
      headers: { authorization: `Bearer ${KEY}` },
      body: { model: "claude-sonnet-4-20250514", max_tokens: 2000, cache_control: { type: "ephemeral" } },
    });
    expect((second.body.messages as Json[]).slice(1)).toEqual([
      { role: "assistant", content: [{ type: "thinking", thinking: "Hmm.", signature: "signed" }, use("a"), use("b")] },
      { role: "user", content: ["a", "b"].map((id) => ({ type: "tool_result", tool_use_id: id, content: "3 files" })) },
    ]);
  });

  test("an empty reply is left out of the history", async () => {
    const { second } = await (await connect(turn("end_turn"), env)).twoTurns();
    expect(second.messages.map(({ role }) => role)).toEqual(["user"]);
  });

  test("a window that fills during the reply is a billed overflow", async () => {
    const { ask } = await connect(turn("model_context_window_exceeded"), env);
    expect(await ask()).toMatchObject({ cause: "overflow", maybeBilled: true });
  });

  test("overload in mid-stream is worth another try", async () => {
    const events = [
      { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
      { type: "error", error: { type: "overloaded_error", message: "Overloaded" } },
    ];
    expect(await (await connect({ events }, env)).ask()).toMatchObject({ cause: "transient", maybeBilled: true });
  });

  test("the compatible endpoint works without usage details", async () => {
    const events = [chunk({ content: "Hi" }, "stop"), { usage: { prompt_tokens: 9, completion_tokens: 2 } }];
    const { reply } = await connect({ events }, { ...env, LLM_API: "chat" });
    expect((await reply()).usage).toMatchObject({ inputTokens: 9, cachedTokens: 0, reasoningTokens: 0 });
  });
});

describe("Gemini", () => {
  const env = { LLM_MODEL: "gemini/gemini-3-pro" };

  test.each([{}, { index: 0 }])("calls numbered %j stay apart and keep their thought signatures", async (number) => {
    const calls = [
      { id: "a", type: "function", function: LS, extra_content: { google: { thought_signature: "signed" } } },
      { id: "b", type: "function", function: LS },
    ];
    const events = [...calls.map((call) => chunk({ tool_calls: [{ ...number, ...call }] })), chunk({}, "stop")];
    const { second } = await (await connect({ events }, env)).twoTurns();
    expect((second.body.messages as Json[])[2]).toEqual({ role: "assistant", content: null, tool_calls: calls });
  });

  test("reasoning that only the grand total counts is billed as output", async () => {
    const events = [{ ...chunk({}, "stop"), usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 115 } }];
    expect((await (await connect({ events }, env)).reply()).usage?.outputTokens).toBe(105);
  });
});

describe("OpenRouter", () => {
  const env = { LLM_MODEL: "openrouter/anthropic/claude-sonnet-4" };

  test("Claude is cached, its reasoning goes back whole, and the stated cost is the price", async () => {
    const detail = { type: "reasoning.text", index: 0, format: "anthropic-claude-v1" };
    const sealed = { type: "reasoning.encrypted", index: 0, data: "sealed" };
    const pieces = [{ ...detail, text: "Hm" }, { ...detail, text: "m." }, { ...detail, signature: "signed" }, sealed];
    const usage = {
      prompt_tokens: 100,
      completion_tokens: 50,
      prompt_tokens_details: { cached_tokens: 30, cache_write_tokens: 20 },
      completion_tokens_details: { reasoning_tokens: 40 },
      cost: 0.25,
    };
    const events = [...pieces.map((piece) => chunk({ reasoning_details: [piece] })), { ...chunk({}, "stop"), usage }];
    const { twoTurns, model } = await connect({ events }, env);
    const { first, second } = await twoTurns();
    expect(second.body).toMatchObject({ model: "anthropic/claude-sonnet-4", cache_control: { type: "ephemeral" } });
    expect((second.body.messages as Json[])[2]?.reasoning_details).toEqual([
      { ...detail, text: "Hmm.", signature: "signed" },
      sealed,
    ]);
    expect(first.usage).toMatchObject({
      inputTokens: 100,
      outputTokens: 50,
      cacheWriteTokens: 20,
      reasoningTokens: 40,
    });
    expect(first.usage && model.price(env.LLM_MODEL, first.usage)).toBe(0.25);
  });

  const error = { code: 502, message: "Upstream died" };
  test.each([
    { events: [chunk({ content: "Half" }), { ...chunk({}, "stop"), error }] },
    { status: 200, body: { error, choices: [{ message: { content: "Half" }, finish_reason: "stop" }] } },
    { status: 200, body: { choices: [{ message: { content: "Half" }, finish_reason: "error", error }] } },
  ])("an error under HTTP 200 outranks the choices (%#)", async (reply) => {
    expect(await (await connect(reply, env)).ask()).toMatchObject({
      cause: "transient",
      maybeBilled: true,
      message: expect.stringContaining("Upstream died"),
    });
  });
});

describe("a server of one's own", () => {
  test("Ollama is capped by max_tokens, needs no key, and its silent truncation is noticed", async () => {
    const { reply, requests } = await connect({ usage: { input: 4000, output: 1 } }, { LLM_API_KEY: "" });
    expect((await reply({ messages: history(16_000) })).warning).toBeUndefined();
    expect((await reply({ messages: history(80_000) })).warning).toContain("OLLAMA_CONTEXT_LENGTH");
    expect(requests[0]?.body.max_tokens).toBe(2000);
    expect(requests[0]?.headers).not.toHaveProperty("authorization");
  });

  test("llama.cpp's silence about tools that it left out, and about a full window, is broken by a warning", async () => {
    const tools = [{ name: "bash", description: "x".repeat(2800), parameters: {} }];
    const warning = async (input: number, output: number, finish: string) => {
      const usage = { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
      const { reply } = await connect({
        events: [chunk({ content: "Well" }), chunk({}, finish), { choices: [], usage }],
      });
      return (await reply({ messages: history(2705), tools })).warning;
    };
    expect(await warning(701, 80, "stop")).toContain("LLM_API=text");
    expect(await warning(1597, 451, "length")).toContain("after 451 of 2000 tokens, at 2048 in all");
    expect(await warning(1597, 2000, "length")).toBeUndefined();
    expect(await warning(1100, 80, "stop")).toBeUndefined();
  });

  test("history past the configured window is never sent", async () => {
    const { ask, requests } = await connect(OK, { LLM_CONTEXT_TOKENS: "4096" });
    expect(await ask({ messages: history(20_000) })).toMatchObject({ cause: "overflow", maybeBilled: false });
    expect(requests).toEqual([]);
  });

  test("vLLM's window is learned from its refusal, so that the next output cap can fit beside the prompt", async () => {
    const { ask, model } = await connect(({ body }) =>
      10_000 + Number(body.max_tokens) > 16_384
        ? refuse(400, "This model's maximum context length is 16384 tokens")
        : OK,
    );
    const request = { messages: history(40_000), maxOutputTokens: 8192 };
    expect(await ask(request)).toMatchObject({ cause: "overflow" });
    expect(model.abilities("own").contextTokens).toBe(16_384);
    expect(await ask({ ...request, maxOutputTokens: 6000 })).toMatchObject({ kind: "reply" });
  });

  test("malformed arguments reach the caller as written, and do not poison the history", async () => {
    const { first, second } = await (await connect({ calls: [{ name: "bash", arguments: '{"comm' }] })).twoTurns();
    expect(first.message.calls[0]?.arguments).toBe('{"comm');
    expect((second.body.messages as Json[])[2]).toMatchObject({ tool_calls: [{ function: { arguments: "{}" } }] });
  });
});

describe("refusals", () => {
  test.each([
    ["OpenAI's code", { error: { code: "context_length_exceeded", message: "No" } }],
    ["OpenAI's chat", { error: { message: "This model's Maximum Context Length is 128000 tokens" } }],
    ["OpenAI's Responses", { error: { message: "Your input exceeds the context window of this model" } }],
    ["Anthropic", { type: "error", error: { message: "prompt is too long: 213462 tokens > 200000 maximum" } }],
    ["Gemini", [{ error: { code: 400, message: "The input token count (9) exceeds the maximum number allowed" } }]],
    ["older vLLM", { object: "error", message: "This model's maximum context length is 4096 tokens", code: 400 }],
    ["llama.cpp", { error: { type: "exceed_context_size_error", message: "No", n_prompt_tokens: 9, n_ctx: 8 } }],
    ["OpenRouter's upstream", { error: { message: "Provider error", metadata: { raw: "prompt is too long" } } }],
  ])("overflow is recognised from %s", async (_who, body) => {
    for (const status of [400, 200]) {
      const { ask, requests } = await connect({ status, body });
      expect(await ask()).toMatchObject({ cause: "overflow", maybeBilled: false });
      expect(requests).toHaveLength(1);
    }
  });

  test.each([408, 409, 429, 500, 529])("%i is left to the caller to retry", async (status) => {
    const { ask, requests } = await connect(refuse(status, "Too many tokens per minute"));
    expect(await ask()).toMatchObject({ cause: "transient", maybeBilled: false });
    expect(requests).toHaveLength(1);
  });

  test.each([
    ["no credit", refuse(429, "You exceeded your current quota", { code: "insufficient_quota" }), {}],
    ["no credit", refuse(402, "Insufficient credits"), {}],
    ["no credit", refuse(400, "Your credit balance is too low"), {}],
    ["`temperature`", refuse(400, "Unsupported parameter: 'temperature'"), { temperature: 0.2 }],
    ["`reasoning_effort`", refuse(400, "Unsupported value", { param: "reasoning.effort" }), { reasoningEffort: "low" }],
    ["`max_output_tokens`", refuse(400, "max_tokens greater than 4096 is not supported"), {}],
    ["LLM_API=text", refuse(400, '"auto" tool choice requires --enable-auto-tool-choice'), {}],
    ["LLM_API=text", refuse(500, "tools param requires --jinja flag"), {}],
    ["LLM_API=text", { status: 400, body: { error: "gemma does not support tools" } }, {}],
    ["LLM_API=responses", refuse(404, "This model is only supported in v1/responses"), {}],
    ["LLM_MODEL", refuse(404, "The model does not exist"), { model: "gpt-4.1" }],
  ])("a refusal that somebody can mend says %s and is not sent again (%#)", async (advice, refusal, request) => {
    const { ask, requests } = await connect(refusal);
    expect(await ask(request)).toMatchObject(blocked(advice));
    expect(requests).toHaveLength(1);
  });

  test.each([
    ["max_tokens", "chat", "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."],
    ["stream_options", "chat", "Unknown parameter: stream_options"],
    ["include", "responses", "Encrypted content is not supported with this model."],
  ])("a refused %s is given up once and for all", async (field, LLM_API, message) => {
    const { reply, requests } = await connect(({ body }) => (field in body ? refuse(400, message) : OK), { LLM_API });
    await Promise.all([reply(), reply()]);
    const before = requests.length;
    await reply();
    expect(requests).toHaveLength(before + 1);
    expect(JSON.stringify(requests.at(-1)?.body)).toContain('tokens":2000');
  });

  test("a server that refuses both cap fields is never asked without a cap", async () => {
    const { ask, requests } = await connect(refuse(400, "Unsupported: max_tokens, max_completion_tokens"));
    expect(await ask()).toMatchObject({ cause: "blocked" });
    expect(requests.map(({ body }) => body.max_tokens ?? body.max_completion_tokens)).toEqual([2000, 2000]);
  });
});
