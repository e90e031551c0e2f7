import { parseJson } from "../../core/json.js";
import { boundedBody } from "../bounded-body.js";
import { isObject, type Json } from "./json.js";

const ERROR_BODY_BYTES = 65_536;
const NEVER_CONNECTED =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT|bad port)$|CERT|SSL|UNABLE_TO_VERIFY/;

/** The request never left this machine. */
export class NotConnected extends Error {
  constructor(readonly code: string) {
    // The SDKs discard an error whose message mentions a time-out, so the code is kept out of it.
    super("No connection was made.");
  }
}

/** Follows no redirect, which could carry the key elsewhere, and gives every error the one shape that the SDK keeps. */
export async function providerFetch(url: string | URL | Request, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, { ...init, redirect: "manual" }).catch((error: Error) => {
    const code = isObject(error.cause) ? String(error.cause.code ?? error.cause.message) : "";
    throw NEVER_CONNECTED.test(code) ? new NotConnected(code) : error;
  });
  if (response.ok) return response;
  // The status stands even when its explanation breaks off.
  const text = await readBody(response, ERROR_BODY_BYTES).catch(() => "");
  const error = errorIn(parseJson(text ?? "") ?? (text || response.statusText));
  return Response.json({ error }, { status: response.status, headers: response.headers });
}

/** Unwraps `{error: {…}}`, Gemini's `[{error: {…}}]`, vLLM's flat object and Ollama's `{error: "…"}`. */
export function errorIn(body: unknown): Json & { message: string } {
  if (Array.isArray(body)) return errorIn(body[0]);
  if (!isObject(body)) return { message: String(body ?? "") };
  if (isObject(body.error)) return errorIn(body.error);
  const message = body.message ?? body.error ?? body.detail ?? body;
  return { ...body, error: undefined, message: typeof message === "string" ? message : JSON.stringify(message) };
}

/** Null when the body is longer than the limit. */
export async function readBody(response: Response, limitBytes: number, onChunk?: () => void): Promise<string | null> {
  const body = await boundedBody(response.body, limitBytes, onChunk);
  return body && new TextDecoder().decode(body);
}
