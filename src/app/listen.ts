import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { freeBytes } from "../adapters/disk-space.js";
import { ExplainedError, messageOf } from "../core/errors.js";
import type { Store } from "../core/ports/store.js";
import { FULL_DISK_BYTES } from "../core/quota.js";
import { variable } from "../core/variables.js";
import { dataPath } from "./data-folder.js";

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
  const address = { port: variable(env, "PORT"), host: variable(env, "HOST") };
  const server = createServer((request, response) => {
    if (request.url !== "/healthz") return answer(request, response);
    return illness(env, store).then((cause) => response.writeHead(cause ? 503 : 200).end(`${cause ?? "ok"}\n`));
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

/** Why the service cannot take work, or null when it can. */
async function illness(env: NodeJS.ProcessEnv, store: Store): Promise<string | null> {
  const free = await freeBytes(dataPath(env)).catch(() => 0);
  if (free < FULL_DISK_BYTES) return "The disk of FIX_ME_DATA is full.";
  return store.ping().then(
    () => null,
    () => "The database does not answer.",
  );
}
