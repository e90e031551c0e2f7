import { posix } from "node:path";
import { z } from "zod";
import { type Checkout, pathInCheckout } from "./checkout.js";
import type { Findings, FoundCase, FoundError } from "./findings.js";
import { groupBy } from "./group-by.js";
import { jsonLines } from "./json-lines.js";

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
export function readGoReport(text: string, names: string, checkout: Checkout): Findings {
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
    const cases = [...byTest]
      .filter(([name]) => name !== "" && !name.startsWith("Benchmark"))
      .map(([name, steps]): FoundCase => {
        const file = functions.get(`${unit}:${name.split("/")[0]}`) ?? null;
        return { unit, name: [name], file, status: statusOf(steps), message: printed(steps) };
      });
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

/** With -count a test runs several times, and passes only if each run does. */
function statusOf(steps: Event[]): FoundCase["status"] {
  if (steps.some(({ Action }) => Action === "fail")) return "failed";
  // When a test exits with 0, Go gives it the package's "pass" event. Only one that ended has its own closing line.
  const closings = steps.filter(
    ({ Output, Test }) => Output.includes(`: ${Test} (`) && /^\s*--- (PASS|SKIP)/.test(Output),
  );
  const runs = steps.filter(({ Action }) => Action === "run");
  const last = steps.flatMap(({ Action }) => STATUS[Action] ?? []).at(-1);
  return last && closings.length >= runs.length ? last : "unfinished";
}

function printed(steps: Event[]): string {
  return steps.map(({ Output }) => (Output.startsWith("=== ") ? "" : Output)).join("");
}

/** From Go 1.24 the compiler's words are events; before that, plain lines among them. */
function buildErrors(lines: string[], folder: string, checkout: Checkout): FoundError[] {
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
