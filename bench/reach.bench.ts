import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { dataOf } from "../src/core/journal/events.js";
import { namedSuites } from "../src/core/measurements.js";
import type { Benchmark } from "./benchmark.js";
import { inSandboxWith } from "./fixes/fixed-sandbox.js";
import { inWorkFolder, type RealFix, realFixes } from "./fixes/real-fix.js";
import { type Build, buildsOf, journalIn, replay } from "./fixes/replay.js";

const tenths = (ms: number): number => Math.round(ms / 100) / 10;

/**
 * How real fixes end with no settings, when a scripted model replays each commit's tests and then its source.
 * `--part no-evidence` turns evidence off, which changes no outcome.
 */
const reach: Benchmark = (options, print) =>
  inWorkFolder(options, async (folder) => {
    const [build] = buildsOf(options, folder) as [Build];
    const settings = options.part === "no-evidence" ? { evidence: { minutes: 0 } } : {};
    const fixes = realFixes(options, folder);
    const totals = { fixed: 0, delivered: 0, within_time: 0 };
    for (const fix of fixes) {
      const out = join(folder, "runs", "reach", fix.repo);
      const { outcome, seconds } = await replay(build, fix, { out, settings });
      const events = journalIn(out);
      const evidenceMs = events.reduce((sum, { kind, ms }) => sum + (kind === "evidence" ? ms : 0), 0);
      const measurements = dataOf(events, "verdict").at(-1)?.measurements;
      const own = await ownTimes(build, fix, out).catch(() => null);
      const allowed = own && tenths(own.setupMs + 3 * own.suiteMs + 60_000);
      totals.fixed += Number(outcome === "fixed");
      totals.delivered += Number(outcome === "fixed" || outcome === "unverified");
      totals.within_time += Number(allowed !== null && seconds - evidenceMs / 1000 <= allowed);
      print({
        repo: fix.repo,
        commit: fix.commit,
        outcome,
        seconds,
        evidence_seconds: tenths(evidenceMs),
        setup_seconds: own && tenths(own.setupMs),
        suite_seconds: own && tenths(own.suiteMs),
        allowed_seconds: allowed,
        old_tests: measurements ? namedSuites(measurements).map(({ counts }) => counts) : null,
      });
    }
    return Object.fromEntries(Object.entries(totals).map(([name, total]) => [name, total / fixes.length]));
  });

/** Runs the suite on the base with none of Fix-Me's reporters. What it prints is kept, so that the counts can be compared. */
function ownTimes(build: Build, fix: RealFix, out: string): Promise<{ setupMs: number; suiteMs: number }> {
  return inSandboxWith([], build, fix, async (sandbox, command, { setupMs = 0 }) => {
    const { ms, output } = await sandbox.run(command, { timeoutSeconds: 1800, outputLimit: 10 ** 6 });
    writeFileSync(join(out, "own-suite.log"), `$ ${command}\n${output}`);
    return { setupMs, suiteMs: ms };
  });
}

export default reach;
