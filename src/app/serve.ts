import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { type Logger, pino } from "pino";
import { githubApp } from "../adapters/github/app.js";
import { ExplainedError, messageOf } from "../core/errors.js";
import type { Services } from "../jobs/services.js";
import { readAllowedModels } from "../jobs/tune/allowed-models.js";
import { startScheduler } from "../jobs/tune/scheduler.js";
import { openWorkshop } from "../jobs/tune/workshop.js";
import { startWorker } from "../jobs/worker.js";
import { dataFolder } from "./data-folder.js";
import { handleWebhooks } from "./webhooks.js";
import { createServices, openStore, sandboxKind } from "./wiring.js";

export interface Service {
  url: string;
  stop(): Promise<void>;
}

function wholeNumber(env: NodeJS.ProcessEnv, name: string, fallback: number, least: number): number {
  const value = Number(env[name] || fallback);
  if (Number.isInteger(value) && value >= least) return value;
  throw new ExplainedError(
    `${name} is "${env[name]}". Set it to a whole number of ${least} or more, or unset it for ${fallback}.`,
  );
}

/** The App, with a worker inside. */
export async function serve(env: NodeJS.ProcessEnv): Promise<Service> {
  if (sandboxKind(env) === "none") {
    throw new ExplainedError(
      "FIX_ME_SANDBOX is none, which would run strangers' code on this machine. Set it to docker or bubblewrap.",
    );
  }
  const log = pino({ level: env.LOG_LEVEL || "info" });
  return startService(env, log, await createServices(env, log));
}

export async function startService(env: NodeJS.ProcessEnv, log: Logger, services: Services): Promise<Service> {
  const address = { port: wholeNumber(env, "PORT", 3000, 0), host: env.HOST || "localhost" };
  const concurrency = wholeNumber(env, "FIX_ME_CONCURRENCY", 2, 1);
  const models = readAllowedModels(env);
  const app = await githubApp(env, { dataDir: dataFolder(env), log });
  const store = await openStore(env);
  handleWebhooks(app.probot, store, () => worker.wake());

  const server = createServer(async (request, response) => {
    if (request.url === "/healthz") response.end("ok\n");
    else if (!(await app.handleWebhook(request, response))) response.writeHead(404).end();
  });
  await once(server.listen(address), "listening").catch(async (cause: unknown) => {
    await store.close();
    throw new ExplainedError(`The App cannot listen (${messageOf(cause)}). Set HOST and PORT to a free address.`, {
      cause,
    });
  });
  const worker = startWorker({ store, services, forgeFor: app.forge, concurrency });
  const scheduler = startScheduler({
    store: store.tuning,
    log,
    archiveFor: app.archive,
    workshopFor: (occasion) => openWorkshop({ ...occasion, services, store, models }),
  });
  const url = `http://${address.host}:${(server.address() as AddressInfo).port}`;
  log.info({ url, sandbox: services.sandboxes.kind }, `Listening for webhooks at ${url}/api/github/webhooks`);

  return {
    url,
    async stop(): Promise<void> {
      await Promise.all([once(server.close(), "close"), worker.stop(), scheduler.stop()]);
      await store.close();
    },
  };
}
