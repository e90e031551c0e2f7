import type { ModelFailure, ModelReply, ModelRequest } from "../../core/ports/model.js";

const CHARACTERS_PER_TOKEN = 4;
/** Ollama's default, below which no server drops anything. */
const SMALLEST_WINDOW = 4096;

function estimateTokens({ messages, tools }: ModelRequest): number {
  const texts = messages.flatMap((message) => [
    message.text,
    ...(message.role === "assistant" ? message.calls.map((call) => call.arguments) : []),
  ]);
  return Math.ceil(texts.reduce((sum, text) => sum + text.length, JSON.stringify(tools).length) / CHARACTERS_PER_TOKEN);
}

/** Ollama would not refuse such a request: it would silently drop the oldest messages, and the task with them. */
export function overflowBeforeSending(request: ModelRequest, window: number | undefined): ModelFailure | undefined {
  if (window === undefined || estimateTokens(request) < window) return undefined;
  const message = `The conversation is longer than LLM_CONTEXT_TOKENS (${window}). Raise it, and the server's window too.`;
  return { kind: "failure", cause: "overflow", message, maybeBilled: false };
}

/** What a server of one's own does without a word, and only its token counts give away. */
export function silentLoss(request: ModelRequest, reply: ModelReply): string | undefined {
  return droppedHistory(request, reply) ?? droppedTools(request, reply) ?? endedEarly(request, reply);
}

function droppedHistory(request: ModelRequest, { usage }: ModelReply): string | undefined {
  const sent = estimateTokens(request);
  if (!usage || sent <= SMALLEST_WINDOW || usage.inputTokens > sent / 2) return undefined;
  return (
    `The server read ${usage.inputTokens} of about ${sent} tokens, so it seems to drop history. ` +
    "Raise its window (OLLAMA_CONTEXT_LENGTH on Ollama), and set LLM_CONTEXT_TOKENS to match."
  );
}

/** llama.cpp leaves the tools out when the model's chat template has no place for them. */
function droppedTools(request: ModelRequest, { usage, message }: ModelReply): string | undefined {
  const history = estimateTokens({ ...request, tools: [] });
  const tools = estimateTokens(request) - history;
  // Beside a long history, the tools are within the estimate's error.
  if (!usage || message.calls.length > 0 || request.tools.length === 0 || tools < history / 2) return undefined;
  if (Math.abs(usage.inputTokens - history) > tools / 4) return undefined;
  return (
    `The server read ${usage.inputTokens} of about ${history + tools} tokens, so it seems not to show the model its tools. ` +
    "Give it a chat template with tools, or set LLM_API=text."
  );
}

/** llama.cpp reports a full window as it does a used-up allowance. */
function endedEarly({ maxOutputTokens }: ModelRequest, { usage, cutOff }: ModelReply): string | undefined {
  if (!usage || !cutOff || usage.outputTokens >= maxOutputTokens * 0.9) return undefined;
  return (
    `The server cut a reply off after ${usage.outputTokens} of ${maxOutputTokens} tokens, at ` +
    `${usage.inputTokens + usage.outputTokens} in all. Raise its window or its own limit on replies.`
  );
}
