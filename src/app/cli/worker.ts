import { openOffice, refuseNoSandbox, serviceLog } from "../job-deps.js";
import { listen } from "../listen.js";
import { createServices } from "../wiring.js";
import { stopRequest } from "./stop-request.js";

export async function workerCommand(): Promise<void> {
  const { env } = process;
  refuseNoSandbox(env);
  const log = serviceLog(env);
  const office = await openOffice(env, log, await createServices(env, log));
  try {
    const stopped = stopRequest();
    const server = env.PORT ? await listen(env, office.store, (_, response) => response.writeHead(404).end()) : null;
    if (server) office.employ(server);
    office.start(office.jobs);
    log.info({ url: server?.url, sandbox: office.services.sandboxes.kind }, "Waiting for runs");
    await stopped;
  } finally {
    await office.close();
  }
}
