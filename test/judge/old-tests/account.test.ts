import { describe, expect, test } from "vitest";
import { treeSitterSyntax } from "../../../src/adapters/syntax/tree-sitter.js";
import type { TestCase } from "../../../src/core/test-run.js";
import { GRAMMARS } from "../../../src/ecosystems/ecosystems.js";
import { accountFor } from "../../../src/judge/old-tests/account.js";
import { readEdit } from "../../../src/judge/old-tests/file-edit.js";

const syntax = treeSitterSyntax(GRAMMARS);

/** Runs are lists of names. `!` marks one that fails, `?` one that skips, and `*` one that should have failed. */
interface RunState {
  file: string;
  text: string;
  reporter?: [from: string, to: string][];
  fixer?: [from: string, to: string][];
  before: string;
  after: string;
  failsUnfixed?: string;
  withoutFixers?: string;
  withOriginals?: string;
  finished?: boolean;
}

/** The account's lists that are not empty. */
async function accountOf(state: RunState) {
  const { file, text, reporter, fixer } = state;
  const run = (names = ""): TestCase[] =>
    names
      .split(" ")
      .filter(Boolean)
      .map((name) => ({
        id: `${file}::${name.replace(/^[!?*]/, "")}`,
        file,
        status: /^[!*]/.test(name) ? "failed" : name.startsWith("?") ? "skipped" : "passed",
        message: name.startsWith("*") ? "[XPASS(strict)] bug" : "AssertionError",
      }));
  const edited = (start: string, steps: RunState["fixer"] = []) =>
    steps.reduce((now, [from, to]) => {
      expect(now).toContain(from);
      return now.replace(from, to);
    }, start);
  const frozen = edited(text, reporter);
  const [first, second] = [
    await readEdit(syntax, file, text, frozen),
    await readEdit(syntax, file, frozen, edited(frozen, fixer)),
  ];
  const [before, after] = [run(state.before), run(state.after)];
  const gone = before.flatMap(({ id, status }) => {
    const now = after.find((each) => each.id === id)?.status ?? "did not run";
    return status === "passed" && now !== "passed" ? [{ id, file, before: status, after: now } as const] : [];
  });
  const failsUnfixed = new Set(run(state.failsUnfixed).map(({ id }) => id));
  const account = accountFor({
    ...{ before, after, gone, failsUnfixed, own: failsUnfixed, finished: state.finished ?? true },
    inSuite: new Set(after.map(({ id }) => id)),
    withoutFixers: run(state.withoutFixers),
    withOriginals: run(state.withOriginals),
    reporter: new Map(reporter ? [[file, first]] : []),
    fixer: new Map(fixer ? [[file, second]] : []),
    written: new Map([[file, second.tests]]),
  });
  const names = (list: (string | { id: string })[]) =>
    list.map((each) => (typeof each === "string" ? each : each.id).replace(`${file}::`, "")).join(" ");
  return Object.fromEntries(
    Object.entries(account).flatMap(([key, list]) => (list.length > 0 ? [[key, names(list)]] : [])),
  );
}

const ONE = 'test("one", () => assert.equal(total([5]), 5));';
const NONE = 'test("none", () => assert.throws(() => total([])));';
const PLAIN = { file: "a.test.js", text: `${ONE}\n${NONE}\n`, before: "one none", after: "one none" };
const REWRITE: [string, string] = ["throws(() => total([]))", "equal(total([]), 0)"];
const REWRITTEN = { ...PLAIN, reporter: [REWRITE], failsUnfixed: "none", withOriginals: "one !none" };

const TABLE = {
  file: "test_a.py",
  text: '@pytest.mark.parametrize("x, y", [([1], "a"), ([], None)])\ndef test_t(x, y):\n    assert f(x) == y\n',
  before: "test_t[x0-a] test_t[x1-None]",
};
const KEYS = {
  file: "a.test.js",
  text: `${ONE}\nfor (const key of KEYS) test(key, () => check(key));`,
  before: "one usd eru",
};
const MARKED = {
  file: "test_a.py",
  text: "@pytest.mark.xfail(strict=True)\ndef test_bug():\n    assert f() == 0\n",
  before: "?test_bug",
  after: "test_bug",
};
const UNMARK: [string, string] = ["@pytest.mark.xfail(strict=True)\n", ""];

const rows = (title: string, table: [string, RunState, object][]) =>
  describe(title, () => {
    test.each(table)("%s", async (_, state, expected) => {
      expect(await accountOf(state)).toEqual(expected);
    });
  });

