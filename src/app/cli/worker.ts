import { openJobDeps, refuseNoSandbox, serviceLog } from "../job-deps.js";
import { listen } from "../listen.js";
import { createServices } from "../wiring.js";
import { stopRequest } from "./stop-request.js";

export async function workerCommand(): Promise<void> {
  const { env } = process;
  refuseNoSandbox(env);
  const log = serviceLog(env);
  const deps = await openJobDeps(env, log, await createServices(env, log));
  try {
    const stopped = stopRequest();
    const server = env.PORT ? await listen(env, deps.store, (_, response) => response.writeHead(404).end()) : null;
    if (server) deps.stopOnClose(server);
    deps.start(deps.jobs);
    log.info({ url: server?.url, sandbox: deps.services.sandboxes.kind }, "Waiting for runs");
    await stopped;
  } finally {
    await deps.close();
  }
}
