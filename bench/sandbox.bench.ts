import { execFile } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { endpointOf } from "../src/adapters/sandbox/docker-engine.js";
import { createSandboxes } from "../src/adapters/sandbox/sandboxes.js";
import { ExplainedError } from "../src/core/errors.js";
import type { Sandbox, Sandboxes } from "../src/core/ports/sandbox.js";
import { TOOLCHAINS } from "../src/ecosystems/ecosystems.js";
import type { Benchmark } from "./benchmark.js";

const ROUNDS = 100;
const COMMAND = "echo hello";
const IMAGE = process.env.FIX_ME_BENCH_IMAGE || "buildpack-deps:bookworm-scm";

interface Figures {
  command_ms: number;
  docker_exec_ms?: number;
  start_from_snapshot_ms: number;
}

async function docker(...args: string[]): Promise<string> {
  return (await promisify(execFile)("docker", ["--host", endpointOf(process.env), ...args])).stdout;
}

/** The median time of each task. They take turns, so that a busy machine slows all alike. */
async function medians(rounds: number, tasks: (() => Promise<unknown>)[]): Promise<number[]> {
  const times = tasks.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, task] of tasks.entries()) {
      const started = performance.now();
      await task();
      times[index]?.push(performance.now() - started);
    }
  }
  return times.map((each) => Number(each.sort((a, b) => a - b)[rounds >> 1]?.toFixed(1)));
}

async function measure(sandboxes: Sandboxes): Promise<Figures> {
  const options = { network: false, signal: new AbortController().signal };
  await sandboxes.probe();
  const sandbox = await sandboxes.start({ ...options, from: { image: IMAGE } });
  const restored: Sandbox[] = [];
  try {
    const tasks: (() => Promise<unknown>)[] = [() => sandbox.run(COMMAND, { timeoutSeconds: 60 })];
    if (sandboxes.kind === "docker") {
      const container = (await sandbox.run("cat /etc/hostname", { timeoutSeconds: 60 })).output.trim();
      tasks.push(() => docker("exec", container, "bash", "-c", COMMAND));
    }
    const [command_ms = Number.NaN, docker_exec_ms] = await medians(ROUNDS, tasks);
    await sandbox.snapshot("empty");
    const restore = async (): Promise<number> =>
      restored.push(await sandboxes.start({ ...options, from: { snapshot: "empty" } }));
    const [start_from_snapshot_ms = Number.NaN] = await medians(5, [restore]);
    return { command_ms, ...(docker_exec_ms && { docker_exec_ms }), start_from_snapshot_ms };
  } finally {
    await Promise.all([sandbox, ...restored].map((each) => each.close()));
    await sandboxes.removeSnapshot("empty");
  }
}

/** What one command costs in each kind of sandbox, beside `docker exec` into the very same container. */
const benchmark: Benchmark = async (_, print) => {
  const dataDir = await mkdtemp(join(tmpdir(), "fix-me-bench-"));
  let summary: object = { ratio: null, note: "Docker was not measured, so there is no `docker exec` to compare with." };
  for (const kind of ["docker", "bubblewrap", "none"] as const) {
    try {
      const figures = await measure(createSandboxes(kind, { toolchains: TOOLCHAINS, dataDir, env: process.env }));
      print({ kind, ...figures });
      const { command_ms, docker_exec_ms } = figures;
      if (!docker_exec_ms) continue;
      summary = { command_ms, docker_exec_ms, ratio: Number((command_ms / docker_exec_ms).toFixed(3)), target: 0.2 };
    } catch (error) {
      if (!(error instanceof ExplainedError)) throw error;
      print({ kind, not_measured: error.message });
    }
  }
  await rm(dataDir, { recursive: true });
  return summary;
};

export default benchmark;
