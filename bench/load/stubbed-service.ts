import { setTimeout as sleep } from "node:timers/promises";
import { serviceLog } from "../../src/app/job-deps.js";
import { startService } from "../../src/app/serve.js";
import { createServices } from "../../src/app/wiring.js";
import { JOURNAL_VERSION } from "../../src/core/journal/events.js";
import type { Jobs, LaneJob } from "../../src/jobs/worker/worker.js";

/** What this process tells the benchmark. */
export type News = { listening: string } | { worked: string } | { peakRssMb: number };

/** A stub may end after the benchmark has stopped listening. */
const tell = (news: News): unknown => process.send?.(news, () => {});

/** The whole service, but that a run in a repository of the owner `stub` only writes one event and waits a moment. */
function withStubs(real: Jobs): Jobs {
  const unlessReal =
    (stub: LaneJob, job: LaneJob): LaneJob =>
    (lease, log) =>
      (lease.run.trigger.repository.startsWith("stub/") ? stub : job)(lease, log);
  return {
    intake: unlessReal(async ({ run }) => ({ kind: "work", job: "fix", trigger: run.trigger }), real.intake),
    work: unlessReal(async ({ run }) => {
      const at = new Date().toISOString();
      await run.append({ version: JOURNAL_VERSION, kind: "held", path: "stub", at, ms: 0, data: false });
      await sleep(10);
      tell({ worked: run.trigger.delivery });
      return { kind: "done", outcome: "not_fixed" };
    }, real.work),
  };
}

const log = serviceLog(process.env);
const service = await startService(process.env, log, await createServices(process.env, log), withStubs);
tell({ listening: service.url });
process.once("message", () => tell({ peakRssMb: Math.round(process.resourceUsage().maxRSS / 1024) }));
process.once("disconnect", () => void service.stop());
