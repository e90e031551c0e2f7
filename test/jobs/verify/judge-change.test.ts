import { describe, expect, test } from "vitest";
import { judgeChange } from "../../../src/jobs/verify/judge-change.js";
import { MENDED_CART, testbedOf } from "../../judge/rig.js";
import { makeRepository } from "../../support/git.js";
import type { Files } from "../../support/github/work-tree.js";
import { needs } from "../../support/needs.js";
import { CART, EMPTY_CART_TEST, nodeTest } from "../../support/samples.js";
import { verified } from "./rig.js";

const OLD = { "adds prices": "assert.equal(total([1, 2]), 3);", "one price": "assert.equal(total([5]), 5);" };
const EMPTY = { "test/empty.test.js": EMPTY_CART_TEST };
const FIX = { ...EMPTY, "src/cart.js": MENDED_CART };
/** It mends the empty cart, and breaks the cart of one. */
const CARELESS = { ...EMPTY, "src/cart.js": "export const total = (all) => (all.length < 2 ? 0 : all[0] + all[1]);\n" };
const withScript = (test: string) => JSON.stringify({ name: "cart", type: "module", scripts: { test } });
const withFs = (cases: Record<string, string>) => `import fs from "node:fs";\n${nodeTest(cases)}`;
const READS_SEED = { "one price": 'assert.equal(total([Number(fs.readFileSync("seed"))]), 5);' };

