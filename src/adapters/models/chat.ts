import type {
  ChatCompletionCreateParamsStreaming,
  ChatCompletionMessageParam,
} from "openai/resources/chat/completions";
import type { ReasoningEffort } from "openai/resources/shared";
import { z } from "zod";
import type {
  AssistantMessage,
  Message,
  ModelFailure,
  ModelReply,
  ModelRequest,
  ToolCall,
  Usage,
} from "../../core/ports/model.js";
import { assemble, chunkSchema } from "./chat-stream.js";
import { createClient, type Endpoint } from "./endpoint.js";
import { type Json, resendable } from "./json.js";
import { type Detail, dataUrl, FILTERED, nativeForm, newCallId, type Protocol, UNFINISHED } from "./protocol.js";

const count = z.number().min(0);
const usageSchema = z.object({
  prompt_tokens: count.positive(),
  completion_tokens: count,
  total_tokens: count.nullish(),
  prompt_tokens_details: z.object({ cached_tokens: count.nullish(), cache_write_tokens: count.nullish() }).nullish(),
  completion_tokens_details: z.object({ reasoning_tokens: count.nullish() }).nullish(),
  cost: count.optional().catch(undefined),
  is_byok: z.boolean().nullish(),
  cost_details: z.object({ upstream_inference_cost: count.nullish() }).nullish(),
});

/** Gemini's words, which a router may pass on beside an ending of its own. */
const MALFORMED_ENDING = /MALFORMED_FUNCTION_CALL|UNEXPECTED_TOOL_CALL/i;
const BROKEN_ENDINGS = ["error", "abort", "insufficient_system_resource"];

export function chatProtocol(endpoint: Endpoint): Protocol {
  const client = createClient(endpoint);
  return {
    send: (request, refused, signal) =>
      client.chat.completions.create(bodyOf(request, endpoint, refused), { signal }).asResponse(),
    read,
  };
}

function bodyOf(
  request: ModelRequest,
  { provider }: Endpoint,
  refused: ReadonlySet<Detail>,
): ChatCompletionCreateParamsStreaming {
  // Elsewhere the older field comes first: Ollama would ignore the newer one, and so the cap, without a word.
  const prefersNewField = provider?.id === "openai" || provider?.id === "azure";
  const capField = prefersNewField === refused.has("cap-field") ? "max_tokens" : "max_completion_tokens";
  const cachesOnRequest = provider?.id === "openrouter" && request.model.includes("claude");
  return {
    model: request.model,
    messages: request.messages.map(messageOf),
    ...(request.tools.length > 0 && {
      tools: request.tools.map((tool) => ({ type: "function", function: { ...tool } })),
    }),
    [capField]: request.maxOutputTokens,
    temperature: request.temperature,
    reasoning_effort: request.reasoningEffort as ReasoningEffort | undefined,
    stream: true,
    ...(!refused.has("stream-options") && { stream_options: { include_usage: true } }),
    ...(cachesOnRequest && { cache_control: { type: "ephemeral" } }),
  };
}

function messageOf(message: Message): ChatCompletionMessageParam {
  switch (message.role) {
    case "system":
      return { role: "system", content: message.text };
    case "tool":
      return { role: "tool", tool_call_id: message.callId, content: message.text };
    case "assistant":
      return replyOf(message);
    case "user": {
      if (!message.images?.length) return { role: "user", content: message.text };
      const images = message.images.map((image) => ({
        type: "image_url" as const,
        image_url: { url: dataUrl(image) },
      }));
      return { role: "user", content: [{ type: "text", text: message.text }, ...images] };
    }
  }
}

/** Gemini and Mistral refuse a message with neither text nor calls. */
function replyOf(message: AssistantMessage): ChatCompletionMessageParam {
  const whole = { ...assistantMessage(message.text, message.calls), ...nativeForm<Json>(message, "chat") };
  return message.text.trim() || "tool_calls" in whole ? whole : { ...whole, content: "…" };
}

function assistantMessage(text: string, calls: (ToolCall & { extras?: Json })[]): ChatCompletionMessageParam {
  if (calls.length === 0) return { role: "assistant", content: text };
  return {
    role: "assistant",
    content: text || null,
    tool_calls: calls.map((call) => ({
      ...call.extras,
      id: call.id,
      type: "function",
      function: { name: call.name, arguments: resendable(call.arguments) },
    })),
  };
}

function read(events: Json[]): ModelReply | ModelFailure {
  const choices = events.flatMap((event) => chunkSchema.parse(event).choices ?? []);
  const last = choices.findLast((choice) => choice.finish_reason);
  const ending = last?.finish_reason;
  const malformed = MALFORMED_ENDING.exec(`${ending} ${last?.native_finish_reason}`)?.[0];
  if (!ending || (BROKEN_ENDINGS.includes(ending) && !malformed)) return UNFINISHED;
  if (ending.startsWith("content_filter") && !malformed) return FILTERED;
  const { text, extras, calls: assembled } = assemble(choices);
  const calls = assembled.map((call) => ({ ...call, id: call.id || newCallId() }));
  return {
    kind: "reply",
    message: {
      role: "assistant",
      text,
      calls: calls.map((call) => ({ id: call.id, name: call.name, arguments: call.arguments || "{}" })),
      native: { chat: { ...extras, ...assistantMessage(text, calls) } },
    },
    usage: usageOf(events.findLast((event) => event.usage)?.usage),
    cutOff: ending === "length" || ending === "model_length",
    ...(malformed && { malformed }),
  };
}

function usageOf(reported: unknown): Usage | null {
  const usage = usageSchema.safeParse(reported).data;
  if (!usage) return null;
  // With the operator's own upstream key, OpenRouter's `cost` is only its fee.
  const upstreamUsd = usage.is_byok ? (usage.cost_details?.upstream_inference_cost ?? 0) : 0;
  return {
    inputTokens: usage.prompt_tokens,
    // Some servers count reasoning in the grand total alone, and bill it all the same.
    outputTokens: Math.max(usage.completion_tokens, (usage.total_tokens ?? 0) - usage.prompt_tokens),
    cachedTokens: usage.prompt_tokens_details?.cached_tokens ?? 0,
    cacheWriteTokens: usage.prompt_tokens_details?.cache_write_tokens ?? 0,
    reasoningTokens: usage.completion_tokens_details?.reasoning_tokens ?? 0,
    ...(usage.cost !== undefined && { usd: usage.cost + upstreamUsd }),
  };
}