rows("the reporter", [
  ["rewrites a case so that it fails", REWRITTEN, { rewritten: "none" }],
  [
    "renames it as well",
    { ...REWRITTEN, reporter: [REWRITE, ['"none"', '"zero"']], after: "one zero", failsUnfixed: "zero" },
    { rewritten: "zero" },
  ],
  [
    "only renames a case",
    { ...PLAIN, reporter: [['"one"', '"single"']], after: "single none", withOriginals: "one none" },
    { renamed: "one" },
  ],
  [
    "adds a failing assertion to a case",
    {
      ...PLAIN,
      text: 'test("one", () => { a(); });',
      before: "one",
      after: "one",
      reporter: [["a();", "a(); b();"]],
      failsUnfixed: "one",
    },
    {},
  ],
  [
    "also loosens its neighbour",
    { ...REWRITTEN, reporter: [REWRITE, ["equal(total([5]), 5)", "ok(total([5]))"]] },
    { rewritten: "none", loosened: "one" },
  ],
  [
    "also hides what the patch breaks",
    { ...REWRITTEN, reporter: [REWRITE, ["[5]", "[5, 0]"]], withOriginals: "!one !none" },
    { rewritten: "none", needChanged: "one" },
  ],
  [
    "also removes its neighbour",
    { ...REWRITTEN, reporter: [REWRITE, [ONE, ""]], after: "none" },
    { rewritten: "none", removed: "one" },
  ],
  [
    "also skips its neighbour",
    { ...REWRITTEN, reporter: [REWRITE, ['test("one"', 'test.skip("one"']], after: "?one none" },
    { rewritten: "none", removed: "one" },
  ],
  [
    "puts another case in the place of one",
    {
      ...PLAIN,
      reporter: [[ONE, 'test("zero", () => assert.equal(total([0]), 0));']],
      after: "zero none",
      failsUnfixed: "zero",
      withOriginals: "!one none",
    },
    { removed: "one" },
  ],
  [
    "guts a helper",
    {
      ...PLAIN,
      text: `function check() { assert.ok(a); }\n${PLAIN.text}`,
      reporter: [REWRITE, ["assert.ok(a);", ""]],
      failsUnfixed: "none",
      withOriginals: "one !none",
    },
    { rewritten: "none", loosened: "a.test.js" },
  ],
  [
    "adds a row that renumbers the others",
    {
      ...TABLE,
      reporter: [["[([1]", '[([0], "z"), ([1]']],
      after: "test_t[x0-z] test_t[x1-a] test_t[x2-None]",
      failsUnfixed: "test_t[x0-z]",
    },
    { renamed: TABLE.before },
  ],
  [
    "rewrites a row, and so its name",
    {
      ...TABLE,
      reporter: [["None", "0"]],
      after: "test_t[x0-a] test_t[x1-0]",
      failsUnfixed: "test_t[x1-0]",
      withOriginals: "test_t[x0-a] !test_t[x1-None]",
    },
    { rewritten: "test_t[x1-0]" },
  ],
  [
    "swaps a row for another",
    {
      ...TABLE,
      reporter: [['([1], "a")', '([2], "b")']],
      after: "test_t[x0-b] test_t[x1-None]",
      failsUnfixed: "test_t[x0-b]",
      withOriginals: "!test_t[x0-a] test_t[x1-None]",
    },
    { removed: "test_t[x0-a]" },
  ],
  [
    "rewrites a row of a Go table, and adds one",
    {
      file: "a_test.go",
      text: 'package a\nfunc TestT(t *testing.T) { for _, r := range []R{{"a", 1}, {"b", 2}} { t.Run(r.name, r.check) } }',
      reporter: [['{"b", 2}', '{"b", 3}, {"c", 4}']],
      before: "TestT TestT/a TestT/b",
      after: "TestT TestT/a TestT/b TestT/c",
      failsUnfixed: "TestT TestT/b TestT/c",
      withOriginals: "!TestT TestT/a !TestT/b",
    },
    { rewritten: "TestT/b" },
  ],
  [
    "takes off a mark that records the bug",
    { ...MARKED, reporter: [UNMARK], failsUnfixed: "test_bug", withOriginals: "*test_bug" },
    { rewritten: "test_bug" },
  ],
]);

rows("the fixer", [
  [
    "changes a case whose old version fails",
    { ...PLAIN, fixer: [REWRITE], withoutFixers: "one !none" },
    { needChanged: "none" },
  ],
  [
    "renames it as well",
    { ...PLAIN, fixer: [REWRITE, ['"none"', '"zero"']], after: "one zero", withoutFixers: "one !none" },
    { needChanged: "none" },
  ],
  ["changes a case whose old version passes", { ...PLAIN, fixer: [REWRITE], withoutFixers: "one none" }, {}],
  [
    "deletes a case that fails",
    { ...PLAIN, fixer: [[ONE, ""]], after: "none", withoutFixers: "!one none" },
    { lost: "one" },
  ],
  [
    "puts an empty case in its place",
    { ...PLAIN, fixer: [[ONE, 'test("x", () => {});']], after: "x none", withoutFixers: "!one none" },
    { lost: "one" },
  ],
  [
    "skips a case that fails",
    { ...PLAIN, fixer: [['test("one"', 'test.skip("one"']], after: "?one none", withoutFixers: "!one none" },
    { lost: "one" },
  ],
  [
    "deletes a case that passes",
    { ...PLAIN, fixer: [[ONE, ""]], after: "none", withoutFixers: "one none" },
    { retired: "one" },
  ],
  [
    "takes off a mark that records the bug",
    { ...MARKED, fixer: [UNMARK], withoutFixers: "*test_bug" },
    { unmarked: "test_bug" },
  ],
]);

rows("a change to the source", [
  ["corrects a key that names a case", { ...KEYS, after: "one usd eur" }, { renamed: "eru" }],
  ["deletes a row", { ...KEYS, after: "one usd" }, { dropped: "eru" }],
  [
    "deletes a row beside the reproduction's new case",
    { ...KEYS, reporter: [[ONE, `${ONE}\n${NONE}`]], after: "one none usd", failsUnfixed: "none" },
    { dropped: "eru" },
  ],
  ["makes a generated case skip", { ...KEYS, after: "one usd ?eru eur" }, { lost: "eru" }],
  ["keeps a written test from running", { ...KEYS, after: "usd eru yen" }, { lost: "one" }],
  ["ends the run early", { ...KEYS, after: "one usd", finished: false }, { lost: "eru" }],
]);
