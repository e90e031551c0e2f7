import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { chatEvents, type Json, messagesEvents, responsesEvents, type Said } from "./provider-events.js";

export interface SeenRequest {
  path: string;
  body: Json;
  headers: IncomingHttpHeaders;
  /** The names of the tools on offer. */
  tools: string[];
  /** The history, whatever the protocol. A tool's result has the role `tool`. */
  messages: { role: string; text: string }[];
}

interface Delivery {
  /** Stop just before the reply's end: go silent, drop the connection, or close it as if all were well. */
  breakOff?: "silence" | "reset" | "close";
  /** Send only SSE comments for this long first. */
  thinkMs?: number;
}

export interface SpokenReply extends Delivery {
  text?: string;
  calls?: { name: string; arguments: object | string }[];
  /** By default, four characters make a token. */
  usage?: { input: number; output: number; cached?: number } | null;
  cutOff?: boolean;
}

export type FakeReply =
  | SpokenReply
  /** These very events. */
  | (Delivery & { events: Json[] })
  | { status: number; body: unknown; headers?: Record<string, string> }
  /** Not even headers. */
  | { silent: true };

export interface Provider {
  env: { LLM_BASE_URL: string; LLM_API_KEY: string; LLM_MODEL: string };
  requests: SeenRequest[];
  close(): Promise<void>;
}

/** A model provider on loopback that speaks chat completions, Responses and Anthropic's Messages. */
export async function startProvider(
  respond: (request: SeenRequest) => FakeReply | Promise<FakeReply>,
): Promise<Provider> {
  const requests: SeenRequest[] = [];
  const server = createServer(async (incoming, response) => {
    try {
      const request = see(incoming.url ?? "", (await json(incoming)) as Json, incoming.headers);
      const number = requests.push(request);
      await deliver(await respond(request), request, number, response);
    } catch (error) {
      // A 400 is never retried, so a broken script fails its test at once.
      response.statusCode = 400;
      response.end(JSON.stringify({ error: { message: `The fake provider's script threw: ${error}` } }));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return {
    env: { LLM_BASE_URL: `http://127.0.0.1:${port}/v1`, LLM_API_KEY: "sk-fake-provider-key", LLM_MODEL: "gpt-4.1" },
    requests,
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}

function see(path: string, body: Json, headers: IncomingHttpHeaders): SeenRequest {
  const tools = ((body.tools ?? []) as Json[]).map((tool) => String(((tool.function ?? tool) as Json).name));
  const messages = ((body.messages ?? body.input) as Json[]).map((item) =>
    item.type === "function_call_output"
      ? { role: "tool", text: textOf(item.output) }
      : { role: String(item.role ?? "assistant"), text: textOf(item.content) },
  );
  return { path, body, headers, tools, messages };
}

function textOf(content: unknown): string {
  if (!Array.isArray(content)) return String(content ?? "");
  return content.flatMap((part: Json) => part.text ?? part.content ?? []).join("\n");
}

async function deliver(reply: FakeReply, request: SeenRequest, number: number, response: ServerResponse) {
  if ("silent" in reply) return;
  if ("status" in reply) {
    response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
    response.end(typeof reply.body === "string" ? reply.body : JSON.stringify(reply.body));
    return;
  }
  const isChat = request.path.endsWith("/chat/completions");
  const speak = isChat ? chatEvents : request.path.endsWith("/responses") ? responsesEvents : messagesEvents;
  const events = "events" in reply ? reply.events : speak(fillIn(reply, request, number), request.body);
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const end = Date.now() + (reply.thinkMs ?? 0); Date.now() < end && !response.destroyed; await sleep(20)) {
    response.write(": thinking\n\n");
  }
  const frames = events.map((event) => `${isChat ? "" : `event: ${event.type}\n`}data: ${JSON.stringify(event)}\n\n`);
  // Every protocol's last two events hold its ending and its usage.
  for (const frame of reply.breakOff ? frames.slice(0, -2) : frames) response.write(frame);
  if (reply.breakOff === "reset") response.write(":\n\n", () => response.destroy());
  else if (reply.breakOff !== "silence") response.end(isChat && !reply.breakOff ? "data: [DONE]\n\n" : "");
}

function fillIn(reply: SpokenReply, { body }: SeenRequest, number: number): Said {
  const text = reply.text ?? "";
  const calls = (reply.calls ?? []).map((call, index) => ({
    id: `call_${number}_${index}`,
    name: call.name,
    arguments: typeof call.arguments === "string" ? call.arguments : JSON.stringify(call.arguments),
  }));
  const tokens = (...values: unknown[]) => Math.ceil(JSON.stringify(values).length / 4);
  const counted = { input: tokens(body.messages ?? body.input, body.tools), output: tokens(text, calls) };
  const usage = reply.usage === null ? null : { cached: 0, ...(reply.usage ?? counted) };
  return { text, calls, usage, cutOff: reply.cutOff ?? false };
}
