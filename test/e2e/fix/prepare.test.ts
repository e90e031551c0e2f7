import { expect, test } from "vitest";
import { runFix } from "../../support/run.js";
import { CART, EMPTY_CART_TEST, mendCart, submitCartReport } from "../../support/samples.js";
import { bash, create, edit, submitPatch, textOf } from "../../support/script.js";

test("tracked build output is rebuilt and pushed, whatever its folder is called", async () => {
  const fromBuilt = (text: string) => text.replace("../src/", "../site/");
  const run = await runFix({
    files: {
      ...CART,
      "test/cart.test.js": fromBuilt(CART["test/cart.test.js"]),
      "site/cart.js": CART["src/cart.js"],
      "src/stale.js": "// New.\n",
      "site/stale.js": "// Old.\n",
    },
    config: { environment: { build: "cp src/*.js site/" } },
    script: {
      report: [create("test/empty.test.js", fromBuilt(EMPTY_CART_TEST)), submitCartReport],
      patch: [edit("site/cart.js", "sum + price)", "sum + price, 0)"), submitPatch(), mendCart, submitPatch()],
    },
  });
  expect(textOf(run.requestsOf("patch")[2])).toContain("the build undoes it");
  expect(run.outcome).toBe("fixed");
  expect(run.changed).toEqual(["site/cart.js", "src/cart.js", "test/empty.test.js"]);
});

test("a reporter whose test times out is told once, and then believed, in any language", async () => {
  const waits = EMPTY_CART_TEST.replace(/\(\) => \{.*\}\)/, "async () => { assert.equal(await total([]), 0); })");
  const run = await runFix({
    files: {
      ...CART,
      "src/cart.js": CART["src/cart.js"].replace(
        "return",
        "if (!prices.length) return new Promise(() => {});\n  return",
      ),
    },
    issue: { title: "空のカートで処理が終わらない", body: "`total([])` が返ってきません。" },
    script: {
      report: [create("test/empty.test.js", waits), submitCartReport],
      patch: [edit("src/cart.js", "new Promise(() => {})", "0"), submitPatch()],
    },
  });
  expect(run.requestsOf("report").map((request) => textOf(request).includes("there is a doubt"))).toEqual([
    false,
    false,
    true,
  ]);
  expect(run.events.filter(({ path }) => path.endsWith("/reproduce"))).toHaveLength(1);
  expect(run.outcome).toBe("fixed");
});

test("a source in a folder named test is a fix, and the fixer and the maintainer learn what was left out", async () => {
  const path = "src/commands/test/run.js";
  const moved = (text: string) => text.replace("src/cart.js", path);
  const run = await runFix({
    files: {
      "package.json": CART["package.json"],
      ".gitignore": "*.local\n",
      [path]: CART["src/cart.js"],
      "test/cart.test.js": moved(CART["test/cart.test.js"]),
    },
    script: {
      report: [create("test/empty.test.js", moved(EMPTY_CART_TEST)), submitCartReport],
      patch: [
        edit(path, "sum + price)", "sum + price, 0)"),
        bash("echo 1 > src/rates.local; echo // >> test/empty.test.js"),
        submitPatch(),
      ],
    },
  });
  expect(run.outcome).toBe("fixed");
  expect(run.changed).toEqual([path, "test/empty.test.js"]);
  expect(run.requestsOf("patch")).toHaveLength(4);
  for (const text of [run.report, textOf(run.requestsOf("patch")[3])]) {
    expect(text).toContain("git ignores them: `src/rates.local`.");
    expect(text).toContain("changes to it are left out: `test/empty.test.js`.");
  }
});
