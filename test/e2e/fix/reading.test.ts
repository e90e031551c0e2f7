import { expect, test } from "vitest";
import { failureSummary } from "../../../src/agents/judging/failure-summary.js";
import { servedAids } from "../../adapters/embeddings/embeddings-server.js";
import { runFix } from "../../support/run.js";
import { CART, fixesCart, nodeTest, reproducesCart } from "../../support/samples.js";
import { bash, call, create, submitReport, textOf } from "../../support/script.js";

const reproduction = { files: ["test/empty.test.js"], command: "node --test test/empty.test.js" };

test("of a long file, the fixer is shown the functions and lines that the root cause names", async () => {
  const others = Array.from({ length: 300 }, (_, at) => `export function other${at}() {\n  return ${at};\n}\n`);
  const root_cause = "`total()` has no start value, as other7 has. See cart.js:605.";
  const run = await runFix({
    files: { ...CART, "src/cart.js": CART["src/cart.js"] + others.join("") },
    script: { report: [reproducesCart[0], submitReport({ root_cause, locations: ["src/cart.js"], reproduction })] },
  });
  const task = textOf(run.requestsOf("patch")[0]);
  expect(task).toContain(`<file path="src/cart.js">\n${CART["src/cart.js"]}...\n`);
  expect(task).toContain("function other200()");
  expect(task).not.toMatch(/function other(7|190|210)\(/);
});

test("of several failures the fixer reads one trace, and the maintainer no shared prefix and one row of guards", async () => {
  const cases = ["none", "nothing"].map((name) => `test("${name}", () => assert.equal(total([]), 0));`);
  const guards = [1, 2, 3].map((price) => `test("guard ${price}", () => assert.ok(total([${price}])));`);
  const text = `${nodeTest({})}import { describe } from "node:test";
    describe("an empty cart", () => { ${[...cases, ...guards].join("\n")} });`;
  const run = await runFix({
    script: { report: [create("test/empty.test.js", text), submitReport({ reproduction })] },
  });

  const output = /<output>.*<\/output>/s.exec(textOf(run.requestsOf("patch")[0]))?.[0] ?? "";
  expect(output).toMatch(/> none\n.*Reduce of empty array[\s\S]*> nothing\n.*Reduce of empty array/);
  expect(output.match(/empty\.test\.js:\d/g)).toHaveLength(1);
  expect(run.report).toContain(
    [
      "| `none` | ❌ fails | ✅ passes |",
      "| `nothing` | ❌ fails | ✅ passes |",
      "| 3 more cases of the reproduction | ✅ 3 pass | ✅ 3 pass |",
    ].join("\n"),
  );
});

test("a later failure of unittest's keeps its error, which comes after its trace", () => {
  const cases = ["one", "two"].map((id) => ({
    id,
    message: `Traceback (most recent call last):\n  File "test_a.py", line 4, in ${id}\n    check()\nAssertionError: ${id} != 0\n`,
  }));
  const gist = failureSummary({ cases, loadErrors: [] }, ["one", "two"]);
  expect(gist).toMatch(/in one\n.*AssertionError: one != 0\n\ntwo\nAssertionError: two != 0$/s);
});

test("the next attempt is told that the last one was stopped, and not that its approach failed", async () => {
  const run = await runFix({
    config: { agents: { fixer: { steps: 1 } }, search: { method: "intention", bootstrap: 1, rounds: 1 } },
    services: { aids: (await servedAids()).aids },
    script: {
      patch: (request) => (textOf(request).includes("<strategy>") ? fixesCart : [bash("true")]),
      intentions: [call("submit_intentions", { intentions: ["Start at zero."] })],
    },
  });
  expect(textOf(run.requestsOf("intentions")[0])).toMatch(/Attempt 1\nIt was stopped before it had finished/);
  expect(run.outcome).toBe("fixed");
});
