import { createHmac } from "node:crypto";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { seeded } from "../../src/search/random.js";

export interface Order {
  url: string;
  secret: string;
  /** At most: any further message stops the sender. */
  deliveries: number;
  perSecond: number;
  /** Deliveries are numbered from here, so that a second sender repeats none of the first's. */
  first?: number;
  /** A whole `issues.labeled` payload. */
  model: { issue: object; repository: object };
}

export interface Sent {
  delivery: string;
  status: number;
  /** From when it was due, so that a service that falls behind cannot slow the sender down. */
  ms: number;
}

const REPOSITORIES = 50;
const INSTALLATIONS = 10;

async function send({ url, secret, model }: Order, number: number, due: number): Promise<Sent> {
  const delivery = `load-${number}`;
  const body = JSON.stringify({
    ...model,
    installation: { id: 1000 + (number % INSTALLATIONS) },
    repository: {
      ...model.repository,
      id: 1_000_000 + (number % REPOSITORIES),
      full_name: `stub/${number % REPOSITORIES}`,
    },
    issue: { ...model.issue, number: number + 1 },
  });
  const headers = {
    "content-type": "application/json",
    "x-github-event": "issues",
    "x-github-delivery": delivery,
    "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`,
  };
  const response = await fetch(`${url}/api/github/webhooks`, { method: "POST", headers, body }).catch(() => null);
  await response?.arrayBuffer();
  return { delivery, status: response?.status ?? 0, ms: performance.now() - due };
}

// A process of its own, since the GitHub stand-in blocks the benchmark's whenever it runs git.
const [order] = (await once(process, "message")) as [Order];
await fetch(`${order.url}/healthz`);
const random = seeded("load");
const began = performance.now();
const sending: Promise<Sent>[] = [];
let isStopped = false;
process.once("message", () => {
  isStopped = true;
});
for (let index = 0, fresh = 0; index < order.deliveries && !isStopped; index++) {
  const due = began + (index * 1000) / order.perSecond;
  await sleep(Math.max(0, due - performance.now()));
  sending.push(
    send(order, (order.first ?? 0) + (index % 10 === 9 ? Math.floor(random.uniform() * fresh) : fresh++), due),
  );
}
process.send?.(await Promise.all(sending), () => process.disconnect());
