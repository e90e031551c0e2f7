import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Logger } from "pino";
import { ExplainedError, messageOf } from "../core/errors.js";
import type { Services } from "../jobs/services.js";
import { createMetrics } from "./metrics.js";
import { openOffice, refuseNoSandbox, serviceLog } from "./office.js";
import { createSite } from "./web/site.js";
import { readWebToken } from "./web/token.js";
import { handleWebhooks } from "./webhooks.js";
import { createServices, wholeNumber } from "./wiring.js";

export interface Service {
  url: string;
  stop(): Promise<void>;
}

/** The App, with a worker inside. */
export async function serve(env: NodeJS.ProcessEnv): Promise<Service> {
  refuseNoSandbox(env);
  const log = serviceLog(env);
  return startService(env, log, await createServices(env, log));
}

export async function startService(env: NodeJS.ProcessEnv, log: Logger, services: Services): Promise<Service> {
  const address = { port: wholeNumber(env, "PORT", 3000, 0), host: env.HOST || "localhost" };
  const token = readWebToken(env);
  const office = await openOffice(env, log, services);
  const { app, store, queue } = office;
  const metrics = createMetrics(store.records, log);
  const site = createSite(token, store.records, log);
  handleWebhooks(app.probot, { ...services, store, appId: Number(env.APP_ID), wake: queue.wake });

  const server = createServer(async (request, response) => {
    const began = performance.now();
    if (request.url === "/healthz") response.end("ok\n");
    else if (request.url === "/metrics") await metrics.serve(response);
    else if (await app.handleWebhook(request, response))
      metrics.acknowledged(response.statusCode, performance.now() - began);
    else await site(request, response);
  });
  await once(server.listen(address), "listening").catch(async (cause: unknown) => {
    await office.close();
    throw new ExplainedError(`The App cannot listen (${messageOf(cause)}). Set HOST and PORT to a free address.`, {
      cause,
    });
  });
  const staff = office.start();
  const url = `http://${address.host}:${(server.address() as AddressInfo).port}`;
  log.info({ url, sandbox: services.sandboxes.kind }, `Listening for webhooks at ${url}/api/github/webhooks`);

  return {
    url,
    async stop(): Promise<void> {
      await Promise.all([once(server.close(), "close"), ...staff.map((each) => each.stop())]);
      await office.close();
    },
  };
}
