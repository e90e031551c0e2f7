import { join } from "node:path";
import type { Benchmark } from "./benchmark.js";
import { inFixedSandbox } from "./fixes/fixed-sandbox.js";
import { commitFiles, inWorkFolder, realFixes } from "./fixes/real-fix.js";
import { type Build, buildsOf, replay } from "./fixes/replay.js";

const REPOSITORIES = ["expressjs/express", "marshmallow-code/marshmallow", "pallets/click", "urfave/cli", "go-chi/chi"];
/** On the base without it and twice with it, and once with the patch. */
const REPRODUCTION_RUNS = 4;

const tenths = (seconds: number): number => Math.round(10 * seconds) / 10;

/** What a run with an instant model costs in a warm environment, beside 1.5 suites, the reproduction's runs and 15 s. */
const overhead: Benchmark = (options, print) =>
  inWorkFolder(options, async (folder) => {
    const builds = buildsOf(options, folder);
    const within = { same_commit: 0, new_commit: 0 };
    const fixes = realFixes(options, folder, REPOSITORIES);
    for (const fix of fixes) {
      const { suite, reproduction } = await inFixedSandbox(builds[0] as Build, fix, async (sandbox, command) => {
        const secondsOf = async (each: string): Promise<number> =>
          (await sandbox.run(each, { timeoutSeconds: 1800 })).ms / 1000;
        return { reproduction: await secondsOf(fix.command), suite: await secondsOf(command) };
      });
      const allowed = tenths(1.5 * suite + REPRODUCTION_RUNS * reproduction + 15);
      for (const build of builds) {
        const run = (): ReturnType<typeof replay> =>
          replay(build, fix, { out: join(folder, "runs", "overhead", build.name, fix.repo) });
        await run();
        // The installation is cached for a new commit, and its baseline is not.
        commitFiles(fix.dir, { "benchmark.txt": `${Date.now()}\n` });
        const fresh = await run();
        const same = await run();
        if (build.name === "this") {
          within.new_commit += Number(fresh.seconds <= allowed);
          within.same_commit += Number(same.seconds <= allowed);
        }
        const seconds = { suite_seconds: tenths(suite), allowed, same_commit: same.seconds, new_commit: fresh.seconds };
        print({ build: build.name, repo: fix.repo, outcome: same.outcome, ...seconds });
      }
    }
    return { repositories: fixes.length, within };
  });

export default overhead;
