import { asPaths, type Runner, SCRIPT } from "../runner.js";
import { readNodeTapLog } from "./report.js";

/** The npm package `tap`. */
export const nodeTap: Runner = {
  name: "node-tap",
  read: ({ reports, checkout }) => reports("node-tap").map((text) => readNodeTapLog(text, checkout)),
  narrowing: {
    takes: SCRIPT,
    manifest: "package.json",
    program: /^((\S*\/)|(npx|yarn|pnpm|c8|nyc)( \S+)* )?tap( run)?$/,
    standalone: "npx --no-install tap",
    names: "paths",
    shortPathOptions: "Rgo",
    // Coverage of a few files would miss the threshold that is set for them all, but only results by name are compared.
    select: asPaths,
  },
};
