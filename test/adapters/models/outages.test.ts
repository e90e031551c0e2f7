import { describe, expect, test } from "vitest";
import { delayOf } from "../../../src/adapters/models/delays.js";
import type { FakeReply } from "../../support/provider.js";
import type { Json } from "../../support/provider-events.js";
import { APIS, chunk, connect, refuse } from "./rig.js";

const RATE_LIMIT = {
  code: "rate_limit_exceeded",
  message:
    "Rate limit reached for gpt-5 in organization org-Ab12Cd34Ef on tokens per min (TPM): Limit 30000, Used 29000, " +
    "Requested 4000. Please try again in 11.5s.",
};

/** An error after HTTP 200, in the protocol's own form, behind the events that open its stream. */
function inStream(api: string, error: Json, { afterOutput = false } = {}): FakeReply & { events: Json[] } {
  const [opening, output, ending] =
    api === "responses"
      ? [
          { type: "response.created", response: { status: "in_progress", output: [] } },
          { type: "response.output_item.added", item: { type: "reasoning" } },
          { type: "error", error },
        ]
      : api === "messages"
        ? [{ type: "message_start", message: {} }, { type: "content_block_start" }, { type: "error", error }]
        : [chunk({ role: "assistant", content: "" }), chunk({ content: "Half" }), { error }];
  return { events: [opening, ...(afterOutput ? [output] : []), ending] };
}

