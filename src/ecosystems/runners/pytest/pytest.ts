import { asPaths, type Runner } from "../runner.js";

export const pytest: Runner = {
  name: "pytest",
  narrowing: {
    takes: /\.py$/,
    manifest: null,
    program: /(^|[ /])(pytest|py\.test)$/,
    standalone: "python -m pytest",
    names: "modules",
    shortPathOptions: "ckmop",
    choosingFlags: /^--pyargs$/,
    select: asPaths,
  },
};
