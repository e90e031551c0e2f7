import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { quantile } from "simple-statistics";
import { type GitHub, startGitHub } from "../../test/support/github/index.js";
import { startProvider } from "../../test/support/provider.js";
import { CART, CART_ISSUE, CART_SCRIPT } from "../../test/support/samples.js";
import { scripted } from "../../test/support/script.js";
import type { Order, Sent } from "./sender.js";
import { serviceEnv } from "./service-env.js";
import { type SizeInput, sizeInputs } from "./size-inputs.js";
import type { News } from "./stubbed-service.js";

export interface SizeRow {
  input: string;
  /** The first line of what the maintainer got, and for an edit what the model was told. */
  result: string;
  seconds: number;
  deliveries: number;
  lost: number;
  ack_p99_ms: number;
  ack_max_ms: number;
  /** The most that the service and its parsing process held together, without the sandboxes. */
  rss_mb: number;
}

const SCALES = [1, 10];
const PER_SECOND = 25;
const PATIENCE_SECONDS = 600;

/** One real run for each large input, while other repositories' webhooks arrive at a steady rate. */
export async function handleLargeInputs(print: (row: object) => void): Promise<object> {
  let script = scripted({});
  const [github, provider] = [await startGitHub(), await startProvider((request) => script(request))];
  const data = mkdtempSync(join(tmpdir(), "fix-me-bench-"));
  const env = {
    ...serviceEnv(data, github, provider),
    FIX_ME_CONCURRENCY: "4",
    DATABASE_URL: "",
  };
  const stdio = ["ignore", "ignore", 2, "ipc"] as const;
  const service = fork(join(import.meta.dirname, "stubbed-service.ts"), { env, detached: true, stdio: [...stdio] });
  const rows: SizeRow[] = [];
  const times: number[] = [];
  try {
    const [news] = (await once(service, "message")) as [News];
    const url = "listening" in news ? news.listening : "";
    github.deliverTo(`${url}/api/github/webhooks`);
    for (const input of SCALES.flatMap(sizeInputs)) {
      script = scripted(input.reporter ? { report: input.reporter } : CART_SCRIPT);
      const { sent, ...run } = await handle(input, { github, service, url, number: rows.length });
      const told = /^(Edited|Not edited).*/.exec(provider.requests.at(-1)?.messages.at(-1)?.text ?? "")?.[0];
      const ms = sent.map((each) => each.ms);
      const row = {
        input: input.name,
        ...run,
        ...(input.reporter && told && { result: told }),
        deliveries: sent.length,
        lost: sent.filter(({ status }) => status !== 200).length,
        ack_p99_ms: Math.round(quantile(ms, 0.99)),
        ack_max_ms: Math.round(Math.max(...ms)),
      };
      times.push(...ms);
      rows.push(row);
      print(row);
    }
  } finally {
    if (service.connected) await Promise.all([once(service, "exit"), service.disconnect()]);
    await Promise.all([github.close(), provider.close()]);
    rmSync(data, { recursive: true, force: true });
  }
  return {
    ack_p99_ms: Math.round(quantile(times, 0.99)),
    ack_max_ms: Math.round(Math.max(...times)),
    lost: rows.reduce((total, { lost }) => total + lost, 0),
    rss_mb: Math.max(...rows.map(({ rss_mb }) => rss_mb)),
  };
}

interface Setting {
  github: GitHub;
  service: ChildProcess;
  url: string;
  number: number;
}

async function handle(
  input: SizeInput,
  { github, service, url, number }: Setting,
): Promise<Pick<SizeRow, "result" | "seconds" | "rss_mb"> & { sent: Sent[] }> {
  const settings = JSON.stringify({ search: { method: "none" }, environment: { test: input.test ?? null } });
  const files = { ...CART, ".gitignore": "build/\n", ".github/fix-me.yml": settings };
  const repository = github.addRepository(`acme/size-${number}`, { files });
  const issue = await repository.openIssue(CART_ISSUE);
  // A label that starts nothing gives the sender a whole payload to copy.
  await issue.label("bug");
  const labelled = github.webhooks.attempts.findLast(({ payload }) => "label" in payload)?.payload as Order["model"];
  const model = { ...labelled, label: { name: "fix-me" } };
  const order = {
    url,
    secret: github.env.WEBHOOK_SECRET,
    deliveries: 1e9,
    perSecond: PER_SECOND,
    model,
    first: number * 1e6,
  };
  const sender = fork(join(import.meta.dirname, "sender.ts"));
  let rss = 0;
  const sampler = setInterval(() => {
    rss = Math.max(rss, rssOf(service.pid ?? 0));
  }, 25);
  try {
    sender.send(order satisfies Order);
    // The first of its stub runs shows that the sender has begun.
    await once(service, "message");
    const began = performance.now();
    await input.prepare?.(issue);
    await issue.label("fix-me");
    const ending = () => issue.comments.findLast(({ body }) => /opened #|### Cost/.test(body));
    const { body } = await github.until(ending, PATIENCE_SECONDS);
    const seconds = Math.round((performance.now() - began) / 100) / 10;
    sender.send("Stop.");
    const [sent] = (await once(sender, "message")) as [Sent[]];
    const result = (repository.pullRequests[0]?.body ?? body).match(/\*\*.*/)?.[0] ?? "";
    return { result, seconds, rss_mb: Math.round(rss), sent };
  } finally {
    clearInterval(sampler);
    sender.kill();
  }
}

/** In MB, of the service and of the child in which it parses. */
function rssOf(pid: number): number {
  const read = (id: number | string, file: string): string => {
    try {
      return readFileSync(`/proc/${id}/${file}`, "utf8");
    } catch {
      return ""; // It has just ended.
    }
  };
  const children = read(pid, `task/${pid}/children`).split(" ").filter(Boolean);
  const parsers = children.filter((child) => read(child, "cmdline").includes("off-loop-process"));
  return [pid, ...parsers].reduce<number>(
    (mb, id) => mb + Number(/VmRSS:\s+(\d+)/.exec(read(id, "status"))?.[1] ?? 0) / 1024,
    0,
  );
}
