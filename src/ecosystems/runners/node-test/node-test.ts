import { asPaths, type Runner, SCRIPT } from "../runner.js";

export const nodeTest: Runner = {
  name: "node:test",
  narrowing: {
    takes: SCRIPT,
    manifest: "package.json",
    program: /(^|[ /])(node|tsx)( \S+)* --test$/,
    standalone: "node --test",
    names: "paths",
    shortPathOptions: "rC",
    select: asPaths,
    filesComeLast: true,
  },
};
