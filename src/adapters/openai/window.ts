import type { ModelFailure, ModelRequest, Usage } from "../../core/ports/model.js";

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

export function droppedHistory(request: ModelRequest, usage: Usage | null): string | undefined {
  const sent = estimateTokens(request);
  if (!usage || sent <= SMALLEST_WINDOW || usage.inputTokens > sent / 2) return undefined;
  return (
    `The server read ${usage.inputTokens} of about ${sent} tokens, so it seems to drop history. ` +
    "Raise its window (OLLAMA_CONTEXT_LENGTH on Ollama), and set LLM_CONTEXT_TOKENS to match."
  );
}
