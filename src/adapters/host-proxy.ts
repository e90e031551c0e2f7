import type { Dispatcher } from "undici";
import { ExplainedError } from "../core/errors.js";
import { canonicalHost, isLoopback } from "./web/host-list.js";

type ProxyVariables = Partial<Record<"http_proxy" | "https_proxy" | "no_proxy", string>>;

/** The host's proxy, in the one spelling that git and `fetch` read alike. Empty when there is none. */
export function proxyVariables(env: NodeJS.ProcessEnv): ProxyVariables {
  const http = addressIn(env, "HTTP_PROXY");
  const https = addressIn(env, "HTTPS_PROXY") ?? http;
  if (!https) return {};
  return { ...(http && { http_proxy: http }), https_proxy: https, no_proxy: env.no_proxy || env.NO_PROXY || "" };
}

/** A proxy would take such an address for its own machine's, so it is always reached directly. */
export function isOnThisMachine(address: string): boolean {
  return isLoopback(canonicalHost(URL.parse(address)?.hostname ?? "") ?? "");
}

/** Sends this process's `fetch` through the host's proxy, which Node 20 does not do by itself. */
export async function useHostProxy(env: NodeJS.ProcessEnv): Promise<void> {
  const { http_proxy = "", https_proxy, no_proxy } = proxyVariables(env);
  if (!https_proxy) return;
  const { Agent, EnvHttpProxyAgent, setGlobalDispatcher } = await import("undici");
  // Plain HTTP is forwarded, as git does it: many proxies open tunnels only to port 443.
  const routes = {
    httpProxy: forUndici(http_proxy),
    httpsProxy: forUndici(https_proxy),
    noProxy: no_proxy,
    proxyTunnel: false,
  };
  const direct = new Agent();
  class HostProxyAgent extends EnvHttpProxyAgent {
    override dispatch(options: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): boolean {
      return isOnThisMachine(String(options.origin))
        ? direct.dispatch(options, handler)
        : super.dispatch(options, handler);
    }
  }
  setGlobalDispatcher(new HostProxyAgent(routes));
}

/** It leaves names to a SOCKS proxy anyway, and has no scheme that asks for that. */
function forUndici(address: string): string {
  return address.replace(/^socks5h:/i, "socks5:");
}

function addressIn(env: NodeJS.ProcessEnv, name: string): string | undefined {
  const value = (env[name.toLowerCase()] || env[name])?.trim();
  if (!value) return undefined;
  const address = value.includes("://") ? value : `http://${value}`;
  if (URL.canParse(address) && /^(https?|socks5h?):/i.test(address)) return address;
  // The value may hold a password.
  throw new ExplainedError(`${name} is not a proxy's address. Set it to http://HOST:PORT, or unset it.`);
}
