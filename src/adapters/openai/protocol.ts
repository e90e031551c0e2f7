import { randomUUID } from "node:crypto";
import type { AssistantMessage, Image, ModelFailure, ModelReply, ModelRequest } from "../../core/ports/model.js";
import { isObject, type Json } from "./json.js";
import type { Api } from "./providers.js";

/** A part of a request that no user chose, and that is given up when a server refuses it. */
export type Detail = "cap-field" | "stream-options" | "encrypted-reasoning" | "images";

/** One wire format. Deadlines, limits and errors are the same for all, and are not its concern. */
export interface Protocol {
  send(request: ModelRequest, refused: ReadonlySet<Detail>, signal: AbortSignal): Promise<Response>;
  /** Takes a stream's events, or a plain JSON answer as the only event. Throws when they are malformed. */
  read(events: Json[], request: ModelRequest): ModelReply | ModelFailure;
}

export const UNFINISHED: ModelFailure = {
  kind: "failure",
  cause: "transient",
  message: "The model's reply broke off before its end. Try again.",
  maybeBilled: true,
};

export const FILTERED: ModelFailure = {
  kind: "failure",
  cause: "final",
  message: "The provider's content filter stopped the reply. Reword the issue, or choose another `model`.",
  maybeBilled: true,
};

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
