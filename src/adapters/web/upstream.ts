import { ExplainedError } from "../../core/errors.js";
import { listed, type Variables } from "../../core/variables.js";
import { hostRules, isListed, isLoopback, type Target } from "./host-list.js";

/** The operator's own proxy for a target, or null to connect directly. */
export type Upstream = (target: Target, isPlainHttp: boolean) => URL | null;

/** Reads HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY. Throws an ExplainedError for one that is no address. */
export function readUpstream(env: Variables): Upstream {
  const fallback = proxyIn(env, "ALL_PROXY");
  const [plain, secure] = [proxyIn(env, "HTTP_PROXY") ?? fallback, proxyIn(env, "HTTPS_PROXY") ?? fallback];
  const exceptions = listed(env.no_proxy || env.NO_PROXY);
  // A name here covers its subdomains too, however it is written.
  const direct = hostRules(
    exceptions.map((entry) => entry.replace(/^\*?\./, "")).flatMap((name) => [name, `*.${name}`]),
  );
  return (target, isPlainHttp) => {
    if (exceptions.includes("*") || isLoopback(target.host) || isListed(direct, target)) return null;
    return isPlainHttp ? plain : secure;
  };
}

function proxyIn(env: Variables, name: string): URL | null {
  const value = (env[name.toLowerCase()] || env[name])?.trim();
  if (!value) return null;
  const url = URL.parse(value.includes("://") ? value : `http://${value}`);
  if (url && /^(https?|socks(4a?|5h?)?):$/.test(url.protocol)) return url;
  // The value is not quoted, since it may hold a password.
  throw new ExplainedError(
    `${name} is not a proxy's address. Write it as http://USER:PASSWORD@HOST:PORT, with any punctuation in the password percent-encoded.`,
  );
}
