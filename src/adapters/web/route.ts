import { isIP } from "node:net";
import { type HostRule, hostRules, isListed, type Target } from "./host-list.js";
import { isPublic, type Network } from "./public-network.js";
import type { Upstream } from "./upstream.js";

export interface Policy {
  /** What the operator named, which may be reached though it is not public. */
  opened: HostRule[];
  /** The public package registries. */
  registries: HostRule[];
  /** When not null, the only hosts that may be reached besides those above. */
  only: HostRule[] | null;
  upstream: Upstream;
}

export type Route =
  | { kind: "not-public" | "not-listed" }
  | { kind: "direct"; addresses: string[] }
  /** `host` is what the operator's proxy is asked for. */
  | { kind: "upstream"; proxy: URL; host: string };

/** Set aside for examples and benchmarks. Caches and VPNs that answer for a public name use them as its address. */
const STAND_INS = hostRules(["192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "198.18.0.0/15"]);
const INTERNAL_NAME = /^[^.]+$|\.(internal|intranet|local|localdomain|localhost|lan|home|corp|private|svc|arpa)$/;

/**
 * Decides whether and how a target is reached. Its name is looked up once, and the route holds the addresses that were
 * checked, so a second answer cannot redirect it. Rejects as `resolve` does when the name has no address.
 */
export async function chooseRoute(
  target: Target,
  isPlainHttp: boolean,
  { opened, registries, only, upstream }: Policy,
  resolve: Network["resolve"],
): Promise<Route> {
  const { host, port } = target;
  const [isOpened, isRegistry] = [isListed(opened, target), isListed(registries, target)];
  // Before the look-up, since a name can itself carry a message.
  if (only && !isOpened && !isRegistry && !isListed(only, target)) return { kind: "not-listed" };
  const proxy = upstream(target, isPlainHttp);
  if (proxy && (isOpened || isRegistry)) return { kind: "upstream", proxy, host };

  let addresses: string[];
  try {
    addresses = isIP(host) ? [host] : await resolve(host);
  } catch (error) {
    if (!isOpened && INTERNAL_NAME.test(host)) return { kind: "not-public" };
    // On some networks, only the proxy can look up outside names.
    if (proxy) return { kind: "upstream", proxy, host };
    throw error;
  }
  const exceptions = isRegistry ? [...opened, ...STAND_INS] : opened;
  const isAllowed = (address: string): boolean => isPublic(address) || isListed(exceptions, { host: address, port });
  const [first] = addresses;
  if (!first || !(isOpened || addresses.every(isAllowed))) return { kind: "not-public" };
  const chained = proxy && upstream({ host: first, port }, isPlainHttp);
  return chained ? { kind: "upstream", proxy: chained, host: first } : { kind: "direct", addresses };
}

/** The public internet, and nothing else. */
export function publicPolicy(upstream: Upstream): Policy {
  return { opened: [], registries: [], only: null, upstream };
}
