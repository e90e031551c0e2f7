import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { StoreKind, World } from "./world.js";

const MAIN = join(import.meta.dirname, "../../dist/app/main.js");

/** One of the product's own processes, which can be killed and started again. */
export class Process {
  #child: ChildProcess | undefined;
  /** The runs that its log shows it to be working on. */
  readonly runs = new Set<string>();

  constructor(
    private readonly command: "serve" | "worker",
    private readonly world: World,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  start(): void {
    this.runs.clear();
    const child = spawn(process.execPath, [MAIN, this.command], { env: this.env, stdio: ["ignore", "pipe", 2] });
    this.#child = child;
    createInterface(child.stdout as NodeJS.ReadableStream).on("line", (line) => {
      const { url, run, msg, lane } = JSON.parse(line);
      if (lane === "work" && msg === "A run began") this.runs.add(run);
      if (msg === "A run ended") this.runs.delete(run);
      if (!url || this.command !== "serve") return;
      // It comes back at the same address, where GitHub's deliveries have meanwhile been failing.
      this.env.PORT = new URL(url).port;
      this.world.github.deliverTo(`${url}/api/github/webhooks`);
    });
  }

  async end(signal: NodeJS.Signals): Promise<void> {
    if (this.#child?.exitCode === null && this.#child.signalCode === null)
      await Promise.all([once(this.#child, "exit"), this.#child.kill(signal)]);
  }
}

/** One `serve` on SQLite; on PostgreSQL, a `worker` beside it with a data folder of its own. */
export function processesOn(store: StoreKind, world: World): Process[] {
  const serve = new Process("serve", world, { ...world.env });
  if (store === "sqlite") return [serve];
  const { PORT: _, ...env } = { ...world.env, FIX_ME_DATA: join(world.env.FIX_ME_DATA ?? "", "second") };
  return [serve, new Process("worker", world, env)];
}