describe.each(APIS)("over %s", (LLM_API) => {
  const answerTo = async (reply: FakeReply, model = "gpt-4.1") => {
    const { ask, requests } = await connect(reply, { LLM_API });
    const answer = await ask({ model });
    expect(requests).toHaveLength(1);
    return answer;
  };

  test.each([
    ["transient", refuse(503, "Service unavailable")],
    ["transient", refuse(529, "Overloaded", { type: "overloaded_error" })],
    ["transient", inStream(LLM_API, { type: "overloaded_error", message: "Overloaded" })],
    ["blocked", refuse(429, "You exceeded your current quota", { code: "insufficient_quota" })],
    ["blocked", inStream(LLM_API, { code: "insufficient_quota", message: "You exceeded your current quota" })],
    ["blocked", refuse(400, "You have reached your specified API usage limits.")],
    ["blocked", refuse(401, "Incorrect API key provided", { code: "invalid_api_key" })],
    ["blocked", refuse(400, "API key not valid. Please pass a valid API key.")],
    ["blocked", refuse(404, "The model `gpt-4.1` does not exist", { code: "model_not_found" })],
    ["blocked", refuse(400, "gpt-4.1 is not a valid model ID")],
    ["final", refuse(403, "Your input was flagged by moderation")],
    ["final", refuse(400, "Something else")],
  ])("a refusal is %s, and costs nothing (%#)", async (cause, reply) => {
    const answer = await answerTo(reply);
    expect(answer).toMatchObject({ cause, maybeBilled: false });
    expect(answer).not.toHaveProperty("ofRepository");
  });

  test("a model that one repository chose wrongly blocks that repository alone, but a wrong key blocks all", async () => {
    expect(await answerTo(refuse(404, "No such model"), "mistyped")).toMatchObject({
      cause: "blocked",
      ofRepository: true,
      message: expect.stringContaining(".github/fix-me.yml"),
    });
    expect(await answerTo(refuse(401, "Bad key"), "another")).not.toHaveProperty("ofRepository");
  });

  test.each<[string, FakeReply]>([
    ["transient", refuse(429, "Please try again in 6h.")],
    ["transient", refuse(503, "Service unavailable")],
    ["transient", { events: [{}, {}, {}], breakOff: "reset" }],
    ["blocked", refuse(429, "You exceeded your current quota. Quota exceeded for metric: requests, limit: 0")],
  ])("a %s fault of a model that one repository chose holds that repository alone (%#)", async (cause, reply) => {
    expect(await answerTo(reply, "chosen")).toMatchObject({ cause, ofRepository: true });
    expect(await answerTo(reply)).not.toHaveProperty("ofRepository");
  });

  test("an account without credit holds every repository, whoever chose the model", async () => {
    const empty = refuse(429, "You exceeded your current quota, limit: 0", { code: "insufficient_quota" });
    expect(await answerTo(empty, "chosen")).not.toHaveProperty("ofRepository");
  });

  test("a rate limit inside a stream gives its delay, names no account, and is billed only after output", async () => {
    const limited = { cause: "transient", retryAfterSeconds: 11.5, message: expect.not.stringContaining("Ab12") };
    expect(await answerTo(inStream(LLM_API, RATE_LIMIT))).toMatchObject({ ...limited, maybeBilled: false });
    const late = inStream(LLM_API, RATE_LIMIT, { afterOutput: true });
    expect(await answerTo(late)).toMatchObject({ ...limited, maybeBilled: true });
  });

  test("a rate limit is read even if the connection then drops", async () => {
    // The fake drops the last two events of a stream that breaks off.
    const events = [...inStream(LLM_API, RATE_LIMIT).events, {}, {}];
    expect(await answerTo({ events, breakOff: "reset" })).toMatchObject({
      retryAfterSeconds: 11.5,
      maybeBilled: false,
    });
  });

  test("Gemini's limit for a minute passes, though its words are those of an empty account", async () => {
    const error = {
      code: 429,
      status: "RESOURCE_EXHAUSTED",
      message: "You exceeded your current quota, please check your plan and billing details.",
      details: [{ "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "41s" }],
    };
    const answer = await answerTo({ status: 429, body: [{ error }] });
    expect(answer).toMatchObject({ cause: "transient", maybeBilled: false, retryAfterSeconds: 41 });
  });

  test("a request over the limit for a minute is an overflow, and the limit is remembered", async () => {
    const message = "Request too large for gpt-4.1 on tokens per min (TPM): Limit 30000, Requested 41000.";
    const error = { code: "rate_limit_exceeded", message };
    for (const reply of [refuse(429, message, error), refuse(413, message, error), inStream(LLM_API, error)]) {
      const { ask, model } = await connect(reply, { LLM_API });
      expect(await ask({ model: "gpt-4.1" })).toMatchObject({ cause: "overflow", maybeBilled: false });
      expect(model.abilities("gpt-4.1").contextTokens).toBe(30_000);
    }
  });

  test("the address of the operator's own server is not shown", async () => {
    const { ask } = await connect(({ headers }) => refuse(502, `No route to ${headers.host}`), { LLM_API });
    expect(await ask()).toMatchObject({ message: expect.stringMatching(/No route to \[host]$/) });
  });
});

const delay = (headers: Record<string, string>, error: Json = {}) =>
  delayOf({ kind: "refusal", error: { message: "", ...error }, http: { status: 429, headers: new Headers(headers) } });

test.each([
  [{ "retry-after": "7" }, {}, 7],
  [{ "retry-after-ms": "1500" }, {}, 1.5],
  [{}, { message: "Please try again in 250ms. Visit the console." }, 0.25],
  [{}, { message: "Please try again in 1h2m3.5s." }, 3723.5],
  [{}, { message: "Please retry after 26 seconds." }, 26],
  [{}, { message: "Please wait 1 minute and 5 seconds before retrying" }, 65],
  [{}, { metadata: { raw: JSON.stringify({ details: [{ retryDelay: "12s" }] }) } }, 12],
  [{}, { headers: { "Retry-After": 9 } }, 9],
  [{ "retry-after": "1" }, { message: "Try again in 20s" }, 20],
  [
    {
      "x-ratelimit-remaining-tokens": "0",
      "x-ratelimit-reset-tokens": "6m0s",
      "x-ratelimit-remaining-requests": "99",
      "x-ratelimit-reset-requests": "24h",
    },
    {},
    360,
  ],
  [{ "retry-after": "soon" }, { message: "Limit 3 per 1 minute. Try again later." }, undefined],
])("headers %j and error %j ask for %s s", (headers, error, seconds) => {
  expect(delay(headers, error)).toBe(seconds);
});

test("a delay may be given as the time at which it ends", () => {
  const end = new Date(Date.now() + 36_000_000);
  const hours = (seconds = 0) => Math.round(seconds / 3600);
  expect(hours(delay({ "retry-after": end.toUTCString() }))).toBe(10);
  expect(hours(delay({ "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(end.getTime()) }))).toBe(10);
  const limit = "anthropic-ratelimit-tokens";
  expect(hours(delay({ [`${limit}-remaining`]: "0", [`${limit}-reset`]: end.toISOString() }))).toBe(10);
});
