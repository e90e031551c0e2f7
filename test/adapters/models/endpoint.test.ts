import { expect, onTestFinished, test, vi } from "vitest";
import { readEndpoint } from "../../../src/adapters/models/endpoint.js";
import { openaiModel } from "../../../src/adapters/models/model.js";
import { ExplainedError } from "../../../src/core/errors.js";
import { APIS, connect } from "./rig.js";

const OWN = { LLM_BASE_URL: "http://127.0.0.1:1/v1" };

test.each([
  ["anthropic/claude-sonnet-4-20250514", "api.anthropic.com", "messages"],
  ["claude-sonnet-4-5", "api.anthropic.com", "messages"],
  ["openai/gpt-4o", "api.openai.com", "responses"],
  ["o3", "api.openai.com", "responses"],
  ["gemini/gemini-2.5-pro", "generativelanguage.googleapis.com", "chat"],
  ["openrouter/openai/gpt-4o", "openrouter.ai", "chat"],
])("%s is served by %s", (LLM_MODEL, host, api) => {
  const endpoint = readEndpoint({ LLM_MODEL, LLM_API_KEY: " secret\n", LLM_BASE_URL: "" });
  expect([new URL(endpoint.baseUrl).host, endpoint.api, endpoint.apiKey]).toEqual([host, api, "secret"]);
});

test("OPENAI_API_KEY goes to OpenAI alone", () => {
  const OPENAI_API_KEY = "secret";
  expect(readEndpoint({ OPENAI_API_KEY })).toMatchObject({ provider: { id: "openai" }, apiKey: "secret" });
  expect(readEndpoint({ OPENAI_API_KEY, LLM_BASE_URL: "https://api.openai.com/v1/" }).apiKey).toBe("secret");
  for (const baseUrl of [OWN.LLM_BASE_URL, "https://api.openai.com.example.com/v1"]) {
    const endpoint = readEndpoint({ OPENAI_API_KEY, LLM_BASE_URL: `${baseUrl}/chat/completions` });
    expect(endpoint).toMatchObject({ baseUrl, apiKey: undefined });
  }
});

test.each([
  [{}, "LLM_API_KEY"],
  [{ LLM_MODEL: "anthropic/claude-x", OPENAI_API_KEY: "secret" }, "your anthropic key"],
  [{ LLM_MODEL: "anthropic/claude-x", LLM_API_KEY: "sk-or-secret" }, "openrouter/"],
  [{ LLM_MODEL: "gpt-4o", OPENAI_API_KEY: "secret", OPENAI_BASE_URL: OWN.LLM_BASE_URL }, "LLM_BASE_URL"],
  [{ LLM_MODEL: "bedrock/claude-x", LLM_API_KEY: "secret" }, "LLM_BASE_URL"],
  [{ LLM_MODEL: "azure/mine", LLM_API_KEY: "secret" }, "LLM_BASE_URL"],
  [{ LLM_MODEL: "qwen3.gguf" }, "LLM_BASE_URL"],
  [{ LLM_API_KEY: "secret" }, "LLM_MODEL"],
  [{ LLM_BASE_URL: "https://openrouter.ai/api/v1" }, "LLM_API_KEY"],
  [{ LLM_BASE_URL: "https://api.groq.com/openai/v1", OPENAI_API_KEY: "secret" }, "your groq key"],
  [{ LLM_BASE_URL: "https://api.groq.com/openai/v1", LLM_API_KEY: "sk-proj-secret" }, "from openai"],
  [{ LLM_BASE_URL: "localhost:11434" }, "LLM_BASE_URL"],
  [{ LLM_BASE_URL: "http://me:secret@localhost/v1" }, "LLM_BASE_URL"],
  [{ ...OWN, LLM_API_KEY: "secret\nsecret" }, "LLM_API_KEY"],
  [{ ...OWN, LLM_API: "grpc" }, "chat, responses"],
  [{ ...OWN, LLM_INPUT_PRICE: "$3", LLM_OUTPUT_PRICE: "1" }, "LLM_INPUT_PRICE"],
  [{ ...OWN, LLM_INPUT_PRICE: "3", LLM_OUTPUT_PRICE: "-1" }, "LLM_OUTPUT_PRICE"],
  [{ ...OWN, LLM_INPUT_PRICE: "3" }, "Set both"],
  [{ ...OWN, LLM_CONTEXT_TOKENS: "32k" }, "LLM_CONTEXT_TOKENS"],
  [{ ...OWN, LLM_IDLE_TIMEOUT: "900" }, "at most 300"],
])("%j is refused with advice about %s, and no key", (env, advice) => {
  expect(() => readEndpoint(env)).toThrow(ExplainedError);
  expect(() => readEndpoint(env)).toThrow(advice);
  expect(() => readEndpoint(env)).toThrow(/^(?!.*secret)/s);
});

const CUSTOM_HEADERS = ["OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"];

test.each([
  ["openai/gpt-4o", "OPENAI_CUSTOM_HEADERS"],
  ["anthropic/claude-sonnet-4-5", "ANTHROPIC_CUSTOM_HEADERS"],
  ["groq/llama", undefined],
])("%s is sent the headers of %s alone", async (LLM_MODEL, variable) => {
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of CUSTOM_HEADERS) vi.stubEnv(name, `X-From: ${name}`);
  const { reply, requests } = await connect({}, { LLM_MODEL });
  await reply();
  expect(requests[0]?.headers["x-from"]).toBe(variable);
  expect(CUSTOM_HEADERS.filter((name) => process.env[name])).toEqual(CUSTOM_HEADERS);
});

test.each(APIS)("the SDKs' own variables move neither a %s request nor a key", async (LLM_API) => {
  const decoy = await connect({});
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of ["OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"]) vi.stubEnv(name, decoy.env.LLM_BASE_URL);
  for (const name of ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"]) vi.stubEnv(name, "stray");
  for (const name of CUSTOM_HEADERS) vi.stubEnv(name, "X-Gateway-Key: stray\nAuthorization: stray");
  const { reply, requests } = await connect({}, { LLM_API, LLM_API_KEY: "" });
  await reply();
  expect(decoy.requests).toEqual([]);
  expect(JSON.stringify(requests[0]?.headers)).not.toContain("stray");
});

test.each([
  ["openai/my-model", "my-model"],
  ["litellm_proxy/anthropic/claude-x", "anthropic/claude-x"],
  ["openai/gpt-oss-20b", "openai/gpt-oss-20b"],
  ["anthropic/claude-x", "anthropic/claude-x"],
])("a server of one's own is asked for %s as %s", async (model, served) => {
  const { reply, requests } = await connect({});
  await reply({ model });
  expect(requests[0]?.body.model).toBe(served);
});

test("abilities come from the operator first, then from what is known of the model", () => {
  const { abilities } = openaiModel(readEndpoint(OWN));
  expect(abilities("openai/gpt-4o")).toEqual({ contextTokens: 128_000, seesImages: true });
  expect(abilities("o3-mini").seesImages).toBe(false);
  expect(abilities("own")).toEqual({ contextTokens: null, seesImages: false });
  const told = openaiModel(readEndpoint({ ...OWN, LLM_CONTEXT_TOKENS: "9000", LLM_VISION: "false" }));
  expect(told.abilities("gpt-4o")).toEqual({ contextTokens: 9000, seesImages: false });
});
