import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import LongestFirst from "./test/support/longest-first.js";
import SkipReporter from "./test/support/skip-reporter.js";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    setupFiles: ["test/support/loopback-only.ts"],
    reporters: ["default", new SkipReporter()],
    sequence: { sequencer: LongestFirst },
    // Most of a test's time is spent waiting for git, a sandbox or a runner.
    maxWorkers: availableParallelism() + 1,
    testTimeout: 600_000,
    hookTimeout: 300_000,
  },
});
