import type { WorkTreePaths } from "./checkout.js";
import type { Findings } from "./findings.js";
import { readProbeReport } from "./probe-report.js";
import type { LeftBehind } from "./runner.js";
import { RUNNERS } from "./runners.js";

/** Reads what probes/gather.sh found. */
export function readReports(entries: Map<string, string>, output: string, checkout: WorkTreePaths): Findings[] {
  const named = (prefix: string): [path: string, text: string][] =>
    [...entries].filter(([name]) => name.startsWith(prefix)).map(([name, text]) => [name.slice(prefix.length), text]);
  const left: LeftBehind = {
    checkout,
    output,
    reports: (name) => named(`report:${name}.`).map(([, text]) => text),
    junitFiles: named("xml:"),
    gathered: (name) => entries.get(name) ?? "",
  };
  const tests = left.reports("probe").flatMap((text) => readProbeReport(text, checkout) ?? []);
  const types: Findings[] = [];
  for (const runner of RUNNERS) {
    if (runner.isLastResort && tests.length > 0) continue;
    (runner.checksTypes ? types : tests).push(...(runner.read?.(left) ?? []));
  }
  return [...tests, ...types];
}
