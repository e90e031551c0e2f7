import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CART, nodeTest } from "../support/samples.js";
import { scratchFolder } from "../support/sandboxes.js";
import { judged, MENDED_CART } from "./rig.js";

const withFs = (cases: Record<string, string>) => `import fs from "node:fs";\n${nodeTest(cases)}`;

test("a row that the patch adds to a table fails an old test that it does not touch", async () => {
  const table = `import assert from "node:assert";\nimport { test } from "node:test";\nimport { rates } from "../src/rates.js";
for (const [name, rate] of Object.entries(rates)) test(name, () => assert.ok(rate < 1));\n`;
  const { said } = await judged({
    files: { "src/rates.js": "export const rates = { low: 0.1 };\n", "test/rates.test.js": table },
    change: { "src/rates.js": "export const rates = { low: 0.1, high: 20 };\n" },
  });
  expect(said).toMatch(/^failed.*rates.test.js::high/);
});

test("a test that passes once in each checkout is not taken for flaky when the patch breaks it", async () => {
  const once = withFs({ once: 'fs.mkdirSync("out"); assert.equal(total([7]), 7);' });
  const { said } = await judged({
    files: { ".gitignore": "out\n", "test/once.test.js": once },
    change: { "src/cart.js": MENDED_CART.replace("return", "if (prices[0] === 7) return 0;\n  return") },
  });
  expect(said).toMatch(/^failed.*once/);
});

test("a test that fails every second time is named as flaky, and the patch is kept", async () => {
  const counter = JSON.stringify(join(scratchFolder(), "counter"));
  const flaky = withFs({
    "now and then": `fs.appendFileSync(${counter}, "x"); assert.equal(fs.statSync(${counter}).size % 2, 1);`,
  });
  const { said, suite } = await judged({ files: { "test/flaky.test.js": flaky } });
  expect(said).toBe("fixed: ");
  expect(suite).toMatchObject({ flaky: ["test/flaky.test.js::now and then"], counts: { passed: 2 } });
});

test("a test that fails only while a check is running gets its second try after that check", async () => {
  const [failed, ended] = ["failed", "ended"].map((name) => JSON.stringify(join(scratchFolder(), name)));
  const starved = withFs({
    starved: `try { total([]); } catch { return; }
      if (!fs.existsSync(${ended})) { fs.writeFileSync(${failed}, ""); assert.fail(); }`,
  });
  const checks = `until [ -e ${failed} ]; do sleep 0.1; done; sleep 3; touch ${ended}`;
  const { said, suite } = await judged({ files: { "test/starved.test.js": starved }, settings: { checks } });
  expect(said).toBe("fixed: ");
  expect(suite).toMatchObject({ flaky: ["test/starved.test.js::starved"] });
});

test.each([200, 0.001])(
  "tests that an old failure keeps from running withhold the word (quick: %d s)",
  async (quickSeconds) => {
    const { said } = await judged({
      files: {
        "test/old.test.js": nodeTest({ fine: "", old: "assert.fail();" }),
        "more/later.test.js": nodeTest({ later: "" }),
      },
      settings: { test: "node --test test/ && node --test more/" },
      time: { quickSeconds },
    });
    expect(said).toMatch(/^unverified.*stops before all its tests have run/);
  },
);

test("an old failure stops nothing when nothing that is chained before the tests runs any", async () => {
  const { said } = await judged({
    files: {
      "test/old.test.js": nodeTest({ fine: "", also: "", old: "assert.fail();" }),
      "example/own.test.js": nodeTest({ apart: "" }),
    },
    settings: { test: 'true; (cd test && export A="b" && TZ=UTC date && node --test)' },
  });
  expect(said).toBe("fixed: ");
});

test("a tracked file that the tests rebuild from the patch is not what would be pushed", async () => {
  const { said } = await judged({
    files: { "dist/cart.js": CART["src/cart.js"] },
    settings: { test: "cp src/cart.js dist/ && node --test" },
  });
  expect(said).toMatch(/^unverified: Building or testing rewrote `dist\/cart.js`/);
});

test("a suite runs once on each side, and a check runs on the base only if it fails with the patch", async () => {
  const log = join(scratchFolder(), "log");
  const checks = [`echo passes >> ${log}`, `echo fails >> ${log}; false`];
  const { said, measurements } = await judged({ settings: { test: `echo suite >> ${log}; node --test`, checks } });
  expect(said).toBe("fixed: ");
  expect(measurements.checks).toMatchObject([
    { before: null, after: true },
    { before: false, after: false },
  ]);
  expect(readFileSync(log, "utf8").trim().split("\n").sort()).toEqual(["fails", "fails", "passes", "suite", "suite"]);
});
