import { stripVTControlCharacters } from "node:util";
import { isTestFile } from "../../test-files.js";
import { pathInCheckout, type WorkTreePaths } from "../checkout.js";
import type { Findings, FoundCase } from "../findings.js";
import { groupBy } from "../group-by.js";

export const TYPE_CHECKERS = ["tsc", "mypy", "pyright"] as const;
type Checker = (typeof TYPE_CHECKERS)[number];

/** Whether a case stands for a file that a type checker read. */
export function isTypeCheck({ id }: { id: string }): boolean {
  return TYPE_CHECKERS.some((checker) => id.startsWith(`${checker}::`));
}

/** `listed` and `diagnostic` capture a path. `gaveUp` matches when the checker stopped before it checked types. */
const FORMATS: Record<Checker, { listed: RegExp; diagnostic: RegExp; gaveUp: RegExp }> = {
  tsc: {
    // JavaScript and declaration files are listed even where the settings leave them unchecked. A file named on
    // the command line is listed as it was written there.
    listed: /^(?!\s|.*error TS\d)(.*(?<!\.d)\.[cm]?tsx?)$/gm,
    diagnostic: /^(\S.*?)\(\d+,\d+\): error TS\d+.*(?:\n .*)*/gm,
    gaveUp: /^error TS|\.json\(\d+,\d+\): error|: error TS(1[01]\d\d|1[34]\d\d(?<!1360|148\d|147\d|137\d)|170\d\d):/m,
  },
  mypy: {
    listed: /Found source: +BuildSource\(path='(.+?)'/g,
    diagnostic: /^(\S.*?\.pyi?):[\d:]* error: .*/gm,
    gaveUp: /^exit 2$/m,
  },
  pyright: {
    listed: /^\d+ms: (?:file:\/\/)?(\/.*)$/gm,
    diagnostic: /^ +(\/.*?):\d+:\d+ - error: .*(?:\n.*\u00a0.*)*/gm,
    gaveUp: /^exit [2-9]$/m,
  },
};

/** `text` is the folder, the checker's output, then its exit status. Each file is a case. */
export function readTypeReport(checker: Checker, text: string, checkout: WorkTreePaths): Findings {
  const log = stripVTControlCharacters(text);
  const [folder] = log.split("\n", 1);
  const { listed, diagnostic, gaveUp } = FORMATS[checker];
  const fileOf = ([, path = ""]: RegExpMatchArray): string => pathInCheckout(checkout, path, folder) ?? path;
  const caseOf = (file: string): Omit<FoundCase, "status"> => ({ unit: checker, name: [file], file });

  const failures = groupBy([...log.matchAll(diagnostic)], fileOf);
  const failed = [...failures].map(
    ([file, found]): FoundCase => ({
      ...caseOf(file),
      status: "failed",
      message: found.map(([all]) => all).join("\n"),
    }),
  );
  const isExplained = /^exit 0$/m.test(log) || (failed.length > 0 && /^exit \d+$/m.test(log));
  const checked = isExplained && !gaveUp.test(log) ? new Set([...log.matchAll(listed)].map(fileOf)) : [];
  const passed = [...checked]
    .filter((file) => isTestFile(file) && !failures.has(file) && !/^\/|(^|\/)node_modules\//.test(file))
    .map((file): FoundCase => ({ ...caseOf(file), status: "passed" }));
  const general = log.match(/^error TS.*|^mypy: .*/gm) ?? [];
  return {
    runner: checker,
    cases: [...passed, ...failed],
    errors: general.map((message) => ({ unit: null, name: [], file: null, message })),
  };
}
