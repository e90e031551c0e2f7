import type { Model, ModelFailure, ModelReply, ModelRequest } from "../../core/ports/model.js";
import { chatProtocol } from "./chat.js";
import type { Endpoint } from "./endpoint.js";
import { exchange } from "./exchange.js";
import { messagesProtocol } from "./messages.js";
import { listedWindow, pricingOf } from "./pricing.js";
import { type Detail, malformedReply, type Protocol } from "./protocol.js";
import { type Api, servedName } from "./providers.js";
import { failureOf, isMalformedCall, isRepositoryChoice, statedWindow } from "./refusals.js";
import { refusedDetails } from "./refused-detail.js";
import { resendableHistory } from "./resend.js";
import { responsesProtocol } from "./responses.js";
import { textProtocol } from "./text-actions.js";
import { overflowBeforeSending, silentLoss } from "./window.js";

const PROTOCOLS: Record<Api, (endpoint: Endpoint) => Protocol> = {
  chat: chatProtocol,
  responses: responsesProtocol,
  messages: messagesProtocol,
  text: (endpoint) => textProtocol(chatProtocol(endpoint)),
};

const SEEING_FAMILIES =
  /(^|\/)(gpt-(4o|4\.\d|4-turbo|[5-9])|o[13](?!-mini)\b|o4|grok-4)|claude|gemini|pixtral|llava|llama-?4|vision|-vl\b/i;
const LONGEST_MESSAGE = 700;

/** What a server's refusals have shown about one of its models. */
interface Lessons {
  refused: Set<Detail>;
  window?: number;
}

export function openaiModel(endpoint: Endpoint): Model {
  const protocol = PROTOCOLS[endpoint.api](endpoint);
  const learned = new Map<string, Lessons>();

  function abilities(model: string): ReturnType<Model["abilities"]> {
    const lessons = learned.get(model);
    const known = endpoint.contextTokens ?? listedWindow(endpoint, model);
    return {
      contextTokens: lessons?.window ? Math.min(lessons.window, known ?? lessons.window) : (known ?? null),
      seesImages: !lessons?.refused.has("images") && (endpoint.seesImages ?? SEEING_FAMILIES.test(model)),
    };
  }

  /** Sends again only after an unbilled refusal of a detail, and only once for each detail. */
  async function ask(request: ModelRequest, lessons: Lessons, signal: AbortSignal): Promise<ModelReply | ModelFailure> {
    const refused = new Set(lessons.refused);
    const lasting: Detail[] = [];
    for (;;) {
      const sent = { ...request, messages: resendableHistory(request, refused) };
      const answer = await exchange(endpoint, protocol, sent, refused, signal);
      if (answer.kind === "failure") {
        // The server was reached, so it may be only this model that hangs or breaks off.
        const isOfModel = answer.cause === "transient" && answer.maybeBilled;
        return isOfModel && isRepositoryChoice(sent, endpoint) ? { ...answer, ofRepository: true } : answer;
      }
      if (answer.kind === "reply") {
        // Only a reply shows that giving the detail up was the cure.
        for (const detail of lasting) lessons.refused.add(detail);
        return withWarning(answer, request, refused, endpoint);
      }
      if (isMalformedCall(answer)) return malformedReply(fitToShow(answer.error.message, endpoint));
      lessons.window = statedWindow(answer) ?? lessons.window;
      const next = refusedDetails(answer, sent, endpoint.api).find(({ detail }) => !refused.has(detail));
      if (!next) return failureOf(answer, sent, endpoint);
      refused.add(next.detail);
      if (next.lasting) lasting.push(next.detail);
    }
  }

  async function complete(request: ModelRequest, signal: AbortSignal): Promise<ModelReply | ModelFailure> {
    const lessons = learned.get(request.model) ?? { refused: new Set() };
    learned.set(request.model, lessons);
    const model = servedName(endpoint.provider, request.model);
    const answer =
      overflowBeforeSending(request, endpoint.contextTokens) ?? (await ask({ ...request, model }, lessons, signal));
    return answer.kind === "reply" ? answer : { ...answer, message: fitToShow(answer.message, endpoint) };
  }

  return { ...pricingOf(endpoint), abilities, complete };
}

function withWarning(
  reply: ModelReply,
  request: ModelRequest,
  refused: ReadonlySet<Detail>,
  endpoint: Endpoint,
): ModelReply {
  const lostImages =
    refused.has("images") && request.messages.some((sent) => sent.role === "user" && sent.images?.length);
  const warning =
    (endpoint.provider ? undefined : silentLoss(request, reply)) ??
    (lostImages ? "The model refused the images, so it was asked without them." : undefined);
  return { ...reply, ...(warning && { warning }) };
}

/** The message is posted in public, and providers quote the key, whole or starred out, the account and the address. */
function fitToShow(message: string, { apiKey, provider, baseUrl }: Endpoint): string {
  // A placeholder such as "x" is no secret, and removing it would garble the message.
  const hidden = apiKey && apiKey.length > 3 ? message.replaceAll(apiKey, "[key]") : message;
  const { host, hostname } = new URL(baseUrl);
  // A name without a dot, such as "ollama", is also an ordinary word.
  const ownNames = provider?.baseUrl ? [] : [host, hostname].filter((name) => /[.:]/.test(name));
  return ownNames
    .reduce((text, name) => text.replaceAll(name, "[host]"), hidden)
    .slice(0, LONGEST_MESSAGE)
    .replace(/\b(org|proj|user)[-_](?=[a-z]*[A-Z\d])[A-Za-z\d]{6,}/g, "[account]")
    .replace(/\bsk-[\w*.-]{4,}|[\w-]+\*{4,}[\w-]+/g, "[key]")
    .replace(/\s+/g, " ")
    .trim();
}
