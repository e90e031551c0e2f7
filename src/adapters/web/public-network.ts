import { lookup } from "node:dns/promises";
import { connect, type Socket } from "node:net";
import ipaddr from "ipaddr.js";

/** The two ways in which set-up's proxy and reading a page touch the network. */
export interface Network {
  resolve(host: string): Promise<string[]>;
  /** `address` is numeric. */
  connect(address: string, port: number): Socket;
}

export const HOST_NETWORK: Network = {
  resolve: async (host) => (await lookup(host, { all: true, verbatim: false })).map(({ address }) => address),
  connect: (address, port) => connect(port, address),
};

const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");
/** Azure's host services, the one metadata address that lies in public space. */
const AZURE_WIRE_SERVER = "168.63.129.16";

/** An IPv6 form that wraps an IPv4 address (mapped, NAT64, 6to4, Teredo) is never public, whatever it wraps. */
export function isPublic(address: string): boolean {
  if (!ipaddr.isValid(address)) return false;
  const parsed = ipaddr.parse(address);
  if (parsed.range() !== "unicast") return false;
  return parsed.kind() === "ipv6" ? parsed.match(GLOBAL_IPV6) : parsed.toString() !== AZURE_WIRE_SERVER;
}