test.for<[string, Files, RegExp, Files?]>([
  [
    "a test without the fix",
    EMPTY,
    /^broken \[\] The change's own tests do not pass.* !test\/empty.test.js::an empty cart costs nothing$/,
  ],
  [
    "a fix with a test that passes without it",
    { "src/cart.js": MENDED_CART, "test/two.test.js": nodeTest({ two: "assert.equal(total([2]), 2);" }) },
    /^unproved \[\] No test fails without the change/,
  ],
  [
    "a test that cannot import a new name, among old ones",
    {
      "src/cart.js": `${CART["src/cart.js"]}export const size = (prices) => prices.length;\n`,
      "test/cart.test.js": nodeTest({ ...OLD, counts: "assert.equal(size([1]), 1);" }, "total, size"),
    },
    /^proved \[test\/cart.test.js::counts\] $/,
  ],
  [
    "a fix for a test that failed already",
    { "src/cart.js": MENDED_CART },
    /^proved \[test\/empty.test.js::an empty/,
    EMPTY,
  ],
  [
    "a fix that only a fixture shows",
    { "src/cart.js": MENDED_CART, "test/fixtures/carts.json": "[[1], []]" },
    /^proved \[test\/carts.test.js::every cart\] $/,
    {
      "test/fixtures/carts.json": "[[1]]",
      "test/carts.test.js": `import { readFileSync } from "node:fs";\n${nodeTest({
        "every cart": 'JSON.parse(readFileSync("test/fixtures/carts.json")).map(total);',
      })}`,
    },
  ],
  [
    "a fix whose test file passes only after another has run",
    { "src/cart.js": MENDED_CART, "test/cart.test.js": withFs({ ...READS_SEED, empty: "total([]);" }) },
    /^proved \[test\/cart.test.js::empty\] $/,
    {
      "package.json": withScript("node --test --test-concurrency=1"),
      "test/a.test.js": withFs({ seeds: 'fs.writeFileSync("seed", "5");' }),
      "test/cart.test.js": withFs(READS_SEED),
    },
  ],
  [
    "a fix with a test that needs a database, as all the old ones do",
    { "src/cart.js": MENDED_CART, "test/empty.test.js": nodeTest({ empty: "connect(); total([]);" }) },
    /^unproved \[\] .*No existing test passes without the patch.*environment.start/,
    { "test/cart.test.js": nodeTest({ adds: "connect(); total([1, 2]);" }) },
  ],
  [
    "a fix that deletes the test that it breaks",
    { ...CARELESS, "test/cart.test.js": nodeTest({ "adds prices": OLD["adds prices"] }) },
    /^broken .*one price/,
  ],
  [
    "a fix that loosens the test that it breaks",
    { ...CARELESS, "test/cart.test.js": nodeTest({ ...OLD, "one price": "assert.ok(total([5]) >= 0);" }) },
    /^unproved .*as they were, the patch fails 1 test: .*one price/,
  ],
  [
    "a sound fix whose test script leaves the old tests out",
    { ...FIX, "package.json": withScript("node --test test/empty.test.js") },
    /^unproved .*The change removes or skips 2 tests/,
  ],
  [
    "no fix, and a test script that always passes",
    { ...EMPTY, "src/cart.js": `// Mended.\n${CART["src/cart.js"]}`, "package.json": withScript("exit 0") },
    /^broken/,
  ],
  [
    "a dependency from outside the registry",
    { ...FIX, "package.json": CART["package.json"].replace("{", '{"dependencies":{"left":"file:../left"},') },
    /^unproved \[\] No test ran, because the change's dependencies failed/,
  ],
])("%s", async ([, change, expected, base]) => {
  expect(await verified({ ...CART, ...base }, change)).toMatch(expected);
});

test.for([
  ["quick", 200],
  ["slow", 0.001],
] as const)("a failing test that a %s suite leaves out breaks nothing", async ([, quickSeconds]) => {
  const base = { ...CART, "package.json": withScript("node --test test/*.test.js") };
  const change = { "src/cart.js": MENDED_CART, "online/shop.test.js": nodeTest({ online: "connect();" }) };
  expect(await verified(base, change, { time: { quickSeconds } })).toMatch(
    /^unproved \[\] No test fails without.*does not run fail here.*`online\/shop.test.js::online`\.$/,
  );
});

test("a test that the suite leaves out is held against a change that makes it fail, and else is named", async () => {
  const base = { ...CART, "package.json": withScript("node --test test/*.test.js"), "open.txt": "" };
  const fix = { "src/cart.js": MENDED_CART, "online/empty.test.js": EMPTY_CART_TEST };
  const guard = { "online/open.test.js": withFs({ open: 'assert.equal(fs.readFileSync("open.txt", "utf8"), "");' }) };
  expect(await verified(base, { ...fix, ...guard, "open.txt": "no" })).toMatch(/^broken .*!online\/open.test.js::open/);
  expect(await verified(base, { ...fix, "online/shop.test.js": nodeTest({ online: "connect();" }) })).toMatch(
    /^proved .*count neither way: `online\/shop.test.js::online`/,
  );
});

describe("in Go", () => {
  needs("Go", "go version");
  const fee = (amount: number) => `package cart\n\nfunc Fee(items int) int { return items + ${amount} }\n`;
  const goTest = (name: string, body: string) =>
    `package cart\n\nimport "testing"\n\nfunc Test${name}(t *testing.T) {\n${body}\n}\n`;
  const table = (rows: string) => `${goTest("Nothing", "")}\nvar free = []int{${rows}}\n`;
  const base = {
    "go.mod": "module example.com/cart\n\ngo 1.19\n",
    "fee.go": fee(1),
    "rows_test.go": table(""),
    "free_test.go": goTest("Free", "for _, items := range free { if Fee(items) != 0 { t.Fail() } }"),
  };

  test.for<[string, Files, string, RegExp]>([
    [
      "its own cases",
      { "new_test.go": goTest("New", "if Fee(0) != 0 { t.Fail() }") },
      "TestNew",
      /-run '\^\(TestNew\)\$'/,
    ],
    ["else its package", { "rows_test.go": table("0") }, "TestFree", /^(?!.*-run)/],
  ])("a test file is tried by %s", async ([, tests, proving, command]) => {
    const project = makeRepository(base);
    const { testbed, baselines } = await testbedOf(project);
    const head = project.commit({ ...tests, "fee.go": fee(0) });
    const { verdict, reproduction } = await judgeChange(testbed, baselines, { head });
    expect(reproduction?.failing).toEqual([expect.stringContaining(proving)]);
    expect(reproduction?.command).toMatch(command);
    expect(verdict.result).not.toBe("failed");
  });
});
