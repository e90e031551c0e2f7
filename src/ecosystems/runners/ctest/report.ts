import { posix } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { isTestFile } from "../../test-files.js";
import { pathInCheckout, type WorkTreePaths } from "../checkout.js";
import type { Findings, FoundCase } from "../findings.js";

const RESULT = /^ *(\d+)\/(\d+) Test +#\d+: (.+?) \.{3,}(?: {3}|\*{3})(.+?) +[\d.]+ sec$/;
const START = /^ +Start +\d+: (.+)$/;
const COMPILE_ERROR = /^(\S[^:\n]*\.\w+):\d+(?::\d+)?: (?:fatal )?error: .*(?:\n +[\d ]*\|.*)*/gm;
const LINK_ERROR = /^(?:\S*ld: )?(\S[^:\n]*\.\w+):.*undefined reference to .*/gm;

/**
 * Null when CTest did not start. Its JUnit file is not used: it came with CMake 3.21, and calls a test whose program is
 * missing skipped. `names` is grep's list of the macros that declare tests.
 */
export function readCTestLog(text: string, names: string, checkout: WorkTreePaths): Findings | null {
  const lines = stripVTControlCharacters(text).split("\n");
  const first = lines.findIndex((line) => line.startsWith("Test project /"));
  if (first < 0) return null;
  const fileOf = fileFinder(names, checkout.sources);
  const caseOf = (name: string, status: FoundCase["status"]): FoundCase => ({
    unit: "ctest",
    name: [name],
    file: fileOf(name),
    status,
    message: "",
  });
  const cases: FoundCase[] = [];
  const running = new Set<string>();
  let total: number | undefined;

  for (const line of lines.slice(first)) {
    const [, number, count, name = "", word = ""] = RESULT.exec(line) ?? [];
    const started = START.exec(line)?.[1];
    const last = cases.at(-1);
    if (started) running.add(started);
    // A failed test's output may hold another run's results, which do not continue this one's count.
    else if (Number(number) === cases.length + 1 && Number(count) === (total ?? Number(count))) {
      total = Number(count);
      running.delete(name);
      const status = word === "Passed" ? "passed" : /Skipped|Disabled/.test(word) ? "skipped" : "failed";
      cases.push({ ...caseOf(name, status), message: word === "Failed" ? "" : `${word}\n` });
    } else if (/^\d+% tests passed/.test(line) && cases.length === total) break;
    else if (last?.status === "failed") last.message += `${line}\n`;
  }
  const cutShort = cases.length !== (total ?? running.size);
  const unfinished = cutShort ? [...running].map((name) => caseOf(name, "unfinished")) : [];
  return { runner: "ctest", cases: [...cases, ...unfinished], errors: [], cutShort };
}

/** A test is in the file that declares it, or else in the one test source that is named after it. */
function fileFinder(names: string, sources: string[]): (test: string) => string | null {
  const declared = new Map<string, string>();
  for (const [, file = "", suite, name, title] of names.matchAll(
    /^\.\/(.+?):\s*\w+\(\s*(?:(\w+),\s*(\w+)|"(.*?)")/gm,
  )) {
    declared.set(title ?? `${suite}.${name}`, file);
  }
  const tests = sources.filter(isTestFile);
  return (test) => {
    const [named, other] = tests.filter((path) => posix.parse(path).name === test);
    return declared.get(test) ?? declared.get(/\w+\.\w+/.exec(test)?.[0] ?? "") ?? (other ? null : (named ?? null));
  };
}

/** Null for a build with no compile errors, which says nothing of tests. Its `text` starts with the folder. */
export function readBuildErrors(text: string, checkout: WorkTreePaths): Findings | null {
  const log = stripVTControlCharacters(text);
  // Without debugging information, the linker gives only a file's name.
  const locate = (path: string): string | null =>
    path.startsWith("/")
      ? pathInCheckout(checkout, path)
      : (checkout.sources.find((source) => `/${source}`.endsWith(`/${path.replace(/^(\.\.\/)+/, "")}`)) ?? null);
  const errors = [...log.matchAll(COMPILE_ERROR), ...log.matchAll(LINK_ERROR)].map(([message, path = ""]) => ({
    unit: null,
    name: [],
    file: locate(path),
    message,
  }));
  return errors.length > 0 ? { runner: "ctest", cases: [], errors } : null;
}
