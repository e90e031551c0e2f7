import { readCargoReport } from "./cargo-report.js";
import type { Checkout } from "./checkout.js";
import type { Findings } from "./findings.js";
import { readGoReport } from "./go-report.js";
import { readJUnit } from "./junit-report.js";
import { readMavenLog } from "./maven-report.js";
import { readProbeReport } from "./probe-report.js";
import { readTap } from "./tap-report.js";
import { readTypeReport, TYPE_CHECKERS } from "./type-report.js";

const SUREFIRE_FILE = /\/(surefire|failsafe)-reports\/TEST-[^/]*$/;

/** Reads what probes/gather.sh found. JUnit files, and after them TAP, count only when no runner was seen. */
export function readReports(left: Map<string, string>, output: string, checkout: Checkout): Findings[] {
  const named = (prefix: string): [path: string, text: string][] =>
    [...left].filter(([name]) => name.startsWith(prefix)).map(([name, text]) => [name.slice(prefix.length), text]);
  const texts = (kind: string): string[] => named(`report:${kind}.`).map(([, text]) => text);
  const xml = (runner: string, files: [string, string][]): Findings[] =>
    files.flatMap(([path, text]) => readJUnit(text, path, runner, checkout) ?? []);

  const maven = texts("maven").map((text) => readMavenLog(text, checkout));
  const surefire = named("xml:").filter(([path]) => maven.length > 0 && SUREFIRE_FILE.test(path));
  const seen = [
    ...texts("probe").flatMap((text) => readProbeReport(text, checkout) ?? []),
    ...texts("go").map((text) => readGoReport(text, left.get("go-names") ?? "", checkout)),
    ...texts("cargo").map((text) => readCargoReport(text, checkout)),
    ...maven,
    ...xml("maven", surefire),
  ];
  const written = seen.length > 0 ? seen : xml("junit", named("xml:"));
  const types = TYPE_CHECKERS.flatMap((checker) =>
    texts(checker).map((text) => readTypeReport(checker, text, checkout)),
  );
  return [...(written.length > 0 ? written : readTap(output)), ...types];
}
