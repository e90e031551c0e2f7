import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { ExplainedError, messageOf } from "../core/errors.js";
import type { Store } from "../core/ports/store.js";
import { wholeNumber } from "../core/variables.js";

export interface Service {
  url: string;
  stop(): Promise<void>;
}

/** How long a request under way may hold up a stop. */
const GRACE_MS = 5000;

/** Answers /healthz at HOST and PORT, and passes on every other request. */
export async function listen(
  env: NodeJS.ProcessEnv,
  store: Store,
  answer: (request: IncomingMessage, response: ServerResponse) => unknown,
): Promise<Service> {
  const address = { port: wholeNumber(env, "PORT", 3000, 0), host: env.HOST || "localhost" };
  const server = createServer((request, response) => {
    if (request.url !== "/healthz") return answer(request, response);
    return store.ping().then(
      () => response.end("ok\n"),
      () => response.writeHead(503).end("The database does not answer.\n"),
    );
  });
  await once(server.listen(address), "listening").catch((cause: unknown) => {
    throw new ExplainedError(`The App cannot listen (${messageOf(cause)}). Set HOST and PORT to a free address.`, {
      cause,
    });
  });
  return {
    url: `http://${isIPv6(address.host) ? `[${address.host}]` : address.host}:${(server.address() as AddressInfo).port}`,
    async stop(): Promise<void> {
      const cutOff = setTimeout(() => server.closeAllConnections(), GRACE_MS);
      await once(server.close(), "close");
      clearTimeout(cutOff);
    },
  };
}
