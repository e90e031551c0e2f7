import { setMaxListeners } from "node:events";
import { withSpare } from "../../environment/spare.js";
import { Baselines } from "../../judge/baseline.js";
import type { Testbed } from "../../judge/testbed.js";

/** Takes the baseline while `work` begins, and leaves no sandbox behind when it ends. */
export async function withBaselines<Context extends Testbed, Result>(
  outer: Context,
  work: (context: Context, baselines: Baselines) => Promise<Result>,
): Promise<Result> {
  const done = new AbortController();
  const signal = AbortSignal.any([outer.signal, done.signal]);
  // Every sandbox and every wait of attempts that run side by side listens to it.
  setMaxListeners(0, signal);
  const { environment, drain } = withSpare(outer.environment, signal);
  const context = { ...outer, environment, signal };
  const baselines = new Baselines(context);
  // Later awaiters receive its rejection.
  baselines.suite().catch(() => {});
  try {
    return await work(context, baselines);
  } finally {
    done.abort();
    await baselines.settled();
    await drain();
  }
}
