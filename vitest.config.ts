import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import LongestFirst from "./test/support/longest-first.js";
import SkipReporter from "./test/support/skip-reporter.js";
import { unitTests } from "./test/support/unit-tests.js";

// No test has network, and with extra certificates each of the thousands of Node processes takes twice as long to start.
delete process.env.NODE_EXTRA_CA_CERTS;

export default defineConfig(({ mode }) => ({
  test: {
    include: mode === "unit" ? unitTests() : ["test/**/*.test.ts"],
    // Loading the sources again for each file would take longer than the unit tests do.
    isolate: mode !== "unit",
    setupFiles: ["test/support/loopback-only.ts"],
    reporters: ["default", new SkipReporter()],
    sequence: { sequencer: LongestFirst },
    // Most of a test's time is spent waiting for git, a sandbox or a runner.
    maxWorkers: availableParallelism() + 1,
    // Keeps compiled sources for the next run, which a CI machine never has.
    experimental: { fsModuleCache: !process.env.FIX_ME_TEST_FAIL_ON_SKIP },
    testTimeout: 600_000,
    hookTimeout: 300_000,
  },
}));
