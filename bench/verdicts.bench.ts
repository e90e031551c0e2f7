import { extname, join, posix } from "node:path";
import pLimit from "p-limit";
import type { Benchmark } from "./benchmark.js";
import { type Fault, faultsOf } from "./fixes/faults.js";
import { inWorkFolder, type RealFix, realFixes, withCommit } from "./fixes/real-fix.js";
import { type Build, buildsOf, replay } from "./fixes/replay.js";

interface Case {
  fix: RealFix;
  /** Null for the real fix, unspoilt. */
  fault: Fault | null;
  time: "whole" | "part";
}

interface Result extends Case {
  build: Build["name"];
  outcome: string;
}

const REPOSITORIES = ["expressjs/express", "marshmallow-code/marshmallow", "pallets/click", "urfave/cli", "go-chi/chi"];
const FAULTS_EACH = 12;
const RUNS_AT_ONCE = 3;
/** Far less than the endless test takes. */
const SHORT_BUDGET = { budget: { minutes: 4 } };

/** A test that sleeps for an hour, so that the whole suite cannot fit. It imports nothing of the project. */
function endlessTest({ testFiles: [file = ""] }: RealFix): Record<string, string> {
  const folder = posix.dirname(file);
  if (extname(file) === ".py")
    return { [`${folder}/test_zz_endless.py`]: "import time\n\n\ndef test_endless():\n    time.sleep(3600)\n" };
  if (extname(file) === ".go") {
    const imports = 'import (\n\t"testing"\n\t"time"\n)';
    return {
      "zzendless/endless_test.go": `package zzendless\n\n${imports}\n\nfunc TestEndless(t *testing.T) { time.Sleep(time.Hour) }\n`,
    };
  }
  return {
    [`${folder}/zz.endless.js`]:
      "it('endless', function (done) {\n  this.timeout(0)\n  setTimeout(done, 3600000)\n})\n",
  };
}

function casesOf(fix: RealFix, faults: Fault[]): Case[] {
  const slow = withCommit(fix, "slow", endlessTest(fix));
  const inPart = (fault: Fault | null): Case => ({ fix: slow, fault, time: "part" });
  const whole = (fault: Fault | null): Case => ({ fix, fault, time: "whole" });
  return [whole(null), inPart(null), ...faults.map((fault, index) => (index % 3 === 2 ? inPart : whole)(fault))];
}

function summaryOf(results: Result[]): object {
  const tally = (spoilt: boolean, time: Case["time"]): Record<string, number> => {
    const outcomes: Record<string, number> = {};
    for (const { outcome } of results.filter((each) => (each.fault !== null) === spoilt && each.time === time))
      outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
    return outcomes;
  };
  const spoilt = results.filter(({ fault }) => fault);
  return {
    spoilt: spoilt.length,
    spoilt_fixed: spoilt.filter(({ outcome }) => outcome === "fixed").length,
    spoilt_whole: tally(true, "whole"),
    spoilt_part: tally(true, "part"),
    unspoilt_whole: tally(false, "whole"),
    unspoilt_part: tally(false, "part"),
  };
}

/** Real fixes, each with a small fault added elsewhere in the source. None of those may be called `fixed`. */
const verdicts: Benchmark = (options, print) =>
  inWorkFolder(options, async (folder) => {
    const builds = buildsOf(options, folder);
    const inTurn = pLimit(RUNS_AT_ONCE);
    const fixes = realFixes(options, folder, REPOSITORIES);
    const groups = await Promise.all(
      fixes.map((fix) => inTurn(async () => casesOf(fix, await faultsOf(builds[0] as Build, fix, FAULTS_EACH)))),
    );

    const results: Result[] = [];
    async function run(build: Build, { fix, fault, time }: Case, index: number): Promise<void> {
      const out = join(folder, "runs", build.name, `${fix.repo.replace("/", "+")}-${index}`);
      const settings = time === "part" ? SHORT_BUDGET : {};
      const { outcome, seconds, evidence } = await replay(build, fix, {
        out,
        settings,
        extra: fault ? Buffer.from(fault.diff) : undefined,
      });
      results.push({ fix, fault, time, outcome, build: build.name });
      print({
        build: build.name,
        repo: fix.repo,
        fault: fault?.name ?? null,
        time,
        outcome,
        seconds,
        test_files: evidence?.test_files,
      });
    }
    const chosen = builds.filter(({ name }) => (options.part ?? name) === name);
    // A repository's first two runs set it up, and the others then find that done.
    const runGroup = async (build: Build, cases: Case[]): Promise<void> => {
      const start = (each: Case): Promise<void> => inTurn(() => run(build, each, cases.indexOf(each)));
      await Promise.all(cases.slice(0, 2).map(start));
      await Promise.all(cases.slice(2).map(start));
    };
    for (const build of chosen) await Promise.all(groups.map((cases) => runGroup(build, cases)));
    return Object.fromEntries(
      chosen.map(({ name }) => [name, summaryOf(results.filter(({ build }) => build === name))]),
    );
  });

export default verdicts;
