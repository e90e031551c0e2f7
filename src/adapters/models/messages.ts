import type Anthropic from "@anthropic-ai/sdk";
import { z } from "zod";
import type { Message, ModelFailure, ModelReply, ModelRequest, ToolCall, Usage } from "../../core/ports/model.js";
import type { Endpoint } from "./endpoint.js";
import { providerFetch } from "./http.js";
import { isObject, type Json, resendable } from "./json.js";
import { FILTERED, nativeForm, type Protocol, UNFINISHED } from "./protocol.js";

const count = z.number().min(0);
const usageSchema = z.object({
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count.nullish(),
  cache_creation_input_tokens: count.nullish(),
  output_tokens_details: z.object({ thinking_tokens: count.nullish() }).nullish(),
});
const blockSchema = z.looseObject({ type: z.string() });
const deltaSchema = z.object({ index: count, delta: blockSchema });
const callSchema = z.object({
  id: z.string(),
  name: z.string(),
  input: z.unknown(),
  partial_json: z.string().optional(),
});

const WINDOW_FULL: ModelFailure = {
  kind: "failure",
  cause: "overflow",
  message: "The model's context window filled up during its reply. Choose a `model` with a larger window.",
  maybeBilled: true,
};

/** Anthropic's own API: unlike its OpenAI-compatible one, it caches prompts. */
export function messagesProtocol(endpoint: Endpoint): Protocol {
  return {
    async send(request, _refused, signal) {
      const response = await providerFetch(`${endpoint.baseUrl.replace(/\/v1$/, "")}/v1/messages`, {
        method: "POST",
        headers: headersFor(endpoint),
        body: JSON.stringify(bodyOf(request)),
        signal,
      }).catch((cause: unknown) => {
        throw new Error("The request failed.", { cause });
      });
      if (response.ok) return response;
      const { status, headers } = response;
      throw Object.assign(new Error("The request was refused."), { status, headers, error: await response.json() });
    },
    read,
  };
}

function headersFor({ apiKey, provider }: Endpoint): Headers {
  const headers = new Headers({ "content-type": "application/json", "anthropic-version": "2023-06-01" });
  if (apiKey) headers.set("authorization", `Bearer ${apiKey}`);
  // These often hold a secret, so no other host is sent them.
  const custom = provider?.id === "anthropic" ? (process.env.ANTHROPIC_CUSTOM_HEADERS ?? "") : "";
  for (const [, name = "", value = ""] of custom.matchAll(/^\s*([\w-]+)\s*:(.*)$/gm)) headers.set(name, value);
  return headers;
}

function bodyOf(request: ModelRequest): Anthropic.MessageCreateParamsStreaming {
  const cache_control = { type: "ephemeral" } as const;
  const system = request.messages.flatMap((message) => (message.role === "system" ? message.text : [])).join("\n\n");
  const effort = request.reasoningEffort === "minimal" ? "low" : request.reasoningEffort;
  return {
    model: request.model,
    // Marked apart from the history, so that other attempts, and a shortened history, still find it in the cache.
    ...(system && { system: [{ type: "text", text: system, cache_control }] }),
    messages: turnsOf(request.messages),
    tools: request.tools.map(({ name, description, parameters }) => ({
      name,
      description,
      input_schema: { ...parameters, type: "object" },
    })),
    max_tokens: request.maxOutputTokens,
    ...(request.temperature !== undefined && { temperature: request.temperature }),
    ...(effort === "none" && { thinking: { type: "disabled" } }),
    ...(effort &&
      effort !== "none" && {
        thinking: { type: "adaptive" },
        output_config: { effort: effort as Anthropic.OutputConfig["effort"] },
      }),
    cache_control,
    stream: true,
  };
}

/** The results of one turn's calls must share a message, and no message may be empty. */
function turnsOf(messages: Message[]): Anthropic.MessageParam[] {
  const turns: { role: "user" | "assistant"; content: Anthropic.ContentBlockParam[] }[] = [];
  for (const message of messages) {
    const role = message.role === "assistant" ? "assistant" : "user";
    const content = blocksOf(message).filter((block) => block.type !== "text" || block.text.trim());
    const last = turns.at(-1);
    if (last?.role === role) last.content.push(...content);
    else if (content.length > 0) turns.push({ role, content });
  }
  return turns;
}

