import { expect, test } from "vitest";
import { relatedTests } from "../../src/agents/runners/related.js";
import { selectTests } from "../../src/agents/runners/select.js";
import { makeRepository } from "../support/git.js";

const ALL = ["package.json", "packages/a/package.json", "go.mod"];

test.each([
  [
    "pytest",
    "A=1 python -m pytest -m 'not slow' tests -q",
    "t/a b.py",
    "A=1 python -m pytest -m 'not slow' -q 't/a b.py'",
  ],
  ["pytest", "make test", "t/a.py", "python -m pytest t/a.py"],
  [
    "vitest",
    "npm run build && npx vitest run -c x.ts src",
    "a.test.ts",
    "npm run build && npx vitest run -c x.ts a.test.ts",
  ],
  ["vitest", "pnpm -r test", "packages/a/a.test.ts", "cd ./packages/a && npx --no-install vitest run a.test.ts"],
  ["jest", "yarn test", "a.test.js", "yarn test --runTestsByPath a.test.js"],
  ["node:test", "node --import tsx --test test/*.ts", "test/a.ts", "node --import tsx --test test/a.ts"],
  ["go", "go test -race -tags db ./...", "a/a_test.go", "go test -race -tags db ./a"],
  [
    "mocha",
    "failed=0; node fix.js mocha unit/*.js --exit || failed=1; node fix.js mocha e2e.js --exit || failed=1; [ $failed = 0 ]",
    "unit/a.js",
    "node fix.js mocha --exit unit/a.js",
  ],
  ["mocha", "mocha -r a unit; mocha -r b e2e", "unit/a.js", "npx --no-install mocha unit/a.js"],
  ["tap", "./run-tests", "a.sh", null],
  ["pytest", "pytest", "a.test.js", null],
  ["pytest", "cd server && pytest", "client/test_a.py", null],
])("%s: `%s` is narrowed to %s", (runner, command, file, narrowed) => {
  expect(selectTests({ command, runners: [runner] }, [file], ALL)).toBe(narrowed);
});

test("files of two languages each go to their runner, and one failing does not stop the other", () => {
  expect(selectTests({ command: "make test", runners: ["go", "pytest"] }, ["a_test.go", "test_a.py"], ALL)).toBe(
    "failed=0; (go test ./.) || failed=1; (python -m pytest test_a.py) || failed=1; exit $failed",
  );
});

test("related tests come changed first, then by name, import and folder", async () => {
  const { repository, head } = makeRepository({
    "shop/cart.py": "",
    "tests/test_changed.py": "",
    "tests/test_cart.py": "",
    "tests/test_checkout.py": "from shop.cart import total",
    "tests/shop/test_stock.py": "",
    "tests/docs/test_links.py": "",
    "tests/helpers.py": "import shop.cart",
    "tests/fixtures/test_cart.py": "",
  });
  const changed = ["shop/cart.py", "tests/test_changed.py"];
  const files = ["tests/test_changed.py", "tests/test_cart.py", "tests/test_checkout.py", "tests/shop/test_stock.py"];
  expect(await relatedTests(repository, head, changed, 9)).toEqual({ files, total: 5 });
  expect(await relatedTests(repository, head, changed, 1)).toEqual({ files: files.slice(0, 1), total: 5 });
});
