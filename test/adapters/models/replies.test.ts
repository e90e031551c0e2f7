import { describe, expect, test } from "vitest";
import type { Message } from "../../../src/core/ports/model.js";
import { APIS, chunk, connect, KEY, refuse, TASK } from "./rig.js";

const LS = { name: "bash", arguments: { command: "ls é" } };
const WITH_IMAGE: Message[] = [
  { role: "user", text: "See.", images: [{ mediaType: "image/png", base64: "QUJDRA==" }] },
];

describe.each(APIS)("over %s", (LLM_API) => {
  const listing = LLM_API === "text" ? { text: "```bash\nls é\n```" } : { text: "Looking.", calls: [LS] };

  test("a model calls a tool, is billed, and hears the result", async () => {
    const { twoTurns } = await connect({ ...listing, usage: { input: 100, output: 20, cached: 60 } }, { LLM_API });
    const { first, second } = await twoTurns();
    expect(first).toMatchObject({
      message: { text: listing.text, calls: [{ name: "bash", arguments: '{"command":"ls é"}' }] },
      usage: { inputTokens: 100, outputTokens: 20, cachedTokens: 60 },
      cutOff: false,
    });
    expect(second.messages.at(-1)?.text).toContain("3 files");
  });

  test("no sampling setting, forced tool or second sample is asked for by default", async () => {
    const { reply, requests } = await connect(listing, { LLM_API });
    await reply();
    for (const field of ["temperature", "top_p", "tool_choice", "n", "seed", "reasoning", "reasoning_effort"]) {
      expect(requests[0]?.body).not.toHaveProperty(field);
    }
    await reply({ temperature: 0, reasoningEffort: "high" });
    expect(requests[1]?.body).toMatchObject({ temperature: 0, stream: true });
    expect(JSON.stringify(requests[1]?.body)).toContain('effort":"high"');
  });

  test("a cut-off reply is marked, so that its calls are not run", async () => {
    expect((await (await connect({ ...listing, cutOff: true }, { LLM_API })).reply()).cutOff).toBe(true);
  });

  test("missing usage is unknown, not zero", async () => {
    expect((await (await connect({ ...listing, usage: null }, { LLM_API })).reply()).usage).toBeNull();
  });

  test.each(["silence", "reset", "close"] as const)("a reply that ends in %s is a billed failure", async (breakOff) => {
    const { ask, requests } = await connect({ ...listing, breakOff }, { LLM_API, LLM_IDLE_TIMEOUT: "0.5" });
    expect(await ask()).toMatchObject({ kind: "failure", cause: "transient", maybeBilled: true });
    expect(requests.length).toBeLessThan(2);
  });

  test("a cancelled run ends its call at once", async () => {
    const run = new AbortController();
    const { ask } = await connect(
      () => {
        setTimeout(() => run.abort(), 50);
        return { ...listing, breakOff: "silence" };
      },
      { LLM_API },
    );
    expect(await ask({}, run.signal)).toMatchObject({ cause: "final", maybeBilled: true });
    expect(await ask({}, run.signal)).toMatchObject({ cause: "final", maybeBilled: false });
  });

  test("a server error is sent once, is not billed, and passes on how long to wait", async () => {
    const { ask, requests } = await connect(
      { status: 503, body: "Busy", headers: { "retry-after": "7" } },
      { LLM_API },
    );
    expect(await ask()).toMatchObject({ cause: "transient", maybeBilled: false, retryAfterSeconds: 7 });
    expect(requests).toHaveLength(1);
  });

  test("a server that is down costs nothing", async () => {
    const { ask, close } = await connect(listing, { LLM_API });
    await close();
    expect(await ask()).toMatchObject({ maybeBilled: false, message: expect.stringContaining("ECONNREFUSED") });
  });

  test("a key that the provider quotes is not shown", async () => {
    const { ask } = await connect(refuse(401, `Incorrect key: ${KEY}, or sk-proj-****abcd`), { LLM_API });
    expect(await ask()).toMatchObject({
      cause: "blocked",
      message: expect.stringMatching(/LLM_API_KEY.*key: \[key], or \[key]$/),
    });
  });

  test("a redirect does not carry the key to another server", async () => {
    const other = await connect(listing);
    const { ask } = await connect(
      { status: 307, body: "", headers: { location: other.env.LLM_BASE_URL } },
      { LLM_API },
    );
    expect(await ask()).toMatchObject({ cause: "blocked", message: expect.stringContaining("LLM_BASE_URL") });
    expect(other.requests).toEqual([]);
  });

  test("an issue's image reaches the model", async () => {
    const { reply, requests } = await connect(listing, { LLM_API });
    await reply({ messages: WITH_IMAGE });
    expect(JSON.stringify(requests[0]?.body)).toMatch(/image\/png.{8,10}QUJDRA==/);
  });

  test("a run that began under another protocol goes on", async () => {
    const other = await connect({ calls: [LS] }, { LLM_API: LLM_API === "chat" ? "responses" : "chat" });
    const { reply, requests } = await connect(listing, { LLM_API });
    await reply({
      messages: [...TASK, (await other.reply()).message, { role: "tool", callId: "call_1_0", text: "a" }],
    });
    expect(JSON.stringify(requests[0]?.body)).toContain("ls é");
  });
});

