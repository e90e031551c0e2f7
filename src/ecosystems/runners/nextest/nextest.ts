import { CARGO_NARROWING } from "../cargo/cargo.js";
import type { Runner } from "../runner.js";
import { readNextestLog } from "./report.js";

export const nextest: Runner = {
  name: "nextest",
  programs: ["cargo"],
  sourceEndings: ["rs"],
  read: ({ reports, checkout }) => reports("nextest").map((text) => readNextestLog(text, checkout)),
  narrowing: {
    ...CARGO_NARROWING,
    program: /(^|[ /])cargo( \+\S+)? nextest (run|r)$/,
    standalone: "cargo nextest run",
  },
};
