import type { Message, ModelRequest } from "../../core/ports/model.js";
import type { Detail } from "./protocol.js";
import type { Api } from "./providers.js";
import { isOverflow, type ProviderRefusal, statusOf, wordsOf } from "./refusals.js";
import { extraFields } from "./resend.js";

/** `lasting` is false when the fault lay in this one history, so that later requests should try the detail again. */
export interface RefusedDetail {
  detail: Detail;
  lasting: boolean;
}

const UNSUPPORTED =
  /unsupported|not support|n't support|unknown|unrecogni[sz]ed|unexpected|not (permitted|allowed)|extra_forbidden/i;
const OUT_OF_RANGE = /too (large|small)|at (most|least)|(greater|less) than|range|exceed/i;
const CANNOT_SEE = /(not|n't|only|that) support(ed)?\b(?!.*\b(format|type)s?\b)|not a multimodal|unknown variant/i;
const MISSING = /missing|required|must be (passed|provided|sent|included)/i;
const BAD_SIGNATURE =
  /thinking\W{0,3}block|redacted_thinking|signature.{0,40}thinking|invalid_encrypted_content|could not be (verified|decrypted)/i;
const BAD_ORDER =
  /\broles?\b.{0,80}\b(after|follow|alternate|order)|\buser\b.{0,40}\b(after|follow\w*)\b.{0,40}\btool|message_order/i;

const CHAT_OPTIONS: [Detail, RegExp][] = [
  ["stream-options", /stream_options|include_usage/],
  ["cap-field", /max_(completion_)?tokens/],
];
const OPTIONS: Record<Api, [Detail, RegExp][]> = {
  chat: CHAT_OPTIONS,
  text: CHAT_OPTIONS,
  responses: [["encrypted-reasoning", /encrypted.content/i]],
  messages: [],
};

/** The details of the request that the refusal may be about, likeliest first. */
export function refusedDetails(refusal: ProviderRefusal, { messages }: ModelRequest, api: Api): RefusedDetail[] {
  const words = wordsOf(refusal);
  const statuses = refusal.http ? [400, 404, 415, 422, 500] : [400];
  if (refusal.afterOutput || !statuses.includes(statusOf(refusal)) || isOverflow(refusal)) return [];
  const hasImages = messages.some((message) => message.role === "user" && message.images?.length);
  const images = hasImages && /image|vision|multimodal/i.test(words);
  const options = UNSUPPORTED.test(words) && !OUT_OF_RANGE.test(words) ? OPTIONS[api] : [];
  return [
    ...(images ? [{ detail: "images", lasting: CANNOT_SEE.test(words) } as const] : []),
    ...options.filter(([, mention]) => mention.test(words)).map(([detail]) => ({ detail, lasting: true })),
    ...inReplies(words, messages),
    ...(BAD_ORDER.test(words) && hasLooseTurns(messages) ? [{ detail: "turn-order", lasting: true } as const] : []),
  ];
}

function hasLooseTurns(messages: Message[]): boolean {
  return messages.some(({ role }, at) => role === "user" && ["user", "tool"].includes(messages[at - 1]?.role ?? ""));
}

function inReplies(words: string, messages: Message[]): RefusedDetail[] {
  if (!messages.some(({ role }) => role === "assistant")) return [];
  if (BAD_SIGNATURE.test(words)) return [{ detail: "signed-reasoning", lasting: false }];
  if (MISSING.test(words) && !UNSUPPORTED.test(words))
    return words.includes("reasoning_content") ? [{ detail: "no-reasoning", lasting: true }] : [];
  const named = new Set(words.split(/\W+/));
  return extraFields(messages)
    .filter((name) => named.has(name))
    .map((name) => ({ detail: `field:${name}`, lasting: true }));
}
