import { z } from "zod";
import type { ToolCall } from "../../core/ports/model.js";
import { isObject, type Json } from "./json.js";

const callSchema = z.looseObject({
  index: z.number().nullish(),
  id: z.string().nullish(),
  function: z.object({ name: z.string().nullish(), arguments: z.unknown().optional() }).nullish(),
});
const deltaSchema = z.looseObject({
  content: z.union([z.string(), z.array(z.object({ text: z.string().optional() }))]).nullish(),
  tool_calls: z.array(callSchema).nullish(),
});
const choiceSchema = z.object({
  delta: deltaSchema.nullish(),
  message: deltaSchema.nullish(),
  finish_reason: z.string().nullish(),
  native_finish_reason: z.string().nullish(),
});
export const chunkSchema = z.object({ choices: z.array(choiceSchema).nullish() });

/** Fields whose text arrives in pieces. Any other string is repeated whole. */
const STREAMED_TEXT = new Set(["reasoning", "reasoning_content", "refusal", "text", "summary"]);

/** `extras` are the fields that only the provider understands, such as signatures. */
interface Assembled {
  text: string;
  extras: Json;
  calls: (ToolCall & { index: number | null | undefined; extras: Json })[];
}

export function assemble(choices: z.output<typeof choiceSchema>[]): Assembled {
  const message: Assembled = { text: "", extras: {}, calls: [] };
  for (const choice of choices) {
    const { content, tool_calls, ...extras } = choice.delta ?? choice.message ?? {};
    message.text += Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : (content ?? "");
    message.extras = merge(message.extras, extras);
    for (const piece of tool_calls ?? []) addToCalls(message.calls, piece);
  }
  return message;
}

function addToCalls(calls: Assembled["calls"], piece: z.output<typeof callSchema>): void {
  const { index, id, function: part, ...extras } = piece;
  let call = calls.findLast((open) => index == null || open.index === index);
  // Gemini numbers no call, or every call 0; there a new id, or a name with no number and no id, starts the next one.
  const startsAnother = id ? call?.id && call.id !== id : index == null && part?.name;
  if (!call || startsAnother) {
    call = { index, id: "", name: "", arguments: "", extras: {} };
    calls.push(call);
  }
  call.id ||= id ?? "";
  call.name ||= part?.name ?? "";
  call.arguments += isObject(part?.arguments) ? JSON.stringify(part.arguments) : (part?.arguments ?? "");
  call.extras = merge(call.extras, extras);
}

function merge(whole: Json, piece: Json): Json {
  const merged = { ...whole };
  for (const [key, value] of Object.entries(piece)) {
    const before = merged[key];
    if (value === null || (value === "" && before)) continue;
    if (Array.isArray(value)) merged[key] = value.reduce(append, Array.isArray(before) ? before : []);
    else if (isObject(value) && isObject(before)) merged[key] = merge(before, value);
    else merged[key] = STREAMED_TEXT.has(key) && typeof before === "string" ? before + value : value;
  }
  return merged;
}

/** OpenRouter streams one block of reasoning as many items, and its signature holds only for the joined text. */
function append(items: unknown[], item: unknown): unknown[] {
  const last = items.at(-1);
  const continues =
    isObject(last) &&
    isObject(item) &&
    (item.type === "reasoning.text" || item.type === "reasoning.summary") &&
    item.type === last.type &&
    item.index === last.index &&
    !last.signature;
  return continues ? items.with(-1, merge(last, item)) : [...items, item];
}
