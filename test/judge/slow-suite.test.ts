import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { nodeTest } from "../support/samples.js";
import { scratchFolder } from "../support/sandboxes.js";
import { judged, MENDED_CART } from "./rig.js";

/** No suite ends in this time, so every one is slow. */
const SLOW = { quickSeconds: 0.001 };
const HEAD = 'import assert from "node:assert";\nimport fs from "node:fs";\nimport { test } from "node:test";\n';
const BREAKS_SEVEN = { "src/cart.js": MENDED_CART.replace("return", "if (prices[0] === 7) return 0;\n  return") };

/** Two imports away from the cart, and a test that cannot reach it. */
const SHOP = {
  "src/order.js": 'import { total } from "./cart.js";\nexport const order = (price) => total([price]);\n',
  "src/till.js": 'import { order } from "./order.js";\nexport const ring = order;\n',
  "test/till.test.js":
    'import assert from "node:assert";\nimport { test } from "node:test";\nimport { ring } from "../src/till.js";\ntest("rings", () => assert.equal(ring(7), 7));\n',
  "test/apart.test.js": 'import { test } from "node:test";\ntest("apart", () => {});\n',
};

test("a right patch is fixed once all that it could affect has run", async () => {
  const { said, suite } = await judged({ files: SHOP, time: SLOW });
  expect(said).toBe("fixed: ");
  expect(suite).toMatchObject({
    scope: { whole: false, ran: 3, affected: 3, total: 4 },
    counts: { passed: 3 },
    runs: [{ before: null }],
  });
});

test("a test two imports away is run, with the options of the suite's command", async () => {
  const till = SHOP["test/till.test.js"].replace("ring(7), 7", "ring(globalThis.price), 7");
  const { said } = await judged({
    files: { ...SHOP, "setup.js": "globalThis.price = 7;\n", "test/till.test.js": till },
    change: BREAKS_SEVEN,
    settings: { test: "node --import ./setup.js --test" },
    time: SLOW,
  });
  expect(said).toMatch(/^failed.*till.test.js::rings/);
});

test("the base runs only for a file in which something fails", async () => {
  const log = join(scratchFolder(), "log");
  const logging = (name: string, body: string) =>
    `${HEAD}import "../src/cart.js";\nfs.appendFileSync(${JSON.stringify(log)}, "${name} ");\ntest("fine", () => {});\ntest("it", () => { ${body} });\n`;
  const files = { "test/good.test.js": logging("good", ""), "test/bad.test.js": logging("bad", "assert.fail();") };
  const { said, suite } = await judged({ files, time: SLOW });
  expect(said).toBe("fixed: ");
  expect(suite).toMatchObject({ counts: { passed: 5, failed: 1 } });
  expect(readFileSync(log, "utf8").trim().split(" ").sort()).toEqual(["bad", "bad", "good"]);
});

test("when time runs out the patch is unverified, and says how many files ran", async () => {
  const late = join(scratchFolder(), "late");
  const marks = `import fs from "node:fs";\n${nodeTest({ it: `fs.writeFileSync(${JSON.stringify(late)}, "");` })}`;
  const files = Object.fromEntries([1, 2, 3, 4, 5, 6].map((number) => [`test/t${number}.test.js`, marks]));
  const { said, suite } = await judged({ files, time: { ...SLOW, secondsLeft: () => (existsSync(late) ? 0 : 2000) } });
  expect(said).toMatch(/^unverified: 4 test files that the patch could affect could not be run in the time left/);
  expect(suite).toMatchObject({ scope: { whole: false, ran: 4, affected: 8, total: 8 } });
});

test("a narrowed command under which a file cannot pass gives way to the whole one", async () => {
  // The file passes only when the suite is run whole, which is when `first` has run before it.
  const needy = `${HEAD}import { total } from "../src/cart.js";\ntest("needy", () => { fs.statSync("ready"); assert.equal(total([7]), 7); });\n`;
  const first = `import { test } from "node:test";\ntest("first", () => process.getBuiltinModule("node:f" + "s").writeFileSync("ready", ""));\n`;
  const { said, suite } = await judged({
    files: { ".gitignore": "ready\n", "test/a.test.js": first, "test/needy.test.js": needy },
    change: BREAKS_SEVEN,
    settings: { test: "node --test --test-concurrency=1" },
    time: SLOW,
  });
  expect(said).toMatch(/^failed.*needy/);
  expect(suite).toMatchObject({ scope: { whole: true } });
});

test("a threshold that only the whole suite can meet loses no patch", async () => {
  const ran =
    'import fs from "node:fs";\nimport { test } from "node:test";\ntest("apart", () => fs.writeFileSync("covered", ""));\n';
  const { said, suite } = await judged({
    files: { ".gitignore": "covered\n", "test/apart.test.js": ran },
    settings: { test: "node --test; [ -e covered ]" },
    time: SLOW,
  });
  expect(said).toBe("fixed: ");
  expect(suite).toMatchObject({ scope: { whole: true } });
});
