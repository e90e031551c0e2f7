import { join } from "node:path";
import type { Benchmark } from "./benchmark.js";
import { inFixedSandbox } from "./fixes/fixed-sandbox.js";
import { inWorkFolder, realFixes } from "./fixes/real-fix.js";
import { type Build, buildsOf, replay } from "./fixes/replay.js";

/** How real fixes end with no settings, when a scripted model replays each commit's tests and then its source. */
const reach: Benchmark = (options, print) =>
  inWorkFolder(options, async (folder) => {
    const [build] = buildsOf(options, folder) as [Build];
    const fixes = realFixes(options, folder);
    let fixed = 0;
    for (const fix of fixes) {
      const { outcome, seconds } = await replay(build, fix, { out: join(folder, "runs", "reach", fix.repo) });
      const suite = await inFixedSandbox(build, fix, (sandbox, command) =>
        sandbox.run(command, { timeoutSeconds: 1800 }),
      ).catch(() => null);
      fixed += Number(outcome === "fixed");
      print({
        repo: fix.repo,
        commit: fix.commit,
        outcome,
        seconds,
        suite_seconds: suite && Math.round(suite.ms / 100) / 10,
      });
    }
    return { fixed: fixed / fixes.length };
  });

export default reach;
