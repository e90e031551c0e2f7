import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { type AddressInfo, connect } from "node:net";
import { onTestFinished } from "vitest";
import type { Network } from "../../../../src/adapters/web/public-network.js";

/** Only ever compared as text. */
export const PUBLIC_ADDRESS = "11.22.33.44";

/** A network that looks up no name, and on which every address and port leads to one server on loopback. */
export async function startSite(
  respond: RequestListener,
  resolve: (host: string) => string[] | Promise<string[]> = () => [PUBLIC_ADDRESS],
  pem?: Buffer,
) {
  const seen = { lookedUp: [] as string[], dialled: [] as string[], requests: [] as string[] };
  const server = pem ? createSecureServer({ key: pem, cert: pem }) : createServer();
  server.on("request", ({ method, headers, url }) => seen.requests.push(`${method} ${headers.host}${url}`));
  await once(server.on("request", respond).listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const network: Network = {
    async resolve(host) {
      seen.lookedUp.push(host);
      return resolve(host);
    },
    connect(address, port) {
      seen.dialled.push(`${address}:${port}`);
      return connect((server.address() as AddressInfo).port, "127.0.0.1");
    },
  };
  return { ...seen, network };
}
