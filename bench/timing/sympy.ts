import { execFileSync } from "node:child_process";
import { join } from "node:path";
import type { Model } from "../../src/core/ports/model.js";
import { type BenchmarkOptions, subjectFolder } from "../benchmark.js";
import { instantModel } from "./instant-model.js";

/** The base of SWE-bench's sympy__sympy-20801. */
const BASE = "e11d3fed782146eebbffdc9ced0364b223b84b6c";

export const ISSUE = {
  title: "A zero Float equals S.false",
  body: "`S(0.0) == S.false` is True, though `S.false == S(0.0)` is False.",
};

export const SYMPY_SETTINGS = {
  environment: { test: "python -m pytest sympy/core/tests/test_truediv.py", checks: [], format: [] },
  budget: { minutes: 240 },
};

const TEST_FILE = "sympy/core/tests/test_zero_float.py";
const TEST = "from sympy import S\n\n\ndef test_zero_is_not_false():\n    assert (S(0.0) == S.false) is False\n";
const BRANCH = "        if not self:\n            return not other\n        if isinstance(other, Boolean):";

const PLACES = ["Float.__eq__", "sympify", "the Boolean class", "the cache of singletons"];
const MEANS = ["Reorder the checks in", "Return NotImplemented for foreign types in", "Drop the shortcut for zero in"];

export function sympyIn(options: BenchmarkOptions, folder: string): string {
  const dir = join(folder, "sympy");
  execFileSync("git", ["clone", "--quiet", "--shared", "--no-checkout", subjectFolder(options, "sympy/sympy"), dir]);
  execFileSync("git", ["checkout", "--quiet", "-B", "bench", BASE], { cwd: dir });
  return dir;
}

/** It reproduces the issue, and then fixes it at once or never. */
export function sympyModel({ fixes }: { fixes: boolean }): Model {
  return instantModel((submit, { path }) => {
    if (submit === "submit_intentions")
      return [[submit, { intentions: PLACES.flatMap((place) => MEANS.map((means) => `${means} ${place}.`)) }]];
    if (submit === "submit_challenge") return [[submit, { status: "clean", summary: "Nothing was tried." }]];
    if (submit === "submit_report") {
      const reproduction = { files: [TEST_FILE], command: `python -m pytest ${TEST_FILE}` };
      return [
        ["edit", { path: TEST_FILE, search: "", replace: TEST }],
        [submit, { status: "reproduced", title: ISSUE.title, summary: ISSUE.body, reproduction }],
      ];
    }
    // A new patch for each attempt, so that no verdict is reused.
    const condition = fixes ? "not isinstance(other, Boolean)" : path.split("/")[1];
    const replace = BRANCH.replace("not self:", `not self and ${condition}:`);
    return [
      ["edit", { path: "sympy/core/numbers.py", search: BRANCH, replace }],
      [submit, { summary: "Tighten the test for zero." }],
    ];
  });
}
