import { setTimeout as sleep } from "node:timers/promises";
import { recording, setStage } from "../demo/stage.js";
import { ExplainedError } from "../src/core/errors.js";
import { variable } from "../src/core/variables.js";
import type { Benchmark } from "./benchmark.js";

const WARM_RUNS = 5;
/** Past a burst, writes to GitHub go one a second. Runs with no rest between them would measure only that. */
const REST_MS = 10_000;
const FIX_ONLY = "challenge:\n  rounds: 0\nevidence:\n  minutes: 0\n";

/**
 * From the label to the last comment on the demo's sample, with recorded replies. The cold first run is the baseline.
 * `--part fix-only` turns the challenge and evidence off.
 */
const benchmark: Benchmark = async ({ part }, print) => {
  if (part && part !== "fix-only") throw new Error(`This benchmark has no part "${part}". Its only one is fix-only.`);
  const { FIX_ME_BENCH_IMAGE } = process.env;
  const env = { ...process.env, ...(FIX_ME_BENCH_IMAGE && { FIX_ME_IMAGES: `*=${FIX_ME_BENCH_IMAGE}` }) };
  const sandbox = variable(env, "FIX_ME_SANDBOX");
  const stage = await setStage(env, recording(), part && FIX_ONLY);
  const seconds: number[] = [];
  try {
    for (let run = 0; run <= WARM_RUNS; run++) {
      if (run > 0) await sleep(REST_MS);
      const began = performance.now();
      const { issue, pullRequest } = await stage.label();
      if (!pullRequest || pullRequest.draft)
        throw new ExplainedError(`The sample was not fixed:\n${issue.comments[0]?.body}`);
      seconds.push(Math.round((performance.now() - began) / 10) / 100);
      print({ environment: run === 0 ? "cold" : "warm", seconds: seconds.at(-1) });
      // Or the last run would wait its turn behind the open ones.
      await pullRequest.close();
    }
  } finally {
    await stage.close();
  }
  const warm = seconds.slice(1).sort((a, b) => a - b);
  return { sandbox, cold_s: seconds[0], warm_median_s: warm[Math.floor(WARM_RUNS / 2)], warm_max_s: warm.at(-1) };
};

export default benchmark;
