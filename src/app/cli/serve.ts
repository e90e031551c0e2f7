import { serve } from "../serve.js";
import { relayWebhooks } from "../webhook-proxy.js";
import { stopRequest } from "./stop-request.js";

export async function serveCommand(): Promise<void> {
  const service = await serve(process.env);
  try {
    const stopped = stopRequest();
    const relay = await relayWebhooks(process.env, service.url);
    await stopped;
    await relay?.stop();
  } finally {
    await service.stop();
  }
}
