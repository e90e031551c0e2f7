import type { Runner } from "../runner.js";
import { readTap } from "./report.js";

export const tap: Runner = {
  name: "tap",
  isLastResort: true,
  read: ({ output }) => readTap(output),
};
