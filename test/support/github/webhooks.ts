import { createHmac, randomUUID } from "node:crypto";
import { APP, type Credentials } from "./credentials.js";

export interface Delivery {
  id: string;
  /** The App's answer; null when it could not be reached, has no URL yet, or does not subscribe to the event. */
  status: number | null;
  /** Sends it again under the same id. */
  redeliver(): Promise<Delivery>;
}

export class Webhooks {
  url: string | null = null;

  constructor(private readonly credentials: Credentials) {}

  async deliver(event: string, payload: object, id: string = randomUUID()): Promise<Delivery> {
    const body = JSON.stringify({ ...payload, installation: { id: APP.installation } });
    const status = await this.post(event, id, body).catch(() => null);
    return { id, status, redeliver: () => this.deliver(event, payload, id) };
  }

  private async post(event: string, id: string, body: string): Promise<number | null> {
    if (!this.url || !this.credentials.events.includes(event)) return null;
    const signature = createHmac("sha256", this.credentials.webhookSecret).update(body).digest("hex");
    const response = await fetch(this.url, {
      method: "POST",
      body,
      headers: {
        "content-type": "application/json",
        "x-github-event": event,
        "x-github-delivery": id,
        "x-hub-signature-256": `sha256=${signature}`,
      },
      signal: AbortSignal.timeout(10_000),
    });
    await response.arrayBuffer();
    return response.status;
  }
}
