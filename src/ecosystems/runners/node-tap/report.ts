import { stripVTControlCharacters } from "node:util";
import { Parser, type Result } from "tap-parser";
import { pathInCheckout, type WorkTreePaths } from "../checkout.js";
import type { Findings, FoundCase } from "../findings.js";

/** A test that is being read. Its assertions are no cases, since their names change with their results. */
interface Subtest {
  name: string;
  inner: Subtest[];
  assertions: number;
  failures: string[];
  /** The line that closes it. */
  result?: Result;
}

const OUTSIDE_TESTS = "(assertions outside any test)";

/** `text` is the folder, then TAP in which each subtest at the top is a file. */
export function readNodeTapLog(text: string, checkout: WorkTreePaths): Findings {
  const log = stripVTControlCharacters(text);
  const [folder] = log.split("\n", 1);
  const parser = new Parser();
  const root = follow(parser);
  // What a file prints as it fails to load is no TAP, and comes before the line that closes the file.
  const printed = new Map<Result, string>();
  let extra = "";
  const keep = (line: string): void => {
    extra = `${extra}${line}`.slice(-20_000);
  };
  parser.on("extra", keep).on("child", (child: Parser) => child.on("extra", keep));
  parser.on("assert", (result: Result) => {
    printed.set(result, extra);
    extra = "";
  });
  parser.end(log.slice(log.indexOf("\n") + 1));

  const planned = parser.planEnd - parser.planStart + 1;
  const closed = root.inner.filter(({ result }) => result).length + root.assertions;
  const findings: Findings = {
    runner: "node-tap",
    cases: [],
    errors: [],
    cutShort: parser.planStart < 0 || closed < planned,
  };
  for (const test of root.inner) {
    const file = pathInCheckout(checkout, test.result?.name || test.name, folder);
    const unit = file ?? test.name;
    const cases = test.inner.flatMap((inner) => casesOf(inner, []));
    if (test.assertions > 0) {
      const status = test.failures.length > 0 ? "failed" : test.result ? "passed" : "unfinished";
      cases.push({ name: [OUTSIDE_TESTS], status, message: test.failures.join("\n") });
    }
    findings.cases.push(...cases.map((each) => ({ ...each, unit, file })));
    if (test.result?.ok === false && cases.every(({ status }) => status !== "failed")) {
      findings.errors.push({
        unit,
        name: [],
        file,
        message: printed.get(test.result) || "The file ended with an error.",
      });
    }
  }
  return findings;
}

function follow(parser: Parser): Subtest {
  const test: Subtest = { name: parser.name, inner: [], assertions: 0, failures: [] };
  parser.on("child", (child: Parser) => test.inner.push(follow(child)));
  parser.on("assert", (result: Result) => {
    const last = test.inner.at(-1);
    if (last && !last.result) last.result = result;
    else if (result.skip || result.todo)
      test.inner.push({ name: result.name, inner: [], assertions: 0, failures: [], result });
    else {
      test.assertions++;
      if (!result.ok) test.failures.push(describe(result));
    }
  });
  return test;
}

function casesOf(
  { name: own, inner, failures, result }: Subtest,
  groups: string[],
): Omit<FoundCase, "unit" | "file">[] {
  const name = [...groups, own];
  const status = !result ? "unfinished" : result.skip || result.todo ? "skipped" : result.ok ? "passed" : "failed";
  const isGroup = inner.length > 0 && failures.length === 0;
  return [{ name, status, message: failures.join("\n"), isGroup }, ...inner.flatMap((each) => casesOf(each, name))];
}

function describe({ name, diag }: Result): string {
  const { type = "AssertionError", diff, stack } = diag ?? {};
  return [`${type}: ${name}`, diff, stack].filter(Boolean).join("\n");
}
