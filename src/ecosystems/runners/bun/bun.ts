import { type Runner, SCRIPT } from "../runner.js";
import { readBunReport } from "./report.js";

export const bun: Runner = {
  name: "bun",
  programs: ["bun"],
  read: ({ reports, checkout }) => reports("bun").map((text) => readBunReport(text, checkout)),
  narrowing: {
    takes: SCRIPT,
    manifest: "package.json",
    program: /(^|[ /])bun test$/,
    standalone: "bun test",
    names: "patterns",
    shortPathOptions: "rt",
    // Without the dot, a word is a pattern that other files may match too.
    select: (files) => files.map(({ path }) => `./${path}`),
  },
};
