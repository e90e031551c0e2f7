import { expect, onTestFinished } from "vitest";
import { readEndpoint } from "../../../src/adapters/models/endpoint.js";
import { openaiModel } from "../../../src/adapters/models/model.js";
import type { Message, ModelRequest, ToolSpec } from "../../../src/core/ports/model.js";
import type { Variables } from "../../../src/core/variables.js";
import { type FakeReply, type SeenRequest, startProvider } from "../../support/provider.js";
import type { Json } from "../../support/provider-events.js";

export const APIS = ["chat", "responses", "messages", "text"];
export const KEY = "a-secret-model-key";
export const TASK: Message[] = [
  { role: "system", text: "You fix bugs." },
  { role: "user", text: "The cart crashes." },
];

const text = { type: "string" };
const tool = (name: string, properties: Json): ToolSpec => ({
  name,
  description: `Does <${name}>.`,
  parameters: { type: "object", properties },
});
export const TOOLS = [
  tool("bash", { command: text, timeout_seconds: { type: "number" } }),
  tool("edit", { path: text, search: text, replace: text }),
  tool("submit_report", { title: text, locations: { type: "array" }, reproduction: { type: "object" } }),
];

/** The adapter as `env` configures it, whichever provider that names, but aimed at a fake on loopback. */
export async function connect(respond: FakeReply | ((request: SeenRequest) => FakeReply), env: Variables = {}) {
  const provider = await startProvider(typeof respond === "function" ? respond : () => respond);
  onTestFinished(provider.close);
  const endpoint = readEndpoint({ ...(env.LLM_MODEL ? {} : provider.env), LLM_API_KEY: KEY, ...env });
  const model = openaiModel({ ...endpoint, baseUrl: provider.env.LLM_BASE_URL });
  const usual = { path: "fixer/1", model: env.LLM_MODEL ?? "own", messages: TASK, tools: TOOLS, maxOutputTokens: 2000 };
  const ask = (request: Partial<ModelRequest> = {}, signal = new AbortController().signal) =>
    model.complete({ ...usual, ...request }, signal);

  async function reply(request?: Partial<ModelRequest>) {
    const outcome = await ask(request);
    return outcome.kind === "reply" ? outcome : expect.fail(outcome.message);
  }

  /** Takes a turn, stores it as the journal would, answers its calls and takes another. */
  async function twoTurns() {
    const first = await reply();
    const results = first.message.calls.map((call): Message => ({ role: "tool", callId: call.id, text: "3 files" }));
    await reply({ messages: JSON.parse(JSON.stringify([...TASK, first.message, ...results])) });
    return { first, second: provider.requests[1] as SeenRequest };
  }

  return { ...provider, model, ask, reply, twoTurns };
}

export const refuse = (status: number, message: string, more: Json = {}): FakeReply => ({
  status,
  body: { error: { message, ...more } },
});

export const chunk = (delta: Json, finish_reason: string | null = null): Json => ({
  choices: [{ index: 0, delta, finish_reason }],
});
