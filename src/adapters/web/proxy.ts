import { once } from "node:events";
import { Agent, Server as HttpServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { type PrepareRequestFunctionOpts, type PrepareRequestFunctionResult, RequestError, Server } from "proxy-chain";
import { authorityOf, canonicalHost, isLoopback, type Target } from "./host-list.js";
import type { Network } from "./public-network.js";
import { chooseRoute, type Policy, type Route } from "./route.js";

/** How one request ended. `path` is known for plain HTTP alone: a tunnel's contents are encrypted. */
export type ProxiedRequest = Target & { path?: string; isTunnel?: boolean } & (
    | { kind: "reached" | "not-public" | "not-listed" }
    /** `how` is an error's code or an HTTP status. */
    | { kind: "down" | "upstream-down" | "upstream-refused" | "upstream-password"; how: string }
  );

export interface ProxyOptions {
  network: Network;
  policy(): Policy;
  /** Connects to the client's own loopback, and gives null when nothing listens there. */
  ownLoopback?(target: Target): Promise<Duplex | null>;
  observe?(attempt: ProxiedRequest): void;
}

const CONNECT_MS = 15_000;
const USUAL_PORTS: Record<string, number> = { "http:": 80, "https:": 443 };
const SOCKS_PORT = 1080;
const MOST_ADDRESSES = 4;
/** proxy-chain answers with statuses from here on when a connection breaks. */
const OWN_STATUSES = 590;
const REFUSALS = {
  "not-public": "is not at a public address. The operator can name it in FIX_ME_SETUP_ALLOW.",
  "not-listed": "is new to this repository. A maintainer can name it in environment.hosts.",
};

export function isPassingStatus(status: number): boolean {
  return status === 429 || (status >= 500 && status !== 501 && status !== 505);
}

/** An HTTP proxy that goes only where its policy allows. It listens nowhere: connections are handed to `serve`. */
export class GuardedProxy {
  private readonly server = new Server({ authRealm: "Fix-Me", prepareRequestFunction: (each) => this.prepare(each) });
  private readonly plainTargets = new WeakMap<IncomingMessage, Target>();
  /** The paths of the requests whose answers have yet to be observed. */
  private readonly unobserved = new Map<ServerResponse, string | undefined>();
  private readonly sockets = new Set<Duplex>();
  private isClosed = false;

  constructor(private readonly options: ProxyOptions) {
    this.server.server.on("request", (request: IncomingMessage, response: ServerResponse) => {
      this.unobserved.set(response, request.url);
      response.on("close", () => this.observeAnswer(response));
    });
    this.server.on("tunnelConnectResponded", ({ customTag }: { customTag: Target }) => {
      this.observe({ ...customTag, kind: "reached", isTunnel: true });
    });
    this.server.on("tunnelConnectFailed", (failure: { customTag: Target; response: IncomingMessage }) => {
      const status = failure.response.statusCode ?? 0;
      const refusal = status === 401 || status === 407 ? "upstream-password" : "upstream-refused";
      this.observe({ ...failure.customTag, kind: isPassingStatus(status) ? "down" : refusal, how: String(status) });
    });
  }

  serve(client: Duplex): void {
    this.server.server.emit("connection", this.keep(asSocket(client)));
  }

  /** Joins a client that knows nothing of proxies to a host that the operator named. */
  async forward(client: Duplex, target: Target): Promise<void> {
    this.keep(client);
    try {
      const socket = await this.dial(await this.options.network.resolve(target.host), target.port);
      socket.on("data", (chunk: Buffer) => {
        const status = statusIn(chunk);
        if (status) this.observe({ ...target, ...endingOf(status) });
      });
      join(client, socket);
    } catch (error) {
      this.observe({ ...target, kind: "down", how: codeOf(error) });
      client.destroy();
    }
  }

  /** A client can act on an answer's status, and exit, before that answer is known to have ended. */
  observeBegunAnswers(): void {
    for (const response of this.unobserved.keys()) if (response.headersSent) this.observeAnswer(response);
  }

  close(): void {
    this.isClosed = true;
    for (const socket of this.sockets) socket.destroy();
  }

  private async prepare(asked: PrepareRequestFunctionOpts): Promise<PrepareRequestFunctionResult> {
    const { request, isHttp } = asked;
    const host = canonicalHost(asked.hostname);
    // TRACE would echo the password of the operator's proxy.
    if (!host || request.method === "TRACE") throw new RequestError("Fix-Me does not pass this request on.\n", 400);
    const target = { host, port: asked.port };
    const own = isLoopback(host) ? await this.options.ownLoopback?.(target) : null;
    if (own) return over(this.keep(asSocket(own)), request);

    const route = await chooseRoute(target, isHttp, this.options.policy(), this.options.network.resolve).catch(
      this.failure(target, "down"),
    );
    if (route.kind !== "direct" && route.kind !== "upstream") {
      this.observe({ ...target, kind: route.kind });
      throw new RequestError(`Fix-Me refused ${host}, which ${REFUSALS[route.kind]}\n`, 403);
    }
    if (isHttp) this.plainTargets.set(request, target);
    if (route.kind === "upstream") return this.chain(asked, target, route);
    const socket = await this.dial(route.addresses, target.port).catch(this.failure(target, "down"));
    this.observe({ ...target, kind: "reached", isTunnel: !isHttp });
    return over(socket, request);
  }

  private async chain(
    { request, isHttp }: PrepareRequestFunctionOpts,
    target: Target,
    { proxy, host }: Extract<Route, { kind: "upstream" }>,
  ): Promise<PrepareRequestFunctionResult> {
    // The operator's proxy is given the target as it was checked, in no spelling that it might read otherwise.
    const authority = authorityOf({ ...target, host });
    const url = isHttp ? new URL(request.url ?? "") : null;
    request.url = url ? `${new URL(`http://${authority}`).origin}${url.pathname}${url.search}` : authority;
    const port = Number(proxy.port || (USUAL_PORTS[proxy.protocol] ?? SOCKS_PORT));
    const socket = await this.options.network
      .resolve(canonicalHost(proxy.hostname) ?? "")
      .then((addresses) => this.dial(addresses, port))
      .catch(this.failure(target, "upstream-down"));
    const chained = { upstreamProxyUrl: proxy.href, customTag: target };
    // proxy-chain tells of a refused password only for tunnels.
    if (isHttp) {
      socket.prependOnceListener("data", (chunk: Buffer) => {
        if (statusIn(chunk) === 407) this.observe({ ...target, kind: "upstream-password", how: "407" });
      });
    }
    if (proxy.protocol === "http:") return { ...chained, httpAgent: over(socket, request).httpAgent };
    // proxy-chain makes its own TLS and SOCKS connections.
    socket.destroy();
    return chained;
  }

  private async dial(addresses: string[], port: number): Promise<Socket> {
    let failure: unknown;
    for (const address of addresses.slice(0, MOST_ADDRESSES)) {
      const socket = this.keep(this.options.network.connect(address, port));
      const abandoned = new AbortController();
      socket.once("close", () => abandoned.abort());
      try {
        await once(socket, "connect", { signal: AbortSignal.any([abandoned.signal, AbortSignal.timeout(CONNECT_MS)]) });
        return socket.setNoDelay();
      } catch (error) {
        failure ??= error;
        socket.destroy();
      }
    }
    throw failure;
  }

  private failure(target: Target, kind: "down" | "upstream-down"): (error: unknown) => never {
    return (error) => {
      this.observe({ ...target, kind, how: codeOf(error) });
      // Tools try again after a 502, which is no use for a name that does not exist.
      const status = codeOf(error) === "ENOTFOUND" ? 404 : 502;
      throw new RequestError(`Fix-Me could not reach ${target.host} (${codeOf(error)}).\n`, status);
    };
  }

  private observeAnswer(response: ServerResponse): void {
    const [request, path] = [response.req, this.unobserved.get(response)];
    if (!this.unobserved.delete(response)) return;
    const target = this.plainTargets.get(request);
    // Mirrors fail npm's audit, a POST, as a matter of course.
    if (!target || !response.headersSent || request.method === "POST") return;
    this.observe({ ...target, path, ...endingOf(response.statusCode) });
  }

  private observe(attempt: ProxiedRequest): void {
    this.options.observe?.(attempt);
  }

  private keep<Stream extends Duplex>(socket: Stream): Stream {
    this.sockets.add(socket);
    socket.on("error", () => {}); // `close` follows.
    socket.on("close", () => this.sockets.delete(socket));
    if (this.isClosed) socket.destroy();
    return socket;
  }
}

/** NaN unless the bytes begin an HTTP answer. */
function statusIn(chunk: Buffer): number {
  return Number(/^HTTP\/1\.\d (\d{3})/.exec(chunk.toString("latin1", 0, 12))?.[1]);
}

function endingOf(status: number): { kind: "reached" } | { kind: "down"; how: string } {
  if (!isPassingStatus(status)) return { kind: "reached" };
  return { kind: "down", how: status >= OWN_STATUSES ? "ECONNRESET" : String(status) };
}

function codeOf(error: unknown): string {
  const code = error instanceof Error && "code" in error ? String(error.code) : "ABORT_ERR";
  return code === "ABORT_ERR" ? "ETIMEDOUT" : code;
}

/** Has proxy-chain serve a request over a connection that is already made. */
function over(socket: Duplex, request: IncomingMessage): { httpAgent: Agent; customConnectServer: HttpServer } {
  const abandon = (): void => void socket.destroy();
  if (request.socket.destroyed) abandon();
  request.socket.once("close", abandon);
  socket.once("close", () => request.socket.off("close", abandon));
  const tunnel = new HttpServer().removeAllListeners("connection");
  return {
    httpAgent: Object.assign(new Agent(), { createConnection: () => socket }),
    customConnectServer: tunnel.on("connection", (client) => join(client, socket)),
  };
}

function join(client: Duplex, socket: Duplex): void {
  client.pipe(socket).pipe(client);
  client.on("close", () => socket.destroy());
  // What the client has yet to read is still delivered, and what it still sends is dropped.
  const finish = (): void => void client.resume().end();
  if (socket.destroyed) finish();
  socket.on("close", finish);
}

/** Gives a stream the few members of a TCP socket that proxy-chain reads. */
function asSocket(stream: Duplex): Duplex {
  if ("remoteAddress" in stream) return stream;
  return Object.defineProperties(stream, {
    remoteAddress: { value: "bridge" },
    readyState: { get: () => (stream.writable ? "open" : "closed") },
    setTimeout: { value: () => stream },
  });
}
