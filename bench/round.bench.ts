import { execFileSync } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { localForge } from "../src/adapters/git/local-forge.js";
import { REMOVE_FOLDER } from "../src/adapters/sandbox/host-folder.js";
import { createServices, openStore } from "../src/app/wiring.js";
import { configSchema } from "../src/core/config/schema.js";
import type { JournalEvent } from "../src/core/journal.js";
import type { Sandboxes } from "../src/core/ports/sandbox.js";
import { Lease } from "../src/jobs/lease.js";
import { resolve } from "../src/jobs/resolve.js";
import { median } from "../src/search/vectors.js";
import { type Benchmark, subjectFolder } from "./benchmark.js";
import { ISSUE, sympyModel } from "./search/sympy-model.js";

/** The base of SWE-bench's sympy__sympy-20801. */
const BASE = "e11d3fed782146eebbffdc9ced0364b223b84b6c";
const config = configSchema.parse({
  environment: { test: "python -m pytest sympy/core/tests/test_truediv.py", checks: [], format: [] },
  search: { rounds: 5 },
  budget: { minutes: 240 },
});

interface Span {
  part: "tests" | "sandbox_start" | "sandbox_close" | "other_commands";
  at: number;
  ms: number;
}

type Moment = JournalEvent & { cpuMs: number };

/** What a round of the search takes on sympy outside the model and the tests, which are its baseline. */
const round: Benchmark = async (options, print) => {
  const subject = subjectFolder(options, "sympy/sympy");
  const folder = mkdtempSync(join(tmpdir(), "fix-me-bench-"));
  try {
    const dir = join(folder, "sympy");
    execFileSync("git", ["clone", "--quiet", "--shared", "--no-checkout", subject, dir]);
    execFileSync("git", ["checkout", "--quiet", "-B", "bench", BASE], { cwd: dir });
    const spans: Span[] = [];
    const events = await searchIn(dir, join(folder, "data"), spans);
    const starts = events.filter(({ path }) => /^search\/\d+\/budget$/.test(path)).slice(config.search.bootstrap - 1);
    const rows = starts.slice(1).map((end, at) => timesOf(starts[at] as Moment, end, events, spans));
    for (const [at, row] of rows.entries()) print({ round: at + 1, ...row });
    const [first = {}] = rows;
    const medians = Object.keys(first).map((key) => [key, median(rows.map((row) => row[key] ?? 0))]);
    return { ...Object.fromEntries(medians), first_overhead_ms: first.overhead_ms, rounds: rows.length };
  } finally {
    execFileSync("bash", ["-c", REMOVE_FOLDER, "bash", folder]);
  }
};

export default round;

async function searchIn(dir: string, dataDir: string, spans: Span[]): Promise<Moment[]> {
  const unused = { LLM_BASE_URL: "http://127.0.0.1:1/v1", LLM_MODEL: "scripted", EMBEDDING_MODEL: "" };
  const env = { FIX_ME_SANDBOX: "bubblewrap", ...process.env, ...unused, FIX_ME_DATA: dataDir };
  const real = await createServices(env, { info() {}, warn() {}, error: console.error });
  const services = { ...real, model: sympyModel, sandboxes: timed(real.sandboxes, spans) };
  const { forge, name } = await localForge({ dir, issue: ISSUE, configFile: null, dataDir });
  const store = await openStore(env);
  const lease = new Lease(await store.begin({ kind: "command-line", repository: name, issue: null }));
  const events: Moment[] = [];
  const watch = { story() {}, event: (event: JournalEvent) => void events.push({ ...event, cpuMs: ownCpuMs() }) };
  try {
    const { outcome, report } = await resolve(services, { lease, past: [], forge, config, issue: ISSUE, watch });
    if (outcome !== "not_fixed" || report.includes("resampling")) throw new Error(`No search was made.\n\n${report}`);
    return events;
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
        time(command.includes("-m pytest") ? "tests" : "other_commands", () => run(command, limits));
      sandbox.close = () => time("sandbox_close", close);
      return sandbox;
    },
  };
}

function timesOf(start: Moment, end: Moment, events: Moment[], spans: Span[]): Record<string, number> {
  const [from, to] = [Date.parse(start.at), Date.parse(end.at)];
  const total = (some: { at: number; ms: number }[]): number =>
    some.filter(({ at }) => at >= from && at < to).reduce((sum, { ms }) => sum + ms, 0);
  const inSandbox = (wanted: Span["part"]): number => total(spans.filter(({ part }) => part === wanted));
  const journalled = (wanted: (event: Moment) => boolean): number =>
    total(events.filter(wanted).map(({ at, ms }) => ({ at: Date.parse(at), ms })));
  return {
    overhead_ms: to - from - inSandbox("tests") - journalled(({ kind }) => kind === "model"),
    tests_ms: inSandbox("tests"),
    sandbox_start_ms: inSandbox("sandbox_start"),
    sandbox_close_ms: inSandbox("sandbox_close"),
    other_commands_ms: inSandbox("other_commands"),
    embedding_ms: journalled(({ path }) => path.endsWith("/embeddings")),
    patch_key_ms: journalled(({ path }) => path.endsWith("/key")),
    node_cpu_ms: Math.round(end.cpuMs - start.cpuMs),
  };
}
