import { WEBHOOK_PATH } from "../adapters/github/manifest.js";
import { ExplainedError } from "../core/errors.js";
import { variable } from "../core/variables.js";

/** With WEBHOOK_PROXY_URL, relays that smee channel to the service, which checks each signature as usual. */
export async function relayWebhooks(
  env: NodeJS.ProcessEnv,
  serviceUrl: string,
): Promise<{ stop(): Promise<void> } | null> {
  const source = variable(env, "WEBHOOK_PROXY_URL");
  if (!source) return null;
  const { SmeeClient } = await import("smee-client");
  let client: InstanceType<typeof SmeeClient> | undefined;
  try {
    // Its messages would name the channel, with which anyone can read the deliveries.
    const logger = { info(): void {}, error(): void {} };
    client = new SmeeClient({ source, target: serviceUrl + WEBHOOK_PATH, logger, maxConnectionTimeout: 20_000 });
    await client.start();
    return client;
  } catch {
    await client?.stop();
    throw new ExplainedError("WEBHOOK_PROXY_URL names no smee channel that answers. Correct it, or try again later.");
  }
}