function blocksOf(message: Message): Anthropic.ContentBlockParam[] {
  const text = { type: "text", text: message.text } as const;
  switch (message.role) {
    case "system":
      return [];
    case "tool":
      return [{ type: "tool_result", tool_use_id: message.callId, content: message.text }];
    case "assistant":
      return nativeForm<Anthropic.ContentBlockParam[]>(message, "messages") ?? [text, ...message.calls.map(toolUse)];
    case "user": {
      const images = (message.images ?? []).map(({ mediaType, base64 }): Anthropic.ImageBlockParam => {
        const media_type = mediaType as Anthropic.Base64ImageSource["media_type"];
        return { type: "image", source: { type: "base64", media_type, data: base64 } };
      });
      return [text, ...images];
    }
  }
}

function toolUse(call: ToolCall): Anthropic.ToolUseBlockParam {
  return { type: "tool_use", id: call.id, name: call.name, input: JSON.parse(resendable(call.arguments)) };
}

function read(events: Json[]): ModelReply | ModelFailure {
  const whole = events.find((event) => event.type === "message") ?? assemble(events);
  if (!whole?.stop_reason) return UNFINISHED;
  if (whole.stop_reason === "model_context_window_exceeded") return WINDOW_FULL;
  if (whole.stop_reason === "refusal") return FILTERED;
  const blocks = z.array(blockSchema).parse(whole.content);
  const text = blocks.flatMap((block) => (block.type === "text" ? String(block.text) : [])).join("\n");
  const calls = blocks.filter((block) => block.type === "tool_use").map(callOf);
  const native = blocks.map((block) => (block.type === "tool_use" ? toolUse(callOf(block)) : block));
  return {
    kind: "reply",
    message: { role: "assistant", text, calls, native: { messages: text.trim() || calls.length > 0 ? native : [] } },
    usage: usageOf(whole.usage),
    cutOff: whole.stop_reason === "max_tokens",
  };
}

/** Half-written arguments are left as they are, so that they go back to the model as an error. */
function assemble(events: Json[]): Json | undefined {
  const content: Json[] = [];
  const usage: Json = {};
  let ending: unknown;
  for (const event of events) {
    const counts = isObject(event.message) ? event.message.usage : event.usage;
    for (const [name, value] of Object.entries(counts ?? {})) usage[name] = value ?? usage[name];
    if (event.type === "content_block_start") content.push(blockSchema.parse(event.content_block));
    if (event.type === "content_block_delta") {
      const { index, delta } = deltaSchema.parse(event);
      const block = content[index] ?? {};
      for (const [field, piece] of Object.entries(delta)) {
        if (field !== "type" && typeof piece === "string") block[field] = `${block[field] ?? ""}${piece}`;
      }
    }
    if (event.type === "message_delta" && isObject(event.delta)) ending = event.delta.stop_reason;
    if (event.type === "message_stop") return { content, usage, stop_reason: ending };
  }
  return undefined;
}

function callOf(block: Json): ToolCall {
  const { id, name, input, partial_json } = callSchema.parse(block);
  return { id, name, arguments: partial_json || JSON.stringify(input ?? {}) };
}

function usageOf(reported: unknown): Usage | null {
  const usage = usageSchema.safeParse(reported).data;
  if (!usage) return null;
  const cachedTokens = usage.cache_read_input_tokens ?? 0;
  const cacheWriteTokens = usage.cache_creation_input_tokens ?? 0;
  return {
    inputTokens: usage.input_tokens + cachedTokens + cacheWriteTokens,
    outputTokens: usage.output_tokens,
    cachedTokens,
    cacheWriteTokens,
    reasoningTokens: usage.output_tokens_details?.thinking_tokens ?? 0,
  };
}