test.each([
  ["chat", { choices: [{ message: { content: "Hello" }, finish_reason: "stop" }] }],
  ["responses", { status: "completed", output: [{ type: "message", content: [{ text: "Hello" }] }] }],
  ["messages", { type: "message", stop_reason: "end_turn", content: [{ type: "text", text: "Hello" }] }],
])("a %s server that ignores `stream` is understood", async (LLM_API, body) => {
  const { reply } = await connect({ status: 200, body: `  ${JSON.stringify(body)}` }, { LLM_API });
  expect((await reply()).message.text).toBe("Hello");
});

test("comments keep a slow reply alive past the idle deadline, but not past the total one", async () => {
  const slow = await connect({ text: "Done", thinkMs: 1500 }, { LLM_IDLE_TIMEOUT: "1" });
  expect((await slow.reply()).message.text).toBe("Done");
  const endless = await connect({ thinkMs: 600_000 }, { LLM_TIMEOUT: "0.2" });
  expect(await endless.ask()).toMatchObject({ maybeBilled: true, message: expect.stringContaining("LLM_TIMEOUT") });
});

test("a server that never sends headers is abandoned", async () => {
  const { ask } = await connect({ silent: true }, { LLM_IDLE_TIMEOUT: "0.1" });
  expect(await ask()).toMatchObject({ maybeBilled: true, message: expect.stringContaining("LLM_IDLE_TIMEOUT") });
});

test("a reply far past its allowance is refused", async () => {
  const { ask } = await connect({ text: "x".repeat(5_000_000) });
  expect(await ask({ maxOutputTokens: 10 })).toMatchObject({ cause: "final", maybeBilled: true });
});

test.each(["", "data: {oops\n\n", '{"choices": 3}', '{"choices": [{"mess'])("%j is no reply", async (body) => {
  expect(await (await connect({ status: 200, body })).ask()).toMatchObject({ cause: "transient", maybeBilled: true });
});

test("a base URL that serves a web page is named", async () => {
  const { ask } = await connect({ status: 200, body: "<!doctype html>" });
  expect(await ask()).toMatchObject({ cause: "blocked", message: expect.stringContaining("LLM_BASE_URL") });
});

test("a filtered reply is not asked for again", async () => {
  const { ask } = await connect({ events: [chunk({ content: "I" }, "content_filter")] });
  expect(await ask()).toMatchObject({ cause: "final", maybeBilled: true });
});

test.each([
  ["This model does not support image input", false],
  ["The image is larger than 5 MB", true],
])("after %j the model is asked without the image", async (message, seesLater) => {
  const { reply, model } = await connect(
    ({ body }) => (JSON.stringify(body).includes("image_url") ? refuse(400, message) : { text: "OK" }),
    { LLM_VISION: "true" },
  );
  expect((await reply({ messages: WITH_IMAGE })).warning).toContain("images");
  expect(model.abilities("own").seesImages).toBe(seesLater);
});
