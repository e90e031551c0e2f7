import type { Runner } from "../runner.js";
import { readTypeReport, TYPE_CHECKERS } from "./report.js";

export const typeCheckers: Runner[] = TYPE_CHECKERS.map((name) => ({
  name,
  checksTypes: true,
  read: ({ reports, checkout }) => reports(name).map((text) => readTypeReport(name, text, checkout)),
}));
