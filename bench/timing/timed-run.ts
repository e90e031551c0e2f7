import { execFileSync } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { localForge } from "../../src/adapters/git/local-forge.js";
import { REMOVE_FOLDER } from "../../src/adapters/sandbox/host-folder.js";
import { createSandboxes } from "../../src/adapters/sandbox/sandboxes.js";
import { createServices, openStore } from "../../src/app/wiring.js";
import type { Config } from "../../src/core/config/schema.js";
import type { JournalEvent } from "../../src/core/journal/events.js";
import type { RunResult } from "../../src/core/journal/result.js";
import type { Model } from "../../src/core/ports/model.js";
import type { Sandboxes } from "../../src/core/ports/sandbox.js";
import { variable } from "../../src/core/variables.js";
import { TOOLCHAINS } from "../../src/ecosystems/ecosystems.js";
import { resolve } from "../../src/jobs/fix/fix.js";
import { guardedForge } from "../../src/jobs/worker/guard/guarded.js";
import { Lease } from "../../src/jobs/worker/lease.js";

export interface Subject {
  dir: string;
  issue: { title: string; body: string };
  config: Config;
  model: Model;
}

export interface Span {
  part: "tests" | "sandbox_start" | "sandbox_close" | "other_commands";
  at: number;
  ms: number;
}

export type Moment = JournalEvent & { cpuMs: number };

export interface Timing {
  result: RunResult;
  ms: number;
  events: Moment[];
  spans: Span[];
}

function envFor(folder: string): NodeJS.ProcessEnv & { FIX_ME_DATA: string } {
  const unused = { LLM_BASE_URL: "http://127.0.0.1:1/v1", LLM_MODEL: "scripted", EMBEDDING_MODEL: "" };
  return { FIX_ME_SANDBOX: "bubblewrap", ...process.env, ...unused, FIX_ME_DATA: join(folder, "data") };
}

/** Gives `work` a folder, and afterwards removes it with the snapshots of the runs in it. */
export async function inScratch<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = mkdtempSync(join(tmpdir(), "fix-me-bench-"));
  try {
    return await work(folder);
  } finally {
    const env = envFor(folder);
    const sandboxes = createSandboxes(variable(env, "FIX_ME_SANDBOX"), {
      toolchains: TOOLCHAINS,
      dataDir: env.FIX_ME_DATA,
      env,
    });
    for (const { name } of await sandboxes.snapshots()) await sandboxes.removeSnapshot(name);
    execFileSync("bash", ["-c", REMOVE_FOLDER, "bash", folder]);
  }
}

/** A whole run, from opening the repository to its write-up. Runs in one folder share mirrors, snapshots and caches. */
export async function timedRun(folder: string, { dir, config, model, ...subject }: Subject): Promise<Timing> {
  const env = envFor(folder);
  const real = await createServices(env, { info() {}, warn() {}, error: console.error });
  const [events, spans]: [Moment[], Span[]] = [[], []];
  const services = { ...real, model, sandboxes: timed(real.sandboxes, spans) };
  const issue = { ...subject.issue, number: null, author: null, comments: [] };
  const store = await openStore(env);
  const began = performance.now();
  const { forge, name } = await localForge({ dir, issue, dataDir: env.FIX_ME_DATA });
  const lease = new Lease(await store.begin({ kind: "command-line", repository: name, issue: null }));
  const watch = { state() {}, event: (event: JournalEvent) => void events.push({ ...event, cpuMs: ownCpuMs() }) };
  try {
    const result = await resolve(services, {
      lease,
      past: [],
      forge: guardedForge(forge, services),
      config,
      issue,
      watch,
    });
    return { result, ms: Math.round(performance.now() - began), events, spans };
  } finally {
    lease.end();
    await store.close();
  }
}

function ownCpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

function timed(sandboxes: Sandboxes, spans: Span[]): Sandboxes {
  async function time<Result>(part: Span["part"], work: () => Promise<Result>): Promise<Result> {
    const at = Date.now();
    return work().finally(() => spans.push({ part, at, ms: Date.now() - at }));
  }
  return {
    ...sandboxes,
    async start(options) {
      const sandbox = await time("sandbox_start", () => sandboxes.start(options));
      const [run, close] = [sandbox.run.bind(sandbox), sandbox.close.bind(sandbox)];
      sandbox.run = (command, limits) =>
        time(/-m pytest|node --test/.test(command) ? "tests" : "other_commands", () => run(command, limits));
      sandbox.close = () => time("sandbox_close", close);
      return sandbox;
    },
  };
}
