import type { Logger } from "pino";
import { hostOf } from "../adapters/github/host.js";
import { WEBHOOK_PATH } from "../adapters/github/manifest.js";
import { variable } from "../core/variables.js";
import { startChores } from "../jobs/housekeeping/chores.js";
import { recovery } from "../jobs/housekeeping/recover.js";
import { KINDS } from "../jobs/kinds.js";
import type { Services } from "../jobs/run/services.js";
import type { Jobs } from "../jobs/worker/worker.js";
import { openJobDeps, refuseNoSandbox, serviceLog } from "./job-deps.js";
import { listen, type Service } from "./listen.js";
import { createMetrics } from "./metrics.js";
import { createSite } from "./web/site.js";
import { handleWebhooks } from "./webhooks.js";
import { createServices } from "./wiring.js";

/** The App, with a worker inside. */
export async function serve(env: NodeJS.ProcessEnv): Promise<Service> {
  refuseNoSandbox(env);
  const log = serviceLog(env);
  return startService(env, log, await createServices(env, log));
}

/** With `adapt`, a benchmark puts stubs in place of the real jobs. */
export async function startService(
  env: NodeJS.ProcessEnv,
  log: Logger,
  services: Services,
  adapt = (jobs: Jobs): Jobs => jobs,
): Promise<Service> {
  const token = variable(env, "FIX_ME_WEB_TOKEN");
  const metricsTokens = [variable(env, "FIX_ME_METRICS_TOKEN"), token].filter((each) => each !== undefined);
  const deps = await openJobDeps(env, log, services);
  const { app, store, queue } = deps;
  try {
    const metrics = createMetrics(metricsTokens, store.records, log);
    const site = createSite({
      token: token ?? null,
      records: store.records,
      github: hostOf(env).web,
      kinds: KINDS.flatMap(({ name, lane }) => (lane === "work" ? name : [])),
      secrets: services.secrets,
      log,
    });
    // This opens the connection that the pages read through, which the first of them would otherwise wait for.
    if (token) await store.records.queue();
    handleWebhooks(app.probot, {
      ...services,
      store,
      commands: deps.commands,
      deliveries: app.deliveries,
      login: app.login,
      appId: Number(env.APP_ID),
      wake: queue.wake,
    });
    const server = await listen(env, store, async (request, response) => {
      const began = performance.now();
      if (request.url === "/metrics") return metrics.serve(request, response);
      if (!(await app.handleWebhook(request, response))) return site(request, response);
      metrics.acknowledged(response.statusCode, performance.now() - began);
    });
    deps.stopOnClose(server);
    deps.start(adapt(deps.jobs));
    deps.stopOnClose(startChores(recovery({ ...deps, deliveries: app.deliveries, onQueued: queue.wake }), log));
    const { url } = server;
    log.info({ url, sandbox: services.sandboxes.kind }, `Listening for webhooks at ${url}${WEBHOOK_PATH}`);
    return { url, stop: deps.close };
  } catch (error) {
    await deps.close();
    throw error;
  }
}
