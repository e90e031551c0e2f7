import { once } from "node:events";
import { get, type IncomingMessage, type OutgoingHttpHeaders, request } from "node:http";
import { isIP } from "node:net";
import { type Duplex, duplexPair } from "node:stream";
import { connect as secure } from "node:tls";
import { ExplainedError } from "../../core/errors.js";
import { canonicalHost } from "./host-list.js";
import type { ProxyOptions } from "./proxy.js";

/** A GET by the host itself, through a proxy of its own that ends with the response. Destroy that when it is read. */
export async function getThrough(
  options: ProxyOptions,
  url: URL,
  headers: OutgoingHttpHeaders,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  const { GuardedProxy } = await import("./proxy.js");
  const proxy = new GuardedProxy(options);
  const [near, far] = duplexPair();
  proxy.serve(far);
  try {
    const isSecure = url.protocol === "https:";
    const socket = isSecure ? await tunnel(near, url, signal) : near;
    const path = `${isSecure ? "" : url.origin}${url.pathname}${url.search}`;
    const sent = get({ createConnection: () => socket, path, headers: { ...headers, host: url.host }, signal });
    sent.on("error", () => {}); // Once the response has begun, reading its body reports the same error.
    const [response] = await once(sent, "response", { signal });
    return response.on("close", () => proxy.close());
  } catch (error) {
    proxy.close();
    throw error;
  }
}

async function tunnel(connection: Duplex, url: URL, signal: AbortSignal): Promise<Duplex> {
  const path = `${url.hostname}:${url.port || 443}`;
  const sent = request({ createConnection: () => connection, method: "CONNECT", path, signal }).end();
  sent.on("error", () => {}); // `once` reports it.
  const [{ statusCode }, socket] = await once(sent, "connect", { signal });
  if (statusCode !== 200) throw new ExplainedError(`The operator's proxy did not connect to ${url.hostname}.`);
  const host = canonicalHost(url.hostname) ?? "";
  return secure({ socket, host, servername: isIP(host) ? undefined : host });
}
