import { defineConfig } from "vitest/config";
import SkipReporter from "./test/support/skip-reporter.js";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    setupFiles: ["test/support/loopback-only.ts"],
    reporters: ["default", new SkipReporter()],
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});
