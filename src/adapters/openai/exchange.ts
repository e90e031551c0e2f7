import { createParser } from "eventsource-parser";
import { messageOf } from "../../core/errors.js";
import type { ModelFailure, ModelReply, ModelRequest } from "../../core/ports/model.js";
import type { Endpoint } from "./endpoint.js";
import { errorIn, NotConnected, readBody } from "./http.js";
import { isObject, type Json } from "./json.js";
import type { Detail, Protocol } from "./protocol.js";
import type { Refusal } from "./refusals.js";

/** Far above a real stream, which wraps each token in a few hundred bytes. */
const BYTES_PER_TOKEN = 1024;
const SPARE_BYTES = 4 * 1024 * 1024;

type Answer = ModelReply | ModelFailure | Refusal;

/** One request and its whole answer, within the deadlines and the size limit. It never throws. */
export async function exchange(
  endpoint: Endpoint,
  protocol: Protocol,
  request: ModelRequest,
  refused: ReadonlySet<Detail>,
  signal: AbortSignal,
): Promise<Answer> {
  if (signal.aborted) return cancelled(false);
  const stop = new AbortController();
  const stopAfter = (seconds: number, message: string): NodeJS.Timeout =>
    setTimeout(() => stop.abort(failure("transient", message)), seconds * 1000);
  const { idleSeconds, totalSeconds } = endpoint;
  const idle = stopAfter(
    idleSeconds,
    `The model was silent for ${idleSeconds} s. Try again, or check LLM_IDLE_TIMEOUT.`,
  );
  const total = stopAfter(
    totalSeconds,
    `The model's reply took over ${totalSeconds} s. Try again, or raise LLM_TIMEOUT.`,
  );
  const cancel = (): void => stop.abort(cancelled(true));
  signal.addEventListener("abort", cancel);
  try {
    const response = await protocol.send(request, refused, stop.signal);
    idle.refresh();
    const limit = SPARE_BYTES + request.maxOutputTokens * BYTES_PER_TOKEN;
    // Bytes count as life, not events: a server may send only comments while its model thinks.
    const body = await readBody(response, limit, () => idle.refresh());
    if (body === null)
      return failure("final", `The model's reply passed ${limit} bytes. Check the server's output limit.`);
    return readAnswer(body, protocol, request);
  } catch (error) {
    return stop.signal.aborted ? stop.signal.reason : answerOfError(error);
  } finally {
    clearTimeout(idle);
    clearTimeout(total);
    signal.removeEventListener("abort", cancel);
  }
}

function readAnswer(body: string, protocol: Protocol, request: ModelRequest): Answer {
  if (/^\s*</.test(body)) {
    const message = "The server answered with a web page. Set LLM_BASE_URL to its API, which usually ends in /v1.";
    return { ...failure("final", message), maybeBilled: false };
  }
  try {
    const events = eventsOf(body);
    const error = events.map(errorOfEvent).find(Boolean);
    return error ? { kind: "refusal", error: errorIn(error) } : protocol.read(events, request);
  } catch {
    return failure("transient", "The model's reply was incomplete or malformed. Try again, or check LLM_API.");
  }
}

/** A server may ignore `stream` and answer with plain JSON. */
function eventsOf(body: string): Json[] {
  if (/^\s*[{[]/.test(body)) return [JSON.parse(body)].flat().filter(isObject);
  const texts: string[] = [];
  createParser({ onEvent: ({ data }) => texts.push(data.trim()) }).feed(`${body}\n\n`);
  return texts.flatMap((text) => (text && text !== "[DONE]" ? JSON.parse(text) : [])).filter(isObject);
}

function errorOfEvent(event: Json): unknown {
  if (event.type === "error" || event.object === "error") return event;
  const [choice] = Array.isArray(event.choices) ? event.choices : [];
  return [event, event.response, choice].filter(isObject).find((part) => part.error)?.error;
}

/** Both SDKs' errors have these fields. */
function answerOfError(error: unknown): Answer {
  const { status, headers, error: body, cause } = isObject(error) ? error : ({} as Json);
  if (typeof status === "number") {
    return { kind: "refusal", error: errorIn(body), http: { status, headers: headers as Headers } };
  }
  if (cause instanceof NotConnected) {
    const message = `The model's server could not be reached (${cause.code}). Check LLM_BASE_URL and that the server is up.`;
    return { ...failure("transient", message), maybeBilled: false };
  }
  return failure("transient", `The connection to the model broke (${messageOf(cause ?? error)}). Try again.`);
}

function failure(cause: ModelFailure["cause"], message: string): ModelFailure {
  return { kind: "failure", cause, message, maybeBilled: true };
}

function cancelled(maybeBilled: boolean): ModelFailure {
  return { ...failure("final", "The call to the model was cancelled."), maybeBilled };
}
