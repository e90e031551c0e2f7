import { call, create, edit, submitPatch, submitReport } from "./script.js";

export function nodeTest(cases: Record<string, string>, imports = "total") {
  const tests = Object.entries(cases).map(([name, body]) => `test(${JSON.stringify(name)}, () => { ${body} });\n`);
  return `import assert from "node:assert/strict";\nimport { test } from "node:test";\nimport { ${imports} } from "../src/cart.js";\n\n${tests.join("")}`;
}

/** A repository whose `total([])` throws. */
export const CART = {
  "package.json": JSON.stringify({ name: "cart", type: "module", scripts: { test: "node --test" } }),
  "src/cart.js": "export function total(prices) {\n  return prices.reduce((sum, price) => sum + price);\n}\n",
  "test/cart.test.js": nodeTest({
    "adds prices": "assert.equal(total([1, 2]), 3);",
    "one price": "assert.equal(total([5]), 5);",
  }),
};

export const CART_ISSUE = { title: "An empty cart crashes", body: "`total([])` throws a TypeError. It should be 0." };

export const EMPTY_CART_TEST = nodeTest({ "an empty cart costs nothing": "assert.equal(total([]), 0);" });

export const submitCartReport = submitReport({
  reproduction: { files: ["test/empty.test.js"], command: "node --test test/empty.test.js" },
});

export const reproducesCart = [create("test/empty.test.js", EMPTY_CART_TEST), submitCartReport];
export const mendCart = edit("src/cart.js", "sum + price)", "sum + price, 0)");
export const fixesCart = [mendCart, submitPatch()];
export const CART_SCRIPT = {
  report: reproducesCart,
  patch: fixesCart,
  challenge: [call("submit_challenge", { status: "clean", summary: "Refunds and single prices add up." })],
};
