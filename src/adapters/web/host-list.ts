import { isIP } from "node:net";
import ipaddr from "ipaddr.js";

/** `host` is as `canonicalHost` gives it. */
export interface Target {
  host: string;
  port: number;
}

/** A name, `*.` and a name, an address or a range; without a port, every port. */
export interface HostRule {
  host: string;
  port: number | null;
}

/** The one spelling of a host: in lower case, without brackets or a final dot, and `0x7f.1` as `127.0.0.1`. */
export function canonicalHost(host: string): string | null {
  const url = URL.parse(`http://${isIP(host) === 6 ? `[${host}]` : host}`);
  return url?.hostname.replace(/^\[|\]$|\.$/g, "") || null;
}

/** Null for text that is no rule. */
export function parseHostRule(text: string): HostRule | null {
  if (text.includes("/")) return ipaddr.isValidCIDR(text) ? { host: text, port: null } : null;
  const parts = isIP(text) ? [text, "", text] : /^(\*\.)?(\[[\da-f:.]+\]|[\w.-]+)(?::(\d{1,5}))?$/i.exec(text);
  const [, wildcard = "", name = "", port] = parts ?? [];
  const host = canonicalHost(name);
  return host ? { host: wildcard + host, port: port ? Number(port) : null } : null;
}

export function hostRules(texts: string[]): HostRule[] {
  return texts.flatMap((text) => parseHostRule(text) ?? []);
}

export function isListed(rules: HostRule[], { host, port }: Target): boolean {
  return rules.some((rule) => (rule.port === null || rule.port === port) && covers(rule.host, host));
}

function covers(pattern: string, host: string): boolean {
  if (pattern.startsWith("*.")) return !isIP(host) && host.endsWith(pattern.slice(1));
  if (!pattern.includes("/")) return pattern === host;
  if (!isIP(host)) return false;
  const [address, range] = [ipaddr.parse(host), ipaddr.parseCIDR(pattern)];
  return address.kind() === range[0].kind() && address.match(range);
}

const LOOPBACK = hostRules(["localhost", "*.localhost", "127.0.0.0/8", "::1", "0.0.0.0"]);

export function isLoopback(host: string): boolean {
  return isListed(LOOPBACK, { host, port: 0 });
}

export function authorityOf({ host, port }: Target): string {
  return `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
}
