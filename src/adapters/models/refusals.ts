import type { ModelFailure, ModelRequest } from "../../core/ports/model.js";
import { delayOf } from "./delays.js";
import type { Endpoint } from "./endpoint.js";
import type { Json } from "./json.js";
import { servedName } from "./providers.js";

/** An error in the provider's own words. */
export interface ProviderRefusal {
  kind: "refusal";
  error: Json & { message: string };
  /** Absent when the error came inside a reply that had begun. */
  http?: { status: number; headers: Headers };
  /** The model had written something by then, which the provider may bill. */
  afterOutput?: boolean;
}

type Diagnosis = Pick<ModelFailure, "cause" | "ofRepository"> & { advice: string };

const LONGEST_WORDS = 4000;
const OVERFLOW = new RegExp(
  [
    "context_length_exceeded",
    "maximum (context|prompt) length is",
    "exceeds? (the )?(context window|context limit|available context size)",
    "(prompt|input) is too long",
    "input token count.{0,100}exceeds the maximum",
    "exceed_context_size_error",
    "request[_ ]too[_ ]large",
  ].join("|"),
  "i",
);
const NO_CREDIT =
  /insufficient[_ ](quota|balance|credits?|funds)|credit balance is too low|billing_(hard_limit|error|not_active)|specified .{0,20}usage limits|spending limit/i;
/** Gemini's words for a model that the account's plan leaves out. */
const NO_QUOTA_FOR_MODEL = /\blimit: 0\b/i;
const UNKNOWN_MODEL =
  /model_(not_found|decommissioned)|(invalid|unknown|no such)[_ ]model|not a valid model|\bmodel\b.{0,120}(not (exist|found)|decommissioned|retired)|access to (the )?model/i;
const MALFORMED_CALL =
  /tool_use_failed|output_parse_failed|malformed_function_call|(error parsing|failed to parse) tool call/i;
const FLAGGED = /flagged|moderation|content[_ ](policy|filter)/i;

/** An error inside a stream has no status, but its code or type stands for one. */
const STATUS_OF_CODE: [number, RegExp][] = [
  [429, /rate_?limit|resource_exhausted/i],
  [401, /authentication|invalid_api_key|permission_(error|denied)/i],
  [404, /not_found/i],
  [400, /invalid_(request|prompt|image|argument)/i],
];

/** All that the provider said. OpenRouter keeps the upstream error under `metadata`. */
export function wordsOf({ error }: ProviderRefusal): string {
  const parts = [error.message, error.code, error.type, error.status, error.param, JSON.stringify(error.metadata)];
  return parts.map((part) => String(part ?? "").slice(0, LONGEST_WORDS)).join(" ");
}

export function statusOf(refusal: ProviderRefusal): number {
  if (refusal.http) return refusal.http.status;
  const { code, status, status_code } = refusal.error;
  const stated = [code, status, status_code].map(Number).find((number) => number >= 400 && number < 600);
  return stated ?? STATUS_OF_CODE.find(([, pattern]) => pattern.test(wordsOf(refusal)))?.[0] ?? 500;
}

export function isOverflow(refusal: ProviderRefusal): boolean {
  return statusOf(refusal) === 413 || OVERFLOW.test(wordsOf(refusal));
}

export function isOutOfCredit(refusal: ProviderRefusal): boolean {
  const words = wordsOf(refusal);
  if (statusOf(refusal) === 402 || NO_CREDIT.test(words) || NO_QUOTA_FOR_MODEL.test(words)) return true;
  // Gemini words its limit for one minute as OpenAI does an empty account, but says when to come back.
  return (
    /exceeded your current quota/i.test(words) && delayOf(refusal) === undefined && !/RESOURCE_EXHAUSTED/.test(words)
  );
}

/** The request was fine: it is the model's own tool call that the provider could not read. */
export function isMalformedCall(refusal: ProviderRefusal): boolean {
  return MALFORMED_CALL.test(wordsOf(refusal));
}

/** The most tokens that one request may have, where an overflow states it: the window, or the account's limit a minute. */
export function statedWindow(refusal: ProviderRefusal): number | undefined {
  if (!isOverflow(refusal)) return undefined;
  const { n_ctx, message } = refusal.error;
  return Number(n_ctx ?? /(?:maximum context length is|\(TPM\): Limit) (\d+)/i.exec(message)?.[1]) || undefined;
}

