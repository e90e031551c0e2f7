import { randomUUID } from "node:crypto";
import type { AssistantMessage, Image, ModelFailure, ModelReply, ModelRequest } from "../../core/ports/model.js";
import { isObject, type Json } from "./json.js";
import type { Api } from "./providers.js";

/** A part of a request that no user chose, and that is given up when a server refuses it. */
export type Detail =
  | "cap-field"
  | "stream-options"
  | "encrypted-reasoning"
  | "images"
  /** A user's message after a tool's, or after another user's. */
  | "turn-order"
  | "signed-reasoning"
  /** A reply without `reasoning_content`. */
  | "no-reasoning"
  /** A provider's own field of a reply. */
  | `field:${string}`;

/** One wire format. Deadlines, limits and errors are the same for all, and are not its concern. */
export interface Protocol {
  send(request: ModelRequest, refused: ReadonlySet<Detail>, signal: AbortSignal): Promise<Response>;
  /** Takes a stream's events, or a plain JSON answer as the only event. Throws when they are malformed. */
  read(events: Json[], request: ModelRequest): ModelReply | ModelFailure;
}

export const UNFINISHED: ModelFailure = {
  kind: "failure",
  cause: "transient",
  message: "The model's reply broke off before its end.",
  maybeBilled: true,
};

export const FILTERED: ModelFailure = {
  kind: "failure",
  cause: "final",
  message: "The provider's content filter stopped the reply. Reword the issue, or choose another `model`.",
  maybeBilled: true,
};

/** A reply whose tool call the provider could not read, and so did not pass on. */
export function malformedReply(reason: string): ModelReply {
  const message: AssistantMessage = { role: "assistant", text: "", calls: [] };
  return { kind: "reply", message, usage: null, cutOff: false, malformed: reason };
}

/** A message's native form is kept under its protocol's name, because a run may resume under another `LLM_API`. */
export function nativeForm<Form>(message: AssistantMessage, api: Api): Form | undefined {
  return isObject(message.native) ? (message.native[api] as Form | undefined) : undefined;
}

/** For a call that came without one. */
export function newCallId(): string {
  return `call_${randomUUID().slice(0, 8)}`;
}

export function dataUrl(image: Image): string {
  return `data:${image.mediaType};base64,${image.base64}`;
}
