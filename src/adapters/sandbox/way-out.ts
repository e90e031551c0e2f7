import { once } from "node:events";
import { type AddressInfo, createServer, isIPv4 } from "node:net";
import type { Duplex } from "node:stream";
import { ExplainedError } from "../../core/errors.js";
import type { NetworkReport, Routes } from "../../core/ports/sandbox.js";
import { listed, type Variables } from "../../core/variables.js";
import {
  authorityOf,
  type HostRule,
  hostRules,
  isListed,
  isLoopback,
  parseHostRule,
  type Target,
} from "../web/host-list.js";
import type { GuardedProxy, ProxyOptions } from "../web/proxy.js";
import { getThrough } from "../web/proxy-client.js";
import { HOST_NETWORK, type Network } from "../web/public-network.js";
import type { Policy } from "../web/route.js";
import { readUpstream } from "../web/upstream.js";
import { Bridge, type BridgeStreams } from "./bridge.js";
import { Traffic } from "./traffic.js";

/** What the operator's variables say of set-up's network. */
export interface NetworkSettings {
  allowed: HostRule[];
  env: Variables;
  network: Network;
}

/** On the sandbox's own loopback, where it is in nobody's way. */
const PROXY_PORT = 31280;
const EVERY_ADDRESS = hostRules(["0.0.0.0/0", "::/0"]);
const NO_ROUTES: Routes = { registries: [], mirrors: [], proxies: {}, only: null };
const DOWN_STATUSES = [429, 502, 503, 504];
const CHECK_MS = 10_000;
const MOST_CHECKS = 8;

/** Throws an ExplainedError for a variable that is wrong, so call it at start-up. */
export function readNetworkSettings(env: Variables): NetworkSettings {
  readUpstream(env);
  const allowed = listed(env.FIX_ME_SETUP_ALLOW).map((entry) => {
    const rule = parseHostRule(entry);
    if (rule) return rule;
    throw new ExplainedError(
      `FIX_ME_SETUP_ALLOW has "${entry.replace(/[^/]*@/, "")}". List hosts and ranges, such as npm.example.com, *.example.com, 10.1.2.3:8080 or 10.1.0.0/16.`,
    );
  });
  return { allowed, env, network: HOST_NETWORK };
}

/** A sandbox's one way to the network: a proxy on the host, for as long as the sandbox lives. */
export class WayOut {
  /** What tells a sandbox's tools to use it. */
  variables: Record<string, string> = {};
  private routes = NO_ROUTES;
  private policy: Policy;
  private readonly traffic = new Traffic((target) => isListed([...this.named(), ...this.policy.registries], target));
  private readonly forwarded = new Set<string>();
  private readonly proxy: GuardedProxy;
  private stopListening = (): void => {};

  /** For a sandbox that has no network, over the streams of its bridge. */
  static async bridged(settings: NetworkSettings, streams: BridgeStreams): Promise<WayOut> {
    const bridge = new Bridge(streams);
    const way = new WayOut(settings, bridge, (await import("../web/proxy.js")).GuardedProxy);
    way.variables = proxyVariables(PROXY_PORT);
    if (await bridge.listen(`127.0.0.1:${PROXY_PORT}`, (client) => way.proxy.serve(client))) return way;
    throw new ExplainedError(
      "Set-up's link to the network did not start in the sandbox. It needs perl: install that in `environment.image`, or on the host for bubblewrap.",
    );
  }

  /** For a sandbox that is on the host's network anyway. It refuses no address, but keeps the proxy's password out. */
  static async local(settings: NetworkSettings): Promise<WayOut> {
    const way = new WayOut(settings, null, (await import("../web/proxy.js")).GuardedProxy);
    const server = createServer({ allowHalfOpen: true }, (client) => way.proxy.serve(client)).unref();
    await once(server.listen(0, "127.0.0.1"), "listening");
    way.variables = proxyVariables((server.address() as AddressInfo).port);
    way.stopListening = () => server.close();
    return way;
  }

