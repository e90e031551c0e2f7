import type { ModelFailure, ModelRequest } from "../../core/ports/model.js";
import type { Json } from "./json.js";
import type { Detail } from "./protocol.js";
import type { Api } from "./providers.js";

/** An error in the provider's own words. */
export interface Refusal {
  kind: "refusal";
  error: Json & { message: string };
  /** Absent when the error came inside a reply that had begun. */
  http?: { status: number; headers: Headers };
}

const OVERFLOW = new RegExp(
  [
    "context_length_exceeded",
    "maximum (context|prompt) length is",
    "exceeds? (the )?(context window|context limit|available context size)",
    "(prompt|input) is too long",
    "input token count.*exceeds the maximum",
    "exceed_context_size_error",
    "request_too_large",
  ].join("|"),
  "i",
);
const NO_CREDIT = /insufficient_quota|credit balance is too low|billing_hard_limit/i;
const UNSUPPORTED =
  /unsupported|not support|n't support|unknown|unrecogni[sz]ed|unexpected|not (permitted|allowed)|extra_forbidden/i;
const OUT_OF_RANGE = /too (large|small)|at (most|least)|(greater|less) than|range|exceed/i;
const CANNOT_SEE = /(not|n't|only|that) support(ed)?\b(?!.*\b(format|type)s?\b)|not a multimodal|unknown variant/i;

const CHAT_DETAILS: [Detail, RegExp][] = [
  ["stream-options", /stream_options|include_usage/],
  ["cap-field", /max_(completion_)?tokens/],
];
const DETAILS: Record<Api, [Detail, RegExp][]> = {
  chat: CHAT_DETAILS,
  text: CHAT_DETAILS,
  responses: [["encrypted-reasoning", /encrypted.content/i]],
  messages: [],
};

/** All that the provider said. OpenRouter keeps the upstream error under `metadata`. */
function wordsOf({ error }: Refusal): string {
  return [error.message, error.code, error.type, error.param, JSON.stringify(error.metadata)].join(" ");
}

function statusOf(refusal: Refusal): number {
  if (refusal.http) return refusal.http.status;
  const code = Number(refusal.error.code);
  if (code >= 400 && code < 600) return code;
  return /invalid_(request|prompt|image)/.test(wordsOf(refusal)) ? 400 : 500;
}

/** The detail to give up, if that is all that was refused. One bad image is no reason to give up later ones. */
export function refusedDetail(
  refusal: Refusal,
  request: ModelRequest,
  api: Api,
): { detail: Detail; lasting: boolean } | undefined {
  const words = wordsOf(refusal);
  const status = refusal.http?.status ?? 0;
  if (![400, 404, 415, 422, 500].includes(status) || OVERFLOW.test(words)) return undefined;
  const hasImages = request.messages.some((message) => message.role === "user" && message.images?.length);
  if (hasImages && /image|vision|multimodal/i.test(words)) return { detail: "images", lasting: CANNOT_SEE.test(words) };
  if (!UNSUPPORTED.test(words) || OUT_OF_RANGE.test(words)) return undefined;
  const detail = DETAILS[api].find(([, mention]) => mention.test(words))?.[0];
  return detail && { detail, lasting: true };
}

/** The context window, where an overflow error states it. */
export function statedWindow({ error }: Refusal): number | undefined {
  return Number(error.n_ctx ?? /maximum context length is (\d+)/i.exec(error.message)?.[1]) || undefined;
}

export function failureOf(refusal: Refusal, request: ModelRequest, api: Api): ModelFailure {
  const { cause, advice } = diagnose(refusal, request, api);
  const retryAfterSeconds = refusal.http && retryAfter(refusal.http.headers);
  return {
    kind: "failure",
    cause,
    message: `${advice} The provider said${refusal.http ? ` (${refusal.http.status})` : ""}: ${refusal.error.message}`,
    maybeBilled: !refusal.http && cause !== "overflow",
    ...(cause === "transient" && retryAfterSeconds !== undefined && { retryAfterSeconds }),
  };
}

function diagnose(refusal: Refusal, request: ModelRequest, api: Api): { cause: ModelFailure["cause"]; advice: string } {
  const [status, words] = [statusOf(refusal), wordsOf(refusal)];
  if (status === 402 || NO_CREDIT.test(words)) {
    return { cause: "final", advice: "The model provider's account has no credit left. Add some, then try again." };
  }
  if (status === 413 || OVERFLOW.test(words)) {
    return {
      cause: "overflow",
      advice: "The conversation is too long. Choose a `model` with a larger context window.",
    };
  }
  // llama.cpp answers 500 to tools that it was not started for.
  if ([408, 409, 429].includes(status) || (status >= 500 && !words.includes("--jinja"))) {
    return { cause: "transient", advice: "The model's provider is busy or down. Try again later." };
  }
  return { cause: "final", advice: adviceOnRequest(status, words, request, api) };
}

function adviceOnRequest(status: number, words: string, request: ModelRequest, api: Api): string {
  if (status < 400) return "The model's server redirects elsewhere. Set LLM_BASE_URL to the final address.";
  if (status === 401 || status === 403 || /api.key/i.test(words)) {
    return "The provider refused the key. Check LLM_API_KEY, and that it may use this model.";
  }
  if (api !== "responses" && /v1\/responses|responses api/i.test(words)) {
    return "This model needs the Responses API. Set LLM_API=responses.";
  }
  if (request.temperature !== undefined && /temperature/i.test(words)) {
    return "The model refuses this `temperature`. Remove it from `agents` in .github/fix-me.yml.";
  }
  if (request.reasoningEffort && /reasoning|effort|thinking/i.test(words)) {
    return "The model refuses this `reasoning_effort`. Change or remove it under `agents` in .github/fix-me.yml.";
  }
  if (api === "chat" && /reasoning_effort/.test(words)) {
    return "This model takes tools only through the Responses API. Set LLM_API=responses.";
  }
  if (/max_?(completion_|output_?)?tokens/i.test(words)) {
    return "The model refuses this `max_output_tokens`. Change it under `agents` in .github/fix-me.yml.";
  }
  if (/enable-auto-tool-choice|--jinja|support (tool|function)|(tools?|calling|tool use) (is|are) not/i.test(words)) {
    return "The server takes no tool calls for this model. Turn them on there, or set LLM_API=text.";
  }
  if (status === 404)
    return "The model or its address was not found. Check `model`, LLM_MODEL, LLM_BASE_URL and LLM_API.";
  return "The provider refused the request. Check `model` and LLM_API.";
}

function retryAfter(headers: Headers): number | undefined {
  const milliseconds = Number.parseFloat(headers.get("retry-after-ms") ?? "");
  const value = headers.get("retry-after") ?? "";
  return [milliseconds / 1000, Number.parseFloat(value), (Date.parse(value) - Date.now()) / 1000].find(
    (wait) => wait >= 0,
  );
}
