import { posix } from "node:path";
import { z } from "zod";
import { pathInCheckout, type WorkTreePaths } from "../checkout.js";
import type { Findings, FoundCase, FoundError } from "../findings.js";
import { groupBy } from "../group-by.js";
import { jsonLines } from "../json-lines.js";

const event = z.object({
  Action: z.string(),
  Package: z.string().default(""),
  Test: z.string().default(""),
  Output: z.string().default(""),
});
type Event = z.infer<typeof event>;

const STATUS: Record<string, FoundCase["status"]> = { pass: "passed", skip: "skipped" };
const NOT_BUILT = /^FAIL\s+(\S+) \[(?:build|setup) failed\]/gm;

/**
 * `text` is the folder, the arguments, then the output of `go test -json`.
 * `names` is grep's list of module lines and test functions, since Go's events name no files.
 */
export function readGoReport(text: string, names: string, checkout: WorkTreePaths): Findings {
  const [folder = "", words = "", ...lines] = text.split("\n");
  const functions = new Map<string, string>();
  for (const [, file = "", name] of names.matchAll(/^\.\/(.+?):func (\w+)/gm)) {
    functions.set(`${posix.dirname(file)}:${name}`, file);
  }
  const modules = [...names.matchAll(/^(.*)\/go\.mod:module "?([^\s"]+)/gm)]
    .map(([, root = "", path = ""]) => ({ root, path }))
    .sort((a, b) => b.path.length - a.path.length);
  const folderOf = (pkg: string): string => {
    const listed = pkg === "command-line-arguments" && /\S+\.go\b/.exec(words)?.[0];
    if (listed) return pathInCheckout(checkout, posix.dirname(listed), folder) ?? pkg;
    const module = modules.find(({ path }) => `${pkg}/`.startsWith(`${path}/`));
    return module ? posix.join(module.root, pkg.slice(module.path.length)) : pkg;
  };

  const findings: Findings = { runner: "go", cases: [], errors: buildErrors(lines, folder, checkout) };
  const events = jsonLines(text, event).filter(({ Package }) => Package !== "");
  for (const [pkg, own] of groupBy(events, ({ Package }) => Package)) {
    const unit = folderOf(pkg);
    const byTest = groupBy(own, ({ Test }) => Test);
    const fileOf = (name: string): string | null => functions.get(`${unit}:${name.split("/")[0]}`) ?? null;
    const cases = casesOf(own, byTest, fileOf).map((test) => ({ ...test, unit }));
    if (!reachedItsEnd(own)) findings.cutShort = true;
    findings.cases = findings.cases.concat(cases);
    const outside = byTest.get("") ?? [];
    const message = printed(outside);
    // Such as a panic in `init`, or a TestMain that finds a leak.
    if (
      statusOf(outside) === "failed" &&
      !message.match(NOT_BUILT) &&
      !cases.some(({ status }) => status === "failed")
    ) {
      findings.errors.push({ unit, name: [], file: cases[0]?.file ?? null, message });
    }
  }
  return findings;
}

/** A test program's last word is a bare PASS or FAIL. One that panics, exits or times out never says it. */
function reachedItsEnd(events: Event[]): boolean {
  const outside = events.filter(({ Test }) => Test === "");
  if (outside.some(({ Output }) => /^(PASS|FAIL)\n$/.test(Output))) return true;
  const ranNothing = outside.length === events.length;
  return ranNothing && (statusOf(outside) !== "failed" || printed(outside).match(NOT_BUILT) !== null);
}

/**
 * A test of a testing library may run other tests, and want them to fail. Go fails the parents of a test that really
 * failed, so one under a parent that passed did as it should, and one that no file declares is no test of the package.
 */
function casesOf(
  events: Event[],
  byTest: Map<string, Event[]>,
  fileOf: (name: string) => string | null,
): Omit<FoundCase, "unit">[] {
  const inner = startedByOthers(events, fileOf);
  const names = [...byTest.keys()].filter(
    (name) => name !== "" && !name.startsWith("Benchmark") && !inner.has(name.split("/")[0] ?? ""),
  );
  const statuses = new Map(names.map((name) => [name, statusOf(byTest.get(name) ?? [])]));
  const parents = new Set(names.flatMap(parentsOf));
  const ofFailures = new Set(names.filter((name) => statuses.get(name) === "failed").flatMap(parentsOf));
  return names.map((name) => {
    const reported = statuses.get(name) ?? "unfinished";
    const isMeant = reported === "failed" && parentsOf(name).some((parent) => statuses.get(parent) === "passed");
    const status = isMeant ? "passed" : reported;
    const message = printed(byTest.get(name) ?? []);
    const isSilent = message.replace(/^[ \t]*--- FAIL: .*/gm, "").trim() === "";
    const isGroup = parents.has(name) && (status !== "failed" || (ofFailures.has(name) && isSilent));
    return { name: [name], file: fileOf(name), status, message, isGroup };
  });
}

function parentsOf(name: string): string[] {
  return [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index));
}

/** The top-level tests that no file declares, and that began while a declared one was running. */
function startedByOthers(events: Event[], fileOf: (name: string) => string | null): Set<string> {
  const inner = new Set<string>();
  let running = 0;
  for (const { Action, Test } of events) {
    if (Test === "" || Test.includes("/")) continue;
    if (fileOf(Test) === null) {
      if (Action === "run" && running > 0) inner.add(Test);
    } else if (Action === "run") running++;
    else if (Action === "fail" || Action in STATUS) running--;
  }
  return inner;
}

/** With -count a test runs several times, and passes only if each run does. A run inside another of its name is none. */
function statusOf(steps: Event[]): FoundCase["status"] {
  let depth = 0;
  let last: FoundCase["status"] | undefined;
  for (const { Action } of steps) {
    if (Action === "run") depth++;
    if (Action !== "fail" && !(Action in STATUS)) continue;
    depth = Math.max(0, depth - 1);
    if (depth > 0) continue;
    if (Action === "fail") return "failed";
    last = STATUS[Action];
  }
  // When a test exits with 0, Go gives it the package's "pass" event. Only one that ended has its own closing line.
  const closings = steps.filter(
    ({ Output, Test }) => Output.includes(`: ${Test} (`) && /^\s*--- (PASS|SKIP|FAIL)/.test(Output),
  );
  const runs = steps.filter(({ Action }) => Action === "run");
  return last && closings.length >= runs.length ? last : "unfinished";
}

function printed(steps: Event[]): string {
  return steps.map(({ Output }) => (Output.startsWith("=== ") ? "" : Output)).join("");
}

/** From Go 1.24 the compiler's words are events; before that, plain lines among them. */
function buildErrors(lines: string[], folder: string, checkout: WorkTreePaths): FoundError[] {
  const compiler = lines
    .map((line) => {
      if (!line.startsWith("{")) return `${line}\n`;
      return line.includes('"build-output"') ? printed(jsonLines(line, event)) : "";
    })
    .join("")
    .replace(NOT_BUILT, "");
  return compiler.split(/^(?=# [^[])/m).flatMap((message) => {
    const path = /^(?:vet: )?(\S+\.go):\d+/m.exec(message)?.[1];
    return path ? [{ unit: null, name: [], file: pathInCheckout(checkout, path, folder), message }] : [];
  });
}
