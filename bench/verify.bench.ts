import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { Benchmark } from "./benchmark.js";
import { inFixedSandbox } from "./fixes/fixed-sandbox.js";
import { git, inWorkFolder, type RealFix, realFixes } from "./fixes/real-fix.js";
import { type Build, buildsOf, type Replayed, variablesOf } from "./fixes/replay.js";

const tenths = (ms: number): number => Math.round(ms / 100) / 10;

/**
 * How `fix-me verify` ends on each real fix, and on its tests without its source. The fix goes second, so it finds the
 * base set up and measured, and its time is the warm one.
 */
const verify: Benchmark = (options, print) =>
  inWorkFolder(options, async (folder) => {
    const [build] = buildsOf(options, folder) as [Build];
    const fixes = realFixes(options, folder);
    const totals = { proved: 0, proved_without_source: 0, within_time: 0 };
    for (const fix of fixes) {
      const out = join(folder, "runs", "verify", fix.repo);
      const tests = await verified(build, fix, commitOfTests(fix), join(out, "tests"));
      const whole = await verified(build, fix, fix.head, join(out, "whole"));
      const suite = await inFixedSandbox(build, fix, (sandbox, command) =>
        sandbox.run(command, { timeoutSeconds: 1800 }),
      ).catch(() => null);
      const allowedSeconds = suite && tenths(1.5 * suite.ms + 15_000);
      totals.proved += Number(whole.outcome === "proved");
      totals.proved_without_source += Number(tests.outcome === "proved");
      totals.within_time += Number(allowedSeconds !== null && whole.seconds <= allowedSeconds);
      print({
        repo: fix.repo,
        commit: fix.commit,
        outcome: whole.outcome,
        without_source: tests.outcome,
        warm_seconds: whole.seconds,
        suite_seconds: suite && tenths(suite.ms),
        allowed_seconds: allowedSeconds,
      });
    }
    return Object.fromEntries(Object.entries(totals).map(([name, total]) => [name, total / fixes.length]));
  });

/** The fix's parent, with only its tests. */
function commitOfTests({ dir, head, testFiles }: RealFix): string {
  git(dir, "restore", "--staged", `--source=${head}`, "--", ...testFiles);
  const tree = git(dir, "write-tree").toString().trim();
  git(dir, "reset", "--quiet");
  return git(dir, "commit-tree", "-p", "base", "-m", "The tests alone", tree).toString().trim();
}

async function verified(build: Build, { dir }: RealFix, head: string, out: string): Promise<Replayed> {
  mkdirSync(out, { recursive: true });
  const config = join(out, "fix-me.yml");
  writeFileSync(config, "evidence:\n  minutes: 0\n");
  const args = ["verify", dir, "--base", "base", "--head", head, "--config", config, "--out", out, "--json"];
  const began = performance.now();
  const child = spawn(process.execPath, [join(build.root, "dist/app/main.js"), ...args], { env: variablesOf(build) });
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  const seconds = tenths(performance.now() - began);
  writeFileSync(join(out, "progress.log"), stderr);
  return { outcome: stdout.trim() ? JSON.parse(stdout).outcome : "error", seconds };
}

export default verify;
