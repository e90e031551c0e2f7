import { asPaths, type Runner, SCRIPT } from "../runner.js";

export const ava: Runner = {
  name: "ava",
  narrowing: {
    takes: SCRIPT,
    manifest: "package.json",
    program: /(^|[ /])ava$/,
    standalone: "npx --no-install ava",
    names: "paths",
    shortPathOptions: "m",
    select: asPaths,
  },
};
