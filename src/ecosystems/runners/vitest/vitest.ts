import { asPaths, type Runner, SCRIPT } from "../runner.js";

export const vitest: Runner = {
  name: "vitest",
  narrowing: {
    takes: SCRIPT,
    manifest: "package.json",
    program: /(^|[ /])vitest(\.mjs)?( run)?$/,
    standalone: "npx --no-install vitest run",
    names: "patterns",
    shortPathOptions: "crt",
    coverageFlags: /^--coverage(\.enabled)?(=true)?$/,
    select: asPaths,
  },
};