export function failureOf(refusal: ProviderRefusal, request: ModelRequest, endpoint: Endpoint): ModelFailure {
  const delay = delayOf(refusal);
  const { advice, ...diagnosis } = diagnose(refusal, request, endpoint);
  return {
    kind: "failure",
    ...diagnosis,
    message: `${advice} The provider said${refusal.http ? ` (${refusal.http.status})` : ""}: ${refusal.error.message}`,
    maybeBilled: refusal.afterOutput ?? false,
    ...(diagnosis.cause === "transient" && delay !== undefined && { retryAfterSeconds: delay }),
  };
}

/** What is wrong with a model that one repository chose must not hold up the others. */
export function isRepositoryChoice({ model }: ModelRequest, { provider, defaultModel }: Endpoint): boolean {
  return defaultModel === undefined || model !== servedName(provider, defaultModel);
}

const operator = (advice: string): Diagnosis => ({ cause: "blocked", advice });
const maintainer = (advice: string): Diagnosis => ({ cause: "blocked", ofRepository: true, advice });

function diagnose(refusal: ProviderRefusal, request: ModelRequest, endpoint: Endpoint): Diagnosis {
  const [status, words] = [statusOf(refusal), wordsOf(refusal)];
  const isChosen = isRepositoryChoice(request, endpoint);
  const passing = (advice: string): Diagnosis => ({
    cause: "transient",
    ...(isChosen && { ofRepository: true }),
    advice,
  });
  if (isChosen && NO_QUOTA_FOR_MODEL.test(words) && status !== 402 && !NO_CREDIT.test(words))
    return maintainer(
      "The provider's account has no quota for this model. Choose another `model` in .github/fix-me.yml.",
    );
  if (isOutOfCredit(refusal))
    return operator("The model provider's account has no credit left. The operator must add some, or raise its quota.");
  if (isOverflow(refusal)) {
    const advice = /\(TPM\)/.test(words)
      ? "One request is larger than the account's limit on tokens a minute. The operator can have it raised."
      : "The conversation is too long. Choose a `model` with a larger context window.";
    return { cause: "overflow", advice };
  }
  if (status === 429) return passing("The model's provider is limiting the rate of requests.");
  // llama.cpp answers 500 to tools that it was not started for.
  if ([408, 409, 425, 498].includes(status) || (status >= 500 && !words.includes("--jinja")))
    return passing("The model's provider is busy or down.");
  if (FLAGGED.test(words))
    return { cause: "final", advice: "The provider's content filter refused the request. Reword the issue." };
  return mendable(status, words, request, endpoint) ?? { cause: "final", advice: "The provider refused the request." };
}

function mendable(status: number, words: string, request: ModelRequest, endpoint: Endpoint): Diagnosis | undefined {
  const { api } = endpoint;
  const isChosen = isRepositoryChoice(request, endpoint);
  const chooser = isChosen ? maintainer : operator;
  if (status < 400) return operator("The model's server redirects elsewhere. Set LLM_BASE_URL to the final address.");
  if (api !== "responses" && /v1\/responses|responses api/i.test(words))
    return chooser("This model needs the Responses API. Set LLM_API=responses.");
  const unknownModel = chooser(
    isChosen
      ? "The provider does not offer this model. Check `model` in .github/fix-me.yml."
      : "The model or its address was not found. Check LLM_MODEL, LLM_BASE_URL and LLM_API.",
  );
  if (UNKNOWN_MODEL.test(words)) return unknownModel;
  if (status === 401 || status === 403 || /api.key/i.test(words)) {
    return (status === 403 ? chooser : operator)(
      endpoint.apiKey
        ? "The provider refused the key. Check LLM_API_KEY, and that it may use this model."
        : "The model's server wants a key. Set LLM_API_KEY; OPENAI_API_KEY is sent to OpenAI alone.",
    );
  }
  if (request.temperature !== undefined && /temperature/i.test(words))
    return maintainer("The model refuses this `temperature`. Remove it from `agents` in .github/fix-me.yml.");
  if (request.reasoningEffort && /reasoning|effort|thinking/i.test(words))
    return maintainer(
      "The model refuses this `reasoning_effort`. Change or remove it under `agents` in .github/fix-me.yml.",
    );
  if (api === "chat" && /reasoning_effort/.test(words))
    return chooser("This model takes tools only through the Responses API. Set LLM_API=responses.");
  if (/max_?(completion_|output_?)?tokens/i.test(words))
    return maintainer("The model refuses this `max_output_tokens`. Change it under `agents` in .github/fix-me.yml.");
  if (/enable-auto-tool-choice|--jinja|support (tool|function)|(tools?|calling|tool use) (is|are) not/i.test(words))
    return chooser("The server takes no tool calls for this model. Turn them on there, or set LLM_API=text.");
  return status === 404 || status === 405 ? unknownModel : undefined;
}
