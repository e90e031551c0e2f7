import { join } from "node:path";
import { expect, test } from "vitest";
import { runFix } from "../../support/run.js";
import { CART, EMPTY_CART_TEST, nodeTest, submitCartReport } from "../../support/samples.js";
import { bash, create, edit, submitPatch, submitReport, textOf } from "../../support/script.js";

const modules = join(import.meta.dirname, "../../../node_modules");

test("a test that fails for a reason of its own is sent back, and the mended one counts", async () => {
  const typo = create("test/empty.test.js", EMPTY_CART_TEST.replace("../src/cart.js", "../src/crat.js"));
  const run = await runFix({
    script: { report: [typo, submitCartReport, edit("test/empty.test.js", "crat", "cart"), submitCartReport] },
  });
  expect(textOf(run.requests[2])).toContain("not because of the issue");
  expect(run.outcome).toBe("fixed");
});

test("a reporter cannot make a test fail by breaking the source, since only test files are taken", async () => {
  const submit = submitReport({
    reproduction: { files: ["src/cart.js", "test/two.test.js"], command: "node --test test/two.test.js" },
  });
  const report = [
    edit("src/cart.js", "sum + price", "sum - price"),
    create("test/two.test.js", nodeTest({ two: "assert.equal(total([1, 1]), 2);" })),
    submit,
  ];
  const run = await runFix({ script: { report } });
  expect(run.outcome).toBe("not_reproduced");
  expect(textOf(run.requests[3])).toMatch(/were not taken.*`src\/cart.js`/);
});

test("a test that forgot its import does not count, though the issue names the function", async () => {
  const forgets = create("test/empty.test.js", EMPTY_CART_TEST.replace(/import \{ total.*\n/, ""));
  const run = await runFix({
    script: { report: [forgets, submitCartReport, submitReport({ status: "not_reproduced" })] },
  });
  expect(textOf(run.requests[2])).toContain("without importing it");
});

test("a reporter is told once that its test breaks a check; if it insists, a right patch is unverified and not refused", async () => {
  const run = await runFix({ config: { environment: { checks: "! grep -r nothing test" } } });
  expect(textOf(run.requests[2])).toContain("which the pull request must pass");
  expect(run.outcome).toBe("unverified");
  expect(run.report).toContain("objects to the new test");
});

test("a fix is proved where an existing test fails because of the bug, unless no other passes", async () => {
  const old = nodeTest({ old: "assert.equal(total([]), 0);" });
  expect((await runFix({ files: { ...CART, "test/old.test.js": old } })).outcome).toBe("fixed");

  const alone = await runFix({ files: { ...CART, "test/cart.test.js": old } });
  expect(alone.outcome).toBe("unverified");
  expect(alone.report).toContain("No existing test passes without the patch");
});

test("a feature request is proved by a test that cannot load until the feature exists", async () => {
  const run = await runFix({
    issue: { title: "Add average()", body: "Export `average(prices)` beside `total`." },
    script: {
      report: [
        create("test/empty.test.js", nodeTest({ averages: "assert.equal(average([2, 4]), 3);" }, "average")),
        submitCartReport,
      ],
      patch: [
        bash("echo 'export const average = (prices) => total(prices) / prices.length;' >> src/cart.js"),
        submitPatch(),
      ],
    },
  });
  expect(run.outcome).toBe("fixed");
  expect(run.report).toMatch(/averages` \| ❌ cannot run \| ✅ passes/);
});

test("a bug in types alone is proved by the type checker", async () => {
  const tsc = `node ${modules}/typescript/bin/tsc --noEmit --strict --lib es5 --typeRoots none test/total.test-d.ts`;
  const run = await runFix({
    files: { ...CART, "src/cart.d.ts": "export function total(prices: number[]): string;\n" },
    issue: { title: "total() is declared to return a string", body: "It returns a number." },
    script: {
      report: [
        create(
          "test/total.test-d.ts",
          'import { total } from "../src/cart.js";\n\nexport const sum: number = total([1]);\n',
        ),
        submitReport({ reproduction: { files: ["test/total.test-d.ts"], command: tsc } }),
      ],
      patch: [edit("src/cart.d.ts", "string", "number"), submitPatch()],
    },
  });
  expect(run.outcome).toBe("fixed");
});

test("a snapshot that has to change gives an unverified patch that holds the new snapshot", async () => {
  const vitest = `node ${modules}/vitest/vitest.mjs run --globals`;
  const run = await runFix({
    files: {
      "package.json": '{ "type": "module" }',
      "src/greet.js": 'export const greet = () => "Helo";\n',
      "test/page.test.js":
        'import { greet } from "../src/greet.js";\ntest("page", () => expect(greet()).toMatchSnapshot());\n',
      "test/__snapshots__/page.test.js.snap":
        '// Vitest Snapshot v1, https://vitest.dev/guide/snapshot.html\n\nexports[`page 1`] = `"Helo"`;\n',
    },
    issue: { title: "The greeting is misspelt", body: "It should say Hello." },
    config: { environment: { test: vitest } },
    script: {
      report: [
        create(
          "test/greet.test.js",
          'import { greet } from "../src/greet.js";\ntest("spelling", () => expect(greet()).toBe("Hello"));\n',
        ),
        submitReport({ reproduction: { files: ["test/greet.test.js"], command: `${vitest} test/greet.test.js` } }),
      ],
      patch: [edit("src/greet.js", "Helo", "Hello"), bash(`${vitest} -u`), submitPatch()],
    },
  });
  expect(run.outcome).toBe("unverified");
  expect(run.changed).toContain("test/__snapshots__/page.test.js.snap");
  expect(run.report).toMatch(/spelling` \| ❌ fails \| ✅ passes/);
});

test("when the suite is slow, the tests that the patch could affect run, and the first line says how many", async () => {
  const slow =
    'import { test } from "node:test";\ntest("slow", () => new Promise((done) => setTimeout(done, 600_000)));\n';
  const run = await runFix({
    files: { ...CART, "e2e/slow.test.js": slow },
    config: { environment: { checks: "sleep 600" } },
    services: { testTime: () => ({ quickSeconds: 0.001, secondsLeft: () => 2000 }) },
  });
  expect(run.outcome).toBe("fixed");
  expect(run.report).toContain(`2 of 3 test files ran on ${run.repository.head.slice(0, 7)} with this patch`);
  expect(run.report).toContain("| `sleep 600` | not run | too slow to run |");
  expect(run.evidence).toMatchObject({ test_files: { ran: 2, total: 3 }, broken: [] });
});
