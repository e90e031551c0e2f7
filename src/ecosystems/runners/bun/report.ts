import { stripVTControlCharacters } from "node:util";
import { pathInCheckout, type WorkTreePaths } from "../checkout.js";
import type { Findings } from "../findings.js";
import { junitTests } from "../junit/report.js";

const MARK = "\nFIX-ME JUNIT\n";
const FILE_HEADING = /^(?:::group::)?(\S.*\.[cm]?[jt]sx?):$/m;
const UNHANDLED = /^# Unhandled error between tests\n-+\n([\s\S]*?)\n-{20,}$/gm;
const RESULT = /^\((pass|fail|skip|todo)\) (.*?)(?: \[[\d.]+m?s\])?$/m;
const SOURCE_EXCERPT = /^ *(\d+ \|.*|\^)\n/gm;

/** `text` is the folder, what Bun printed, and its JUnit file, which it writes only when it reaches its end. */
export function readBunReport(text: string, checkout: WorkTreePaths): Findings {
  const end = text.includes(MARK) ? text.lastIndexOf(MARK) : text.length;
  const log = stripVTControlCharacters(text.slice(0, end));
  const [folder] = log.split("\n", 1);
  const place = (path: string): { unit: string; file: string | null } => {
    const file = pathInCheckout(checkout, path, folder);
    return { unit: file ?? path, file };
  };
  const tests = junitTests(text.slice(end + MARK.length));
  const findings: Findings = { runner: "bun", cases: [], errors: [], cutShort: !/^Ran \d+ tests? across/m.test(log) };

  const printed = new Map<string, string>();
  const sections = log.split(FILE_HEADING);
  for (let at = 1; at < sections.length; at += 2) {
    const [path = "", section = ""] = sections.slice(at, at + 2);
    for (const [, message = ""] of section.matchAll(UNHANDLED)) {
      findings.errors.push({ ...place(path), name: [], message });
    }
    for (const [name, message] of failuresIn(section)) printed.set(`${path} > ${name}`, message);
  }

  for (const { attributes, groups, result } of tests ?? []) {
    const { name = "" } = attributes;
    const [path = "", ...group] = groups;
    const message = printed.get([...groups, name].join(" > ")) || (result.message ?? "");
    // Bun makes up a test for a hook that fails, and newer releases one for an error that the log also has.
    if (name === "(unnamed)") findings.errors.push({ ...place(path), name: group, message });
    else if (name !== "(unhandled error)")
      findings.cases.push({ ...place(path), name: [...group, name], status: result.status, message });
  }
  return findings;
}

/** The JUnit file gives only an error's type. The log has the rest, just above the line that names the test. */
function failuresIn(section: string): [name: string, message: string][] {
  // The closing summary names the failed tests again.
  const parts = section.replace(/^\d+ tests? (failed|skipped|todo):$[\s\S]*/m, "").split(RESULT);
  const failures: [string, string][] = [];
  for (let at = 0; at + 2 < parts.length; at += 3) {
    const [message = "", status, name = ""] = parts.slice(at, at + 3);
    if (status === "fail") failures.push([name, message.replace(SOURCE_EXCERPT, "").trim()]);
  }
  return failures;
}
