import { parseJson } from "../../core/json.js";
import { boundedBody } from "../bounded-body.js";
import { isObject, type Json } from "./json.js";

const ERROR_BODY_BYTES = 65_536;
const NEVER_CONNECTED =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT|bad port)$|CERT|SSL|UNABLE_TO_VERIFY|SOCKS/;
/** undici gives a proxy's refusal no code of its own. */
const PROXY_REFUSAL = /^Proxy (?:response|Authentication Required) \((\d+)\)/;

/** The request never reached the provider. `proxyStatus` is what the host's proxy refused it with. */
export class NotConnected extends Error {
  constructor(
    readonly code: string,
    readonly proxyStatus?: number,
  ) {
    // The openai SDK discards an error whose message mentions a time-out, so the code is kept out of it.
    super("No connection was made.");
  }

  /** The next step, when trying again will not help. */
  get remedy(): string | null {
    if (this.proxyStatus === 407)
      return "Whoever operates Fix-Me can correct the password in HTTPS_PROXY and HTTP_PROXY.";
    if (this.proxyStatus === 403) return "Whoever operates Fix-Me can allow the server there, or name it in NO_PROXY.";
    return null;
  }
}

function notConnected(cause: unknown): NotConnected | null {
  if (!isObject(cause)) return null;
  const status = PROXY_REFUSAL.exec(String(cause.message))?.[1];
  if (status) return new NotConnected(`the proxy of Fix-Me's machine answered ${status}`, Number(status));
  const code = String(cause.code ?? cause.message);
  return NEVER_CONNECTED.test(code) ? new NotConnected(code) : notConnected(cause.cause);
}

/** Follows no redirect, which could carry the key elsewhere, and gives every error the one shape that the SDK keeps. */
export async function providerFetch(url: string | URL | Request, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, { ...init, redirect: "manual" }).catch((error: Error) => {
    throw notConnected(error.cause) ?? error;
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
export async function readBody(
  response: Response,
  limitBytes: number,
  onChunk?: (chunk: Uint8Array) => void,
): Promise<string | null> {
  const body = await boundedBody(response.body, limitBytes, onChunk);
  return body && new TextDecoder().decode(body);
}
