import { configSchema } from "../src/core/config/schema.js";
import { median } from "../src/search/vectors.js";
import type { Benchmark } from "./benchmark.js";
import { ISSUE, SYMPY_SETTINGS, sympyIn, sympyModel } from "./timing/sympy.js";
import { inScratch, type Moment, type Span, timedRun } from "./timing/timed-run.js";

const config = configSchema.parse({ ...SYMPY_SETTINGS, search: { rounds: 5 } });

/** What a round of the search takes on sympy outside the model and the tests, which are its baseline. */
const round: Benchmark = (options, print) =>
  inScratch(async (folder) => {
    const subject = { dir: sympyIn(options, folder), issue: ISSUE, config, model: sympyModel({ fixes: false }) };
    const { result, events, spans } = await timedRun(folder, subject);
    if (result.outcome !== "not_fixed" || result.report.includes("resampling"))
      throw new Error(`No search was made.\n\n${result.report}`);
    const starts = events.filter(({ path }) => /^search\/\d+\/budget$/.test(path)).slice(config.search.bootstrap - 1);
    const rows = starts.slice(1).map((end, at) => timesOf(starts[at] as Moment, end, events, spans));
    for (const [at, row] of rows.entries()) print({ round: at + 1, ...row });
    const [first = {}] = rows;
    const medians = Object.keys(first).map((key) => [key, median(rows.map((row) => row[key] ?? 0))]);
    return { ...Object.fromEntries(medians), first_overhead_ms: first.overhead_ms, rounds: rows.length };
  });

export default round;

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
