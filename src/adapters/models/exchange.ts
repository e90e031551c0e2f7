import { createParser } from "eventsource-parser";
import { messageOf } from "../../core/errors.js";
import type { ModelFailure, ModelReply, ModelRequest } from "../../core/ports/model.js";
import type { Endpoint } from "./endpoint.js";
import { errorIn, NotConnected, readBody } from "./http.js";
import { isObject, type Json } from "./json.js";
import type { Detail, Protocol } from "./protocol.js";
import type { ProviderRefusal } from "./refusals.js";

/** Far above a real stream, which wraps each token in a few hundred bytes. */
const BYTES_PER_TOKEN = 1024;
const SPARE_BYTES = 4 * 1024 * 1024;

type Answer = ModelReply | ModelFailure | ProviderRefusal;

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
    `The model was silent for ${idleSeconds} s, which is all that LLM_IDLE_TIMEOUT allows.`,
  );
  const total = stopAfter(
    totalSeconds,
    `The model's reply took over ${totalSeconds} s, which is all that LLM_TIMEOUT allows.`,
  );
  const cancel = (): void => stop.abort(cancelled(true));
  signal.addEventListener("abort", cancel);
  const received: Uint8Array[] = [];
  try {
    const response = await protocol.send(request, refused, stop.signal);
    idle.refresh();
    const limit = SPARE_BYTES + request.maxOutputTokens * BYTES_PER_TOKEN;
    // Bytes count as life, not events: a server may send only comments while its model thinks.
    const body = await readBody(response, limit, (chunk) => {
      idle.refresh();
      received.push(chunk);
    });
    if (body === null)
      return failure("final", `The model's reply passed ${limit} bytes. Check the server's output limit.`);
    return readAnswer(body, protocol, request);
  } catch (error) {
    if (signal.aborted) return stop.signal.reason;
    // A server may say what is wrong, and then drop the connection or leave it hanging.
    const said = readAnswer(Buffer.concat(received).toString(), protocol, request);
    if (said.kind === "refusal") return said;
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
    return { ...failure("blocked", message), maybeBilled: false };
  }
  try {
    const events = eventsOf(body);
    const error = events.map(errorOfEvent).find(Boolean);
    if (!error) return protocol.read(events, request);
    return { kind: "refusal", error: errorIn(error), afterOutput: events.some(holdsOutput) };
  } catch {
    return failure("transient", "The model's reply was incomplete or malformed. If that lasts, check LLM_API.");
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

/** Every protocol opens a stream with events that only announce the reply. */
function holdsOutput({ type, response, choices }: Json): boolean {
  if (/^(content_block_|response\.output_item\.)|\.delta$/.test(String(type))) return true;
  if (isObject(response)) return Array.isArray(response.output) && response.output.length > 0;
  const parts = (Array.isArray(choices) ? choices : []).filter(isObject).map((each) => each.delta ?? each.message);
  return parts.filter(isObject).some(({ role: _, ...written }) => Object.values(written).some(Boolean));
}

/** Every protocol throws errors with the fields that the openai SDK gives its own. */
function answerOfError(error: unknown): Answer {
  const { status, headers, error: body, cause } = isObject(error) ? error : ({} as Json);
  if (typeof status === "number") {
    return { kind: "refusal", error: errorIn(body), http: { status, headers: headers as Headers } };
  }
  if (cause instanceof NotConnected) {
    const message = `The model's server could not be reached (${cause.code}). ${cause.remedy ?? "If that lasts, check LLM_BASE_URL."}`;
    return { ...failure(cause.remedy ? "blocked" : "transient", message), maybeBilled: false };
  }
  return failure("transient", `The connection to the model broke (${messageOf(cause ?? error)}).`);
}

function failure(cause: ModelFailure["cause"], message: string): ModelFailure {
  return { kind: "failure", cause, message, maybeBilled: true };
}

function cancelled(maybeBilled: boolean): ModelFailure {
  return { ...failure("final", "The call to the model was cancelled."), maybeBilled };
}
