import type { AssistantMessage, Message, ModelRequest } from "../../core/ports/model.js";
import { isObject, type Json } from "./json.js";
import { type Detail, nativeForm } from "./protocol.js";

/** Stands where a message must be, and may not be empty. */
const NOTHING = "…";
/** The fields of the protocols themselves. Any other is a provider's own, which another server may refuse. */
const STANDARD = new Set([
  ...["role", "content", "tool_calls", "id", "type", "function", "name", "arguments", "call_id", "text", "input"],
  ...["thinking", "signature", "data", "summary", "encrypted_content"],
]);
/** Providers stream these, and refuse them in a request. */
const NEVER_RESENT = ["channel", "annotations", "executed_tools"];
const WANTS_STRICT_TURNS = /(mi[sx]|dev|code|mini|magi|pix)s?tral/i;

/** The history in a form that the server takes, given what it has refused so far. */
export function resendableHistory({ messages, model }: ModelRequest, refused: ReadonlySet<Detail>): Message[] {
  const unwanted = [...NEVER_RESENT, ...[...refused].flatMap((detail) => /^field:(.+)/.exec(detail)?.[1] ?? [])];
  const mended = messages.map((message): Message => {
    if (message.role === "assistant") return resendableReply(message, refused.has("signed-reasoning"));
    if (message.role === "user" && refused.has("images")) return { ...message, images: [] };
    return message.text.trim() ? message : { ...message, text: NOTHING };
  });
  const ordered = refused.has("turn-order") || WANTS_STRICT_TURNS.test(model) ? inStrictTurns(mended) : mended;
  const reasons = refused.has("no-reasoning") || extraFields(ordered).includes("reasoning_content");
  return ordered.map((message) => {
    if (message.role !== "assistant") return message;
    // DeepSeek wants its reasoning on every reply, even on one that had none.
    const chat = { ...(reasons && { reasoning_content: "" }), ...nativeForm<Json>(message, "chat") };
    return { ...message, native: withoutFields({ ...(message.native as Json), chat }, unwanted) };
  });
}

/** The names of the providers' own fields in the replies of this history. */
export function extraFields(messages: Message[]): string[] {
  const parts = messages.flatMap((message) =>
    message.role === "assistant" && isObject(message.native) ? Object.values(message.native).flat() : [],
  );
  const calls = parts.filter(isObject).flatMap((part) => part.tool_calls ?? []);
  const names = [...parts, ...calls].filter(isObject).flatMap(Object.keys);
  return [...new Set(names)].filter((name) => !STANDARD.has(name));
}

function withoutFields(native: Json, names: string[]): Json {
  const without = (part: unknown): unknown => {
    if (Array.isArray(part)) return part.map(without);
    if (!isObject(part)) return part;
    const kept = Object.entries(part).filter(([name]) => !names.includes(name));
    return Object.fromEntries(kept.map(([name, value]) => [name, name === "tool_calls" ? without(value) : value]));
  };
  return Object.fromEntries(Object.entries(native).map(([api, form]) => [api, without(form)]));
}

/** Leaves out what was half written, and the signatures that no longer hold. Reasoning in plain text always stays. */
function resendableReply(message: AssistantMessage, signaturesRefused: boolean): AssistantMessage {
  const chat = nativeForm<Json>(message, "chat") ?? {};
  if (message.unfinished) {
    const { reasoning_content } = chat;
    const native = reasoning_content === undefined ? {} : { chat: { reasoning_content } };
    return { ...message, text: message.text.trim() ? message.text : NOTHING, native };
  }
  if (!signaturesRefused && !message.afterShortening) return message;
  // Only Anthropic ties a signature to all that came before it. Gemini refuses a call that has lost its own.
  const isClaude = "thinking_blocks" in chat || JSON.stringify(chat.reasoning_details ?? "").includes('"anthropic');
  const signed = isClaude ? ["reasoning", "reasoning_details", "thinking_blocks"] : [];
  const responses = signaturesRefused ? undefined : nativeForm(message, "responses");
  return { ...message, native: { ...withoutFields({ chat }, signed), responses } };
}

/** Some chat templates take a user's message only after a reply. */
function inStrictTurns(messages: Message[]): Message[] {
  const ordered: Message[] = [];
  for (const message of messages) {
    const last = ordered.at(-1);
    if (message.role === "user" && last?.role === "user") {
      const images = [...(last.images ?? []), ...(message.images ?? [])];
      ordered.splice(-1, 1, { role: "user", text: `${last.text}\n\n${message.text}`, images });
    } else if (message.role === "user" && last?.role === "tool") {
      // A tool's result can hold no image, and a maintainer's words must not pass for a command's output.
      if (message.isNotice && !message.images?.length)
        ordered.splice(-1, 1, { ...last, text: `${last.text}\n\n${message.text}` });
      else ordered.push({ role: "assistant", text: NOTHING, calls: [] }, message);
    } else ordered.push(message);
  }
  return ordered;
}
