import { credentialsIn } from "../core/secrets.js";
import { listed, type Variables } from "../core/variables.js";

/** Variables that name hosts without a scheme: Go's private modules, and pip's hosts without TLS. */
const BARE_HOSTS = /^(GOPRIVATE|GONOPROXY|PIP_TRUSTED_HOST)$/i;

export function isProxyVariable(name: string): boolean {
  return /^(HTTPS?|ALL|NO)_PROXY$/i.test(name);
}

/** The addresses among the host's proxy variables that hold credentials. */
export function proxyPasswords(env: Variables): string[] {
  return Object.entries(env)
    .flatMap(([name, value]) =>
      value && isProxyVariable(name) ? [value.includes("://") ? value : `http://${value}`] : [],
    )
    .filter((address) => credentialsIn(address).length > 0);
}

/** Each `HOST:PORT` in the operator's variables. Only that port is opened, since the host may be the operator's own. */
export function mirrorHosts(variables: Record<string, string>): string[] {
  const hosts = Object.entries(variables).flatMap(([name, value]) => {
    const addresses = BARE_HOSTS.test(name)
      ? listed(value).map((entry) => `http://${entry}`)
      : (value.match(/https?:\/\/[^\s,|"']+/g) ?? []);
    return addresses.flatMap((address) => {
      const url = URL.parse(address);
      if (!url) return [];
      return (url.port ? [url.port] : ["80", "443"]).map((port) => `${url.hostname}:${port}`);
    });
  });
  return [...new Set(hosts)];
}
