import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { connect as secure } from "node:tls";
import { aborted, MIMEType } from "node:util";
import { ExplainedError } from "../../core/errors.js";
import { boundedBody } from "../bounded-body.js";
import { getThrough } from "./proxy-client.js";
import type { Network } from "./public-network.js";
import { chooseRoute, publicPolicy } from "./route.js";
import type { Upstream } from "./upstream.js";

export interface Download {
  url: URL;
  type: MIMEType;
  body: Buffer;
}

export interface Way {
  network: Network;
  upstream: Upstream;
}

const MOST_REDIRECTS = 5;
const MOST_BYTES = 5 * 2 ** 20;
const LONGEST_URL = 500;
const TEXT = /^text\/|^application\/(.+\+)?(json|xml|javascript)$/;
const HEADERS = { "user-agent": "Fix-Me", accept: "text/html, text/*;q=0.9, */*;q=0.1", "accept-encoding": "identity" };

/** GETs a text from a listed, public host. Every redirect is checked as the first address was. */
export async function download(way: Way, address: string, domains: string[], signal: AbortSignal): Promise<Download> {
  let url = listedUrl(address, undefined, domains);
  for (let hop = 0; hop <= MOST_REDIRECTS; hop++) {
    const response = await request(way, url, signal);
    try {
      const { statusCode = 0, headers } = response;
      if (statusCode < 300 || statusCode >= 400 || !headers.location) return { url, ...(await contentOf(response)) };
      url = listedUrl(headers.location, url, domains);
    } finally {
      response.destroy();
    }
  }
  throw new ExplainedError(`It redirects more than ${MOST_REDIRECTS} times.`);
}

function listedUrl(address: string, from: URL | undefined, domains: string[]): URL {
  const url = URL.parse(address, from?.href);
  const refuse = (why: string): never => {
    throw new ExplainedError(from ? `It redirects to a refused address. ${why}` : why);
  };
  if (!url || !/^https?:$/.test(url.protocol)) return refuse("Only whole http and https addresses are read.");
  if (url.username || url.password || url.port) return refuse("An address may hold no user, password or port.");
  if (url.href.length > LONGEST_URL) return refuse(`An address may have ${LONGEST_URL} characters at most.`);
  const host = url.hostname;
  if (isIP(host) || host.startsWith("[")) return refuse("A host must be a name, not a number.");
  const covers = (domain: string): boolean =>
    domain.startsWith("*.") ? host.endsWith(domain.slice(1)) : host === domain;
  return domains.some(covers) ? url : refuse(`${host} is not among the listed domains: ${domains.join(", ")}.`);
}

async function request({ network, upstream }: Way, url: URL, signal: AbortSignal): Promise<IncomingMessage> {
  const host = url.hostname;
  const isSecure = url.protocol === "https:";
  const port = isSecure ? 443 : 80;
  const policy = publicPolicy(upstream);
  const route = await Promise.race([
    chooseRoute({ host, port }, !isSecure, policy, network.resolve),
    aborted(signal, url),
  ]);
  signal.throwIfAborted();
  if (route?.kind === "upstream") return getThrough({ network, policy: () => policy }, url, HEADERS, signal);
  const [address] = route?.kind === "direct" ? route.addresses : [];
  if (!address) throw new ExplainedError(`${host} is not at a public address.`);
  const socket = network.connect(address, port);
  const sent = get({
    createConnection: () => (isSecure ? secure({ socket, servername: host }) : socket),
    path: url.pathname + url.search,
    headers: { ...HEADERS, host },
    signal,
  });
  sent.on("error", () => {}); // Once the response has begun, reading its body reports the same error.
  const [response] = await once(sent, "response", { signal });
  return response;
}

async function contentOf(response: IncomingMessage): Promise<Omit<Download, "url">> {
  const { statusCode = 0, headers } = response;
  if (statusCode >= 300) throw new ExplainedError(`The site answered with status ${statusCode}.`);
  const type = new MIMEType(headers["content-type"] ?? "text/plain");
  if (!TEXT.test(type.essence)) throw new ExplainedError(`It is ${type.essence}, and only text is read.`);
  if ((headers["content-encoding"] ?? "identity") !== "identity")
    throw new ExplainedError("The site compressed it, although asked not to.");
  const body = await boundedBody(response, MOST_BYTES);
  if (!body) throw new ExplainedError(`It is larger than ${MOST_BYTES / 2 ** 20} MiB.`);
  return { type, body };
}
