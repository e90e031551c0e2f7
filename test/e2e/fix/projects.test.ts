import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { makeRepository } from "../../support/git.js";
import { runFix } from "../../support/run.js";
import { CART, fixesCart, mendCart, nodeTest } from "../../support/samples.js";
import { bash, create, edit, submitPatch, submitReport } from "../../support/script.js";

const CLI = {
  "tools/cli/package.json": JSON.stringify({ type: "module", scripts: { test: "node --test" } }),
  "tools/cli/name.js": 'export const name = "cart";\n',
  "tools/cli/name.test.js": `import assert from "node:assert";
import { test } from "node:test";
import { name } from "./name.js";
test("is called cart", () => assert.equal(name, "cart"));
`,
};
const ROOT_ONLY = JSON.stringify({ type: "module", scripts: { test: "node --test test/*.js" } });

test("a patch that breaks a nested project's test is sent back, and both suites vouch for the mended one", async () => {
  const run = await runFix({
    files: { ...CART, ...CLI, "package.json": ROOT_ONLY },
    script: {
      patch: [
        mendCart,
        edit("tools/cli/name.js", '"cart"', '"trolley"'),
        submitPatch(),
        bash("cd tools/cli && ! npm test && git checkout name.js && npm test"),
        submitPatch(),
      ],
    },
  });
  expect(run.outcome).toBe("fixed");
  expect(run.changed).toEqual(["src/cart.js", "test/empty.test.js"]);
  expect(run.report).toContain("cd ./tools/cli && npm test");
});

test("a patch to a project whose tests cannot be run is unverified, and says which", async () => {
  const run = await runFix({
    files: { ...CART, "shop/composer.json": "", "shop/src/Cart.php": "<?php $a = 1;\n", "shop/tests/CartTest.php": "" },
    script: { patch: [edit("shop/src/Cart.php", "1", "2"), ...fixesCart] },
  });
  expect(run.outcome).toBe("unverified");
  expect(run.report).toContain("The project in `shop` has tests, and no command for them was found.");
});

test("tests see files as a checkout has them, and the patch stores them as their attributes demand", async () => {
  const reads = `import { readFileSync } from "node:fs";\n${nodeTest({
    "ends lines with CRLF": 'assert.match(readFileSync("get.http", "utf8"), /^GET \\S+\\r\\nHost: a\\r\\n$/);',
  })}`;
  const repository = makeRepository({
    ...CART,
    "get.http": "GET /\nHost: a\n",
    "old one.txt": "stored\r\nwith CRLF\r\n",
    "test/old.txt": "untouched\r\n",
    "test/http.test.js": reads,
  });
  const attributes = Buffer.from("*.http text eol=crlf\n*.bat text eol=crlf\n*.txt text\n");
  const tree = await repository.repository.write(repository.head, new Map([[".gitattributes", attributes]]));
  repository.git("reset", "-q", repository.git("commit-tree", tree, "-p", "HEAD", "-m", "Attributes"));
  const changes = [
    edit("get.http", "/", "/cart"),
    edit("old one.txt", "stored", "kept"),
    bash("printf 'a\\r\\n' > src/a.bat"),
  ];
  const run = await runFix({ repository, script: { patch: [...changes, ...fixesCart] } });

  expect(run.outcome).toBe("fixed");
  expect(run.report).not.toContain("failed on the base already");
  execFileSync("git", ["apply", "--cached", "--whitespace=nowarn"], { cwd: repository.dir, input: run.diff });
  const stored = (path: string) =>
    execFileSync("git", ["cat-file", "blob", `:${path}`], { cwd: repository.dir }).toString();
  expect(["get.http", "src/a.bat", "old one.txt", "test/old.txt"].map(stored)).toEqual([
    "GET /cart\nHost: a\n",
    "a\n",
    "kept\r\nwith CRLF\r\n",
    "untouched\r\n",
  ]);
});

test("a bug in the smaller project, in another language, is reproduced and fixed there", async () => {
  const suite = (name: string, body: string) =>
    `import unittest\nfrom rate import rate\nclass Rates(unittest.TestCase):\n    def ${name}(self): ${body}\n`;
  const command = "cd api && python3 -m unittest test_empty";
  const run = await runFix({
    files: {
      ...Object.fromEntries(Object.entries({ ...CART, "a.js": "" }).map(([path, text]) => [`web/${path}`, text])),
      "api/requirements.txt": "",
      "api/src/rate.py": "def rate(count):\n    return 1 + count\n",
      "api/test_rate.py": suite("test_grows", "self.assertGreater(rate(2), rate(1))"),
    },
    issue: { title: "An empty cart has a rate", body: "`rate(0)` should be 0." },
    script: {
      report: [
        create("api/test_empty.py", suite("test_empty", "self.assertEqual(rate(0), 0)")),
        submitReport({ reproduction: { files: ["api/test_empty.py"], command } }),
      ],
      patch: [edit("api/src/rate.py", "1 + count", "count"), submitPatch()],
    },
  });
  expect(JSON.stringify(run.requests[0])).toContain("- api: test with: cd ./api && python3 -m unittest discover");
  expect(run.outcome).toBe("fixed");
  expect(run.report).toContain("api/test_empty.py::Rates::test_empty");
  expect(run.report).not.toContain("npm test");
});
