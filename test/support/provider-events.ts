export type Json = Record<string, unknown>;

/** What the fake provider says, before it is put in a protocol's form. */
export interface Said {
  text: string;
  calls: { id: string; name: string; arguments: string }[];
  usage: { input: number; output: number; cached: number } | null;
  cutOff: boolean;
}

function halves(text: string): string[] {
  const middle = Math.ceil(text.length / 2);
  return [text.slice(0, middle), text.slice(middle)].filter(Boolean);
}

export function chatEvents({ text, calls, usage, cutOff }: Said, request: Json): Json[] {
  const head = { id: "chatcmpl-1", object: "chat.completion.chunk", model: request.model };
  const chunk = (delta: Json, finish_reason: string | null = null) => ({
    ...head,
    choices: [{ index: 0, delta, finish_reason }],
  });
  const counts = usage && {
    prompt_tokens: usage.input,
    completion_tokens: usage.output,
    prompt_tokens_details: { cached_tokens: usage.cached },
  };
  return [
    chunk({ role: "assistant", content: null, refusal: null }),
    ...halves(text).map((content) => chunk({ content })),
    ...calls.flatMap((call, index) => [
      chunk({ tool_calls: [{ index, id: call.id, type: "function", function: { name: call.name, arguments: "" } }] }),
      ...halves(call.arguments).map((part) => chunk({ tool_calls: [{ index, function: { arguments: part } }] })),
    ]),
    chunk({}, cutOff ? "length" : calls.length > 0 ? "tool_calls" : "stop"),
    { ...head, choices: [], usage: request.stream_options ? counts : null },
  ];
}

export function responsesEvents({ text, calls, usage, cutOff }: Said): Json[] {
  const output = [
    ...(text ? [{ type: "message", id: "msg_1", role: "assistant", content: [{ type: "output_text", text }] }] : []),
    ...calls.map((call) => ({ ...call, type: "function_call", id: `fc_${call.id}`, call_id: call.id })),
  ];
  const status = cutOff ? "incomplete" : "completed";
  const response = {
    status,
    output,
    error: null,
    incomplete_details: cutOff ? { reason: "max_output_tokens" } : null,
    usage: usage && {
      input_tokens: usage.input,
      output_tokens: usage.output,
      input_tokens_details: { cached_tokens: usage.cached },
    },
  };
  return [
    { type: "response.created", response: { status: "in_progress", output: [] } },
    ...halves(text).map((delta) => ({ type: "response.output_text.delta", output_index: 0, delta })),
    ...output.map((item, output_index) => ({ type: "response.output_item.done", output_index, item })),
    { type: `response.${status}`, response },
  ];
}

export function messagesEvents({ text, calls, usage, cutOff }: Said): Json[] {
  const blocks = [
    ...(text
      ? [
          {
            start: { type: "text", text: "" },
            deltas: halves(text).map((part) => ({ type: "text_delta", text: part })),
          },
        ]
      : []),
    ...calls.map((call) => ({
      start: { type: "tool_use", id: call.id, name: call.name, input: {} },
      deltas: halves(call.arguments).map((partial_json) => ({ type: "input_json_delta", partial_json })),
    })),
  ];
  const input = usage && { input_tokens: usage.input - usage.cached, cache_read_input_tokens: usage.cached };
  const stop_reason = cutOff ? "max_tokens" : calls.length > 0 ? "tool_use" : "end_turn";
  return [
    { type: "message_start", message: { role: "assistant", content: [], stop_reason: null, usage: input } },
    ...blocks.flatMap(({ start, deltas }, index) => [
      { type: "content_block_start", index, content_block: start },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason }, usage: usage && { output_tokens: usage.output } },
    { type: "message_stop" },
  ];
}
