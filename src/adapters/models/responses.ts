import type { ResponseCreateParamsStreaming, ResponseInputItem } from "openai/resources/responses/responses";
import type { ReasoningEffort } from "openai/resources/shared";
import { z } from "zod";
import type { Message, ModelFailure, ModelReply, ModelRequest, Usage } from "../../core/ports/model.js";
import { createClient, type Endpoint } from "./endpoint.js";
import { isObject, type Json, resendable } from "./json.js";
import { type Detail, dataUrl, FILTERED, nativeForm, type Protocol, UNFINISHED } from "./protocol.js";

const count = z.number().min(0);
const usageSchema = z.object({
  input_tokens: count.positive(),
  output_tokens: count,
  input_tokens_details: z.object({ cached_tokens: count.nullish(), cache_write_tokens: count.nullish() }).nullish(),
  output_tokens_details: z.object({ reasoning_tokens: count.nullish() }).nullish(),
  cost: count.optional().catch(undefined),
});
const outputSchema = z.array(z.looseObject({ type: z.string() }));
const callSchema = z.object({ call_id: z.string(), name: z.string(), arguments: z.string() });
const contentSchema = z.array(z.object({ text: z.string().optional(), refusal: z.string().optional() }));

export function responsesProtocol(endpoint: Endpoint): Protocol {
  const client = createClient(endpoint);
  return {
    send: (request, refused, signal) => client.responses.create(bodyOf(request, refused), { signal }).asResponse(),
    read,
  };
}

function bodyOf(request: ModelRequest, refused: ReadonlySet<Detail>): ResponseCreateParamsStreaming {
  return {
    model: request.model,
    input: request.messages.flatMap(itemsOf),
    // Strict mode, the default here, would make every optional argument required.
    tools: request.tools.map((tool) => ({ type: "function", ...tool, strict: false })),
    max_output_tokens: request.maxOutputTokens,
    temperature: request.temperature,
    ...(request.reasoningEffort && { reasoning: { effort: request.reasoningEffort as ReasoningEffort } }),
    store: false,
    ...(!refused.has("encrypted-reasoning") && { include: ["reasoning.encrypted_content"] }),
    stream: true,
  };
}

function itemsOf(message: Message): ResponseInputItem[] {
  switch (message.role) {
    case "system":
      return [{ role: "system", content: message.text }];
    case "tool":
      return [{ type: "function_call_output", call_id: message.callId, output: message.text }];
    case "user": {
      const images = (message.images ?? []).map(
        (image) => ({ type: "input_image", image_url: dataUrl(image), detail: "auto" }) as const,
      );
      return [{ role: "user", content: [{ type: "input_text", text: message.text }, ...images] }];
    }
    case "assistant":
      return (
        nativeForm<ResponseInputItem[]>(message, "responses") ?? [
          ...(message.text.trim() ? [{ role: "assistant", content: message.text } as const] : []),
          ...message.calls.map(
            (call) =>
              ({
                type: "function_call",
                call_id: call.id,
                name: call.name,
                arguments: resendable(call.arguments),
              }) as const,
          ),
        ]
      );
  }
}

function read(events: Json[]): ModelReply | ModelFailure {
  const response = events
    .map((event) => (isObject(event.response) ? event.response : event))
    .findLast(({ status }) => status === "completed" || status === "incomplete");
  if (!response) return UNFINISHED;
  if (isObject(response.incomplete_details) && response.incomplete_details.reason === "content_filter") return FILTERED;
  const output = outputSchema.parse(response.output);
  const text = output
    .flatMap((item) => (item.type === "message" ? contentSchema.parse(item.content) : []))
    .map((part) => part.text ?? part.refusal ?? "")
    .join("\n");
  const calls = output
    .flatMap((item) => (item.type === "function_call" ? callSchema.parse(item) : []))
    .map((call) => ({ id: call.call_id, name: call.name, arguments: call.arguments }));
  // Reasoning that led to nothing is refused when it is sent back.
  const native = text.trim() || calls.length > 0 ? output : [];
  return {
    kind: "reply",
    message: { role: "assistant", text, calls, native: { responses: native } },
    usage: usageOf(response.usage),
    cutOff: response.status === "incomplete",
  };
}

function usageOf(reported: unknown): Usage | null {
  const usage = usageSchema.safeParse(reported).data;
  if (!usage) return null;
  return {
    inputTokens: usage.input_tokens,
    outputTokens: usage.output_tokens,
    cachedTokens: usage.input_tokens_details?.cached_tokens ?? 0,
    cacheWriteTokens: usage.input_tokens_details?.cache_write_tokens ?? 0,
    reasoningTokens: usage.output_tokens_details?.reasoning_tokens ?? 0,
    ...(usage.cost !== undefined && { usd: usage.cost }),
  };
}
