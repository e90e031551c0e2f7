import { createHmac, randomUUID } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { APP } from "./credentials.js";
import type { GitHub } from "./index.js";

export interface Delivery {
  id: string;
  /** The App's answer; null when it could not be reached, has no URL yet, or does not subscribe to the event. */
  status: number | null;
  /** Sends it again under the same id. */
  redeliver(): Promise<Delivery>;
}

/** One try at a delivery, as GitHub lists it. */
export interface Attempt {
  id: string;
  guid: string;
  event: string;
  payload: object;
  redelivery: boolean;
  status: number | null;
  at: string;
}

/** All that the stand-in can send. The test of GitHub's schemas demands a valid payload of each. */
export const EVENTS = Object.entries({
  check_run: ["completed"],
  installation: ["deleted", "suspend"],
  installation_repositories: ["added", "removed"],
  issue_comment: ["created", "edited"],
  issues: ["opened", "labeled", "unlabeled", "closed", "deleted", "transferred"],
  pull_request: ["opened", "edited", "synchronize", "labeled", "closed", "reopened", "ready_for_review"],
  pull_request_review: ["submitted"],
  pull_request_review_comment: ["created"],
  workflow_run: ["completed"],
})
  .flatMap(([event, actions]) => actions.map((action) => `${event}.${action}`))
  .concat("status", "push");

export function eventName(event: string, payload: object): string {
  return "action" in payload ? `${event}.${payload.action}` : event;
}

export class Webhooks {
  url: string | null = null;
  /** While it is set, no delivery reaches the App. */
  down = false;
  readonly attempts: Attempt[] = [];
  private readonly underWay = new Set<Promise<unknown>>();

  constructor(private readonly github: GitHub) {}

  async deliver(event: string, payload: object, id: string = randomUUID()): Promise<Delivery> {
    if (!EVENTS.includes(eventName(event, payload))) throw new Error(`Add ${eventName(event, payload)} to EVENTS.`);
    const sent = { installation: { id: APP.installation, node_id: `II_${APP.installation}` }, ...payload };
    // Every App gets these, without asking.
    const subscribed = event.startsWith("installation") || this.github.credentials.events.includes(event);
    const trying = this.url && subscribed ? this.attempt(this.url, event, sent, id) : Promise.resolve(null);
    this.underWay.add(trying);
    const status = await trying;
    this.underWay.delete(trying);
    return { id, status, redeliver: () => this.deliver(event, payload, id) };
  }

  /** Waits for the App's answer to the events that nobody awaits: those of pushes, and of its own actions. */
  async settled(): Promise<void> {
    while (this.underWay.size > 0) {
      await Promise.all(this.underWay);
      await setImmediate();
    }
  }

  private async attempt(url: string, event: string, payload: object, guid: string): Promise<number | null> {
    const status = this.down ? null : await this.post(url, event, guid, JSON.stringify(payload)).catch(() => null);
    const id = String(2n ** 61n + BigInt(this.attempts.length));
    const redelivery = this.attempts.some((earlier) => earlier.guid === guid);
    this.attempts.push({ id, guid, event, payload, redelivery, status, at: this.github.stamp() });
    return status;
  }

  private async post(url: string, event: string, id: string, body: string): Promise<number> {
    const signature = createHmac("sha256", this.github.credentials.webhookSecret).update(body).digest("hex");
    const response = await fetch(url, {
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
