import { createHmac, randomUUID } from "node:crypto";
import { setImmediate } from "node:timers/promises";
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
  private readonly underWay = new Set<Promise<unknown>>();

  constructor(private readonly credentials: Credentials) {}

  async deliver(event: string, payload: object, id: string = randomUUID()): Promise<Delivery> {
    const body = JSON.stringify({ ...payload, installation: { id: APP.installation } });
    const posting = this.post(event, id, body).catch(() => null);
    this.underWay.add(posting);
    const status = await posting;
    this.underWay.delete(posting);
    return { id, status, redeliver: () => this.deliver(event, payload, id) };
  }

  /** Waits for the App's answer to the events that nobody awaits: those of pushes, and of its own actions. */
  async settled(): Promise<void> {
    while (this.underWay.size > 0) {
      await Promise.all(this.underWay);
      await setImmediate();
    }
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
