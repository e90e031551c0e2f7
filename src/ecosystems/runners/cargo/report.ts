import { posix } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { pathInCheckout, type WorkTreePaths } from "../checkout.js";
import type { Findings, FoundCase, FoundError } from "../findings.js";
import { jsonLines } from "../json-lines.js";

const artifact = z.object({ executable: z.string(), target: z.object({ src_path: z.string() }) });
const STATUS: Record<string, FoundCase["status"]> = { ok: "passed", FAILED: "failed", ignored: "skipped" };
const RESULT = /^(ok|FAILED|ignored)(,.*| <.*>)?$/;
const MODE = / - (should panic|compile fail|compile)$/;

interface Result {
  name: string;
  status: FoundCase["status"];
  message?: string;
}

/** `text` is the folder, the workspace's manifest, then what Cargo printed. Stable Rust reports tests only as text. */
export function readCargoReport(text: string, checkout: WorkTreePaths): Findings {
  // A test program that dies leaves its last line open, and Cargo announces the next one on it.
  const log = stripVTControlCharacters(text).replace(/(?<=\S) ?( {5}Running | {3}Doc-tests )/g, "\n$1");
  const [folder = "", manifest = "", ...lines] = log.split("\n");
  const workspace = manifest ? posix.dirname(manifest) : folder;
  const locate = (path: string): string | null => pathInCheckout(checkout, path, workspace);
  const targets = new Map(
    jsonLines(text, artifact).map((built) => [posix.basename(built.executable), built.target.src_path]),
  );
  const sources = new Set(checkout.sources);
  const findings: Findings = { runner: "cargo", cases: [], errors: [] };

  const { build, sections } = splitByTarget(lines, targets);
  findings.errors.push(...compileErrors(build, locate));
  for (const { target, body } of sections) {
    const { results, isComplete } = readLibtest(body);
    if (!isComplete) findings.cutShort = true;
    if (target === null) {
      findings.cases = findings.cases.concat(doctests(results, locate));
      continue;
    }
    const unit = locate(target) ?? target;
    for (const { name, ...result } of results) {
      findings.cases.push({ ...result, unit, name: [name], file: moduleFile(unit, name, sources) });
    }
    if (!isComplete) {
      const message = `The test program ended before its tests did.\n${body.slice(-20).join("\n")}`;
      findings.errors.push({ unit, name: [], file: unit, message });
    }
  }
  return findings;
}

/** A null target is a crate's documentation. */
function splitByTarget(
  lines: string[],
  targets: Map<string, string>,
): { build: string; sections: { target: string | null; body: string[] }[] } {
  const build: string[] = [];
  const sections: { target: string | null; body: string[] }[] = [];
  for (const line of lines) {
    const program = /^ +Running .*\/([\w-]+-[0-9a-f]{16})\b/.exec(line)?.[1];
    const target = /^ {3}Doc-tests \S+$/.test(line) ? null : targets.get(program ?? "");
    if (target !== undefined) sections.push({ target, body: [] });
    else if (!line.startsWith('{"reason":')) (sections.at(-1)?.body ?? build).push(line);
  }
  return { build: build.join("\n"), sections };
}

/** Results count only between a run's first line and its list of failures, which holds whatever the tests printed. */
function readLibtest(lines: string[]): { results: Result[]; isComplete: boolean } {
  const results = new Map<string, Result>();
  let stage: "outside" | "results" | "details" = "outside";
  let innerRuns = 0;
  let current: Result | undefined;
  const track = (name: string): Result => {
    const result = results.get(name) ?? { name, status: "unfinished" };
    results.set(name, result);
    return result;
  };

  for (const line of lines) {
    if (/(^|\.\.\. )running \d+ tests?$/.test(line)) {
      if (stage === "outside") stage = "results";
      else innerRuns++;
    } else if (/^test result: (ok|FAILED)\. \d+ passed/.test(line)) {
      if (innerRuns > 0) innerRuns--;
      else [stage, current] = ["outside", undefined];
    } else if (stage === "details") {
      const name = /^---- (.+) stdout ----$/.exec(line)?.[1];
      if (name || line === "failures:") current = results.get(name ?? "");
      else if (current) current.message = `${current.message ?? ""}${line}\n`;
    } else if (stage === "results" && innerRuns === 0) {
      const [, name, rest = line] = /^test (.+?) \.\.\. ?(.*)$/.exec(line) ?? [];
      const [, stuck, overflowed] =
        /^test (\S+) has been running|thread '(?!main')(\S+)'.* overflowed its stack/.exec(line) ?? [];
      if (stuck || overflowed) track(stuck ?? overflowed ?? "");
      // On one thread the name is printed before the test runs, and the result may land on a later line.
      if (name) current = track(name.replace(MODE, ""));
      const status = STATUS[RESULT.exec(rest)?.[1] ?? (rest.endsWith("FAILED") ? "FAILED" : "")];
      if (current && status) [current.status, current] = [current.status === "failed" ? "failed" : status, undefined];
      if (/^(failures|successes):$/.test(line)) [stage, current] = ["details", undefined];
    }
  }
  // Uncaptured output can put an "ok" where a result belongs, so the closing list of failures has the last word.
  for (const name of lines
    .join("\n")
    .match(/^failures:\n( {4}.+\n)+/gm)
    ?.flatMap((list) => list.split("\n")) ?? []) {
    const listed = results.get(name.trim());
    if (listed) listed.status = "failed";
  }
  return { results: [...results.values()], isComplete: stage === "outside" };
}

/** A doctest is named by its line, which any edit above it moves. Its place among its item's examples stays. */
function doctests(results: Result[], locate: (path: string) => string | null): FoundCase[] {
  return results
    .map((result) => ({ result, parts: /^(.{1,1000}?) - (.{0,1000}?) ?\(line (\d+)\)/.exec(result.name) ?? [] }))
    .sort((a, b) => Number(a.parts[3]) - Number(b.parts[3]))
    .map(({ result, parts: [, path = "", item = ""] }) => {
      const file = locate(path);
      return { ...result, unit: `doctest::${file ?? path}`, name: [item || "crate"], file };
    });
}

/** The deepest file on a test's module path: `cart::tests::adds` is in cart/tests.rs, or else in cart.rs. */
export function moduleFile(target: string, name: string, sources: Set<string>): string {
  const modules = name.split("::").slice(0, -1);
  const stems = modules.map((_, index) => posix.join(posix.dirname(target), ...modules.slice(0, index + 1)));
  return stems.flatMap((stem) => [`${stem}.rs`, `${stem}/mod.rs`]).findLast((path) => sources.has(path)) ?? target;
}

export function compileErrors(build: string, locate: (path: string) => string | null): FoundError[] {
  const errors = build
    .split(/^(?=(?:error|warning)[[:])/m)
    .filter((block) => /^error(?!: could not compile)/.test(block));
  return errors.map((message) => {
    const path = /^ *--> (.+):\d+:\d+$/m.exec(message)?.[1];
    return { unit: null, name: [], file: path ? locate(path) : null, message };
  });
}