  private constructor(
    private readonly settings: NetworkSettings,
    private readonly bridge: Bridge | null,
    ProxyClass: typeof GuardedProxy,
  ) {
    this.policy = this.policyOf(NO_ROUTES);
    this.proxy = new ProxyClass({
      ...this.proxyOptions(),
      ownLoopback: (target) => this.ownLoopback(target),
      observe: (attempt) => this.traffic.record(attempt),
    });
  }

  /** Called before each command. Routes stay in force until others are given. */
  async follow(routes = this.routes): Promise<void> {
    this.routes = routes;
    this.policy = this.policyOf(routes);
    // Some tools, such as Go, never ask a proxy for a loopback address. So a mirror there appears in the sandbox too.
    for (const { host, port } of this.named()) {
      const address = port !== null && isLoopback(host) ? insideAddress({ host, port }) : null;
      if (port === null || address === null || this.forwarded.has(address)) continue;
      this.forwarded.add(address);
      await this.bridge?.listen(address, (client) => void this.proxy.forward(client, { host, port }));
    }
  }

  /** What went wrong since the last call. After a command that failed, the registries that it used are asked how they are. */
  async report(hasFailed: boolean): Promise<NetworkReport> {
    this.proxy.observeBegunAnswers();
    const tunnels = this.traffic.takeTunnels();
    if (hasFailed) await Promise.all(tunnels.slice(0, MOST_CHECKS).map((target) => this.check(target)));
    return { faults: this.traffic.takeFaults(), usedTunnels: tunnels.length > 0 };
  }

  close(): void {
    this.stopListening();
    this.bridge?.close();
    this.proxy.close();
  }

  private async check(target: Target): Promise<void> {
    const url = new URL(`https://${authorityOf(target)}/`);
    const asked = getThrough(this.proxyOptions(), url, { "user-agent": "Fix-Me" }, AbortSignal.timeout(CHECK_MS));
    // The tunnel may have held something other than HTTPS, or a certificate that only the sandbox trusts.
    const status = (await asked.catch(() => null))?.destroy().statusCode ?? 0;
    if (DOWN_STATUSES.includes(status)) this.traffic.record({ ...target, kind: "down", how: String(status) });
  }

  private proxyOptions(): ProxyOptions {
    return { network: this.settings.network, policy: () => this.policy };
  }

  private named(): HostRule[] {
    return [...this.settings.allowed, ...hostRules(this.routes.mirrors)];
  }

  private policyOf({ registries, only, proxies }: Routes): Policy {
    const overrides = Object.entries(proxies).map(([name, value]) => [name.toLowerCase(), value]);
    return {
      opened: this.bridge ? this.named() : [...this.named(), ...(only ? hostRules(only) : EVERY_ADDRESS)],
      registries: hostRules(registries),
      only: only && hostRules(only),
      upstream: readUpstream({ ...this.settings.env, ...Object.fromEntries(overrides) }),
    };
  }

  /** A server that set-up itself started, which tools ask the proxy for as they ask for any other. */
  private async ownLoopback(target: Target): Promise<Duplex | null> {
    const address = insideAddress(target);
    if (!this.bridge || target.port === PROXY_PORT || this.forwarded.has(address)) return null;
    return this.bridge.connect(address);
  }
}

function insideAddress({ host, port }: Target): string {
  return `${isIPv4(host) && host.startsWith("127.") ? host : "127.0.0.1"}:${port}`;
}

function proxyVariables(port: number): Record<string, string> {
  const address = `http://127.0.0.1:${port}`;
  const names = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"];
  const java = ["http", "https"].map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`);
  return {
    ...Object.fromEntries(names.map((name) => [name, address])),
    // An image may name exceptions, which would have no way out at all.
    NO_PROXY: "",
    no_proxy: "",
    NODE_USE_ENV_PROXY: "1",
    // Maven 3.9 heeds Java's settings only when told to.
    _JAVA_OPTIONS: `${java.join(" ")} -Dhttp.nonProxyHosts= -Daether.connector.http.useSystemProperties=true`,
  };
}
