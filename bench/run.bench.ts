import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { median, sum } from "simple-statistics";
import { configSchema } from "../src/core/config/schema.js";
import type { Benchmark } from "./benchmark.js";
import { cartIn } from "./timing/cart.js";
import { ISSUE, SYMPY_SETTINGS, sympyIn, sympyModel } from "./timing/sympy.js";
import { inScratch, type Subject, timedRun } from "./timing/timed-run.js";

const WARM_RUNS = 3;
const MAIN = join(import.meta.dirname, "../dist/app/main.js");

/** What a whole warm run takes outside the model and the tests, how that grows, and what `--help` adds to Node's start. */
const run: Benchmark = (options, print) =>
  inScratch(async (folder) => {
    /** The cold run that comes first is its baseline. */
    async function warmOverhead(name: string, subject: Subject): Promise<number> {
      const overheads: number[] = [];
      for (let index = 0; index <= WARM_RUNS; index++) {
        const { result, ms, spans } = await timedRun(folder, subject);
        if (result.outcome !== "fixed") throw new Error(`${name} was not fixed.\n\n${result.report}`);
        const tests = spans.filter(({ part }) => part === "tests").map((span) => span.ms);
        // In a cold run, tests overlap.
        if (index > 0) overheads.push(ms - sum(tests));
        print({
          name,
          warm: index > 0,
          ms,
          test_runs: tests.length,
          tests_ms: sum(tests),
          overhead_ms: overheads.at(-1),
        });
      }
      return median(overheads);
    }
    const onCart = (files: number, steps: number): Promise<number> =>
      warmOverhead(`${files} files, ${steps} steps`, cartIn(folder, { files, steps }));

    const config = configSchema.parse(SYMPY_SETTINGS);
    const sympy = { dir: sympyIn(options, folder), issue: ISSUE, config, model: sympyModel({ fixes: true }) };
    const overhead_ms = await warmOverhead("sympy", sympy);
    const small = await onCart(1000, 50);
    const growth = (large: number): number => Number((large / small).toFixed(2));
    return {
      overhead_ms,
      repository_growth: growth(await onCart(10_000, 50)),
      conversation_growth: growth(await onCart(1000, 500)),
      ...startTimes(),
    };
  });

export default run;

/** They take turns, so that a busy machine slows both alike. */
function startTimes(): { help_ms: number; bare_node_ms: number } {
  const time = (...args: string[]): number => {
    const began = performance.now();
    execFileSync(process.execPath, args);
    return Math.round(performance.now() - began);
  };
  const pairs = Array.from({ length: 21 }, () => ({ help: time(MAIN, "--help"), bare: time("-e", "") }));
  return { help_ms: median(pairs.map(({ help }) => help)), bare_node_ms: median(pairs.map(({ bare }) => bare)) };
}
