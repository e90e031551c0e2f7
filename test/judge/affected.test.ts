import { describe, expect, test } from "vitest";
import { fileCache } from "../../src/adapters/store/file-cache.js";
import type { Environment } from "../../src/core/environment.js";
import type { Repository } from "../../src/core/ports/repository.js";
import { affectedTests } from "../../src/judge/affected/affected.js";
import { makeFolder, makeRepository } from "../support/git.js";

type Files = Record<string, string>;

function subjectOf(repository: Repository, base: string, command?: string) {
  const environment = command ? ({ test: command } as Environment) : undefined;
  const { signal } = new AbortController();
  return { repository, base, environment, cache: fileCache(makeFolder()), signal };
}

/** The tests that a change affects, best first. A bare path is a file that gains a line, or is new. */
async function affected(files: Files, change: string | Record<string, string | null>, command?: string) {
  const { repository, head, commit } = makeRepository(files);
  const tree = commit(typeof change === "string" ? { [change]: `${files[change] ?? ""}\n\n` } : change);
  return (await affectedTests(subjectOf(repository, head, command), tree)).files.map(({ path }) => path);
}

const PYTHON: Files = {
  "pyproject.toml": "[project]\nname = 'shop'\nreadme = 'README.md'",
  "README.md": "# Shop",
  "src/shop/__init__.py": "",
  "src/shop/tax.py": "RATE = 2",
  "src/shop/stock.py": "import json",
  "tests/test_stock.py": "from shop.stock import count",
};
const NODE: Files = {
  "package.json": '{"name": "shop", "scripts": {"test": "node --test"}, "dependencies": {"ms": "2"}}',
  "README.md": "# Shop",
  "src/tax.js": "export const RATE = 2;",
  "src/stock.js": 'import ms from "ms";',
  "test/stock.test.js": 'import { test } from "vitest";\nimport fs from "node:fs";\nimport "../src/stock.js";',
};

describe("a test that reaches the change is listed, and the one beside it is not", () => {
  test.each<[string, string, Files?]>([
    ["a plain import", "import os, shop.tax as t"],
    ["a submodule among names", "from shop import (\n  stock,  # (sic)\n  tax,\n)"],
    ["a BOM and CRLF", "\ufefffrom shop import stock, \\\r\n  tax\r\n"],
    [
      "a relative import in a function",
      "import shop.cart",
      { "src/shop/cart.py": "def f():\n  from .tax import RATE" },
    ],
    [
      "a package's own imports",
      "import shop.a.b",
      { "src/shop/a/__init__.py": "from .. import tax", "src/shop/a/b.py": "" },
    ],
    ["a helper beside it", "import helpers", { "tests/helpers.py": "import shop.tax" }],
    ["a name in a string", 'mock.patch("shop.tax.RATE")'],
    ["a computed import", 'importlib.import_module("shop." + name)'],
    ["a subprocess", 'import subprocess\nsubprocess.run(["shop"])'],
    ["reading the source", 'open(os.path.join(ROOT, "tax.py"))'],
    ["reading it by a computed name", 'open(f"src/shop/{name}.py")'],
    ["a generated module", "from shop.schema_pb2 import Order"],
    ["a framework that finds code", "from django.test import TestCase"],
  ])("Python: %s", async (_, text, more) => {
    expect(await affected({ ...PYTHON, ...more, "tests/test_it.py": text }, "src/shop/tax.py")).toEqual([
      "tests/test_it.py",
    ]);
  });

  test.each<[string, string, Files?]>([
    ["a re-export", 'const { RATE } = require("../src");', { "src/index.ts": 'export {\n RATE\n} from "./tax";' }],
    ["TypeScript under its compiled name", 'await import("../src/cart.js");', { "src/cart.ts": 'import "./tax.js"' }],
    ["a component", 'import "../src/Cart.vue";', { "src/Cart.vue": '<script>import "./tax"</script>' }],
    [
      "an inherited tsconfig path",
      'import "@/tax";',
      {
        "tsconfig.json": '{"extends": "./tsconfig.base"}',
        "tsconfig.base.json": '{"compilerOptions": {"paths": {"@/*": ["src/*"],}}} // !',
      },
    ],
    ["a package's imports", 'import "#tax";', { "package.json": '{"imports": {"#tax": {"node": "./src/tax.js"}}}' }],
    [
      "the package's own name",
      'import "shop/tax";',
      { "package.json": '{"name": "shop", "exports": {"./tax": "./src/tax.js"}}' },
    ],
    [
      "an alias with a built-in's name",
      'import "constants";',
      { "jsconfig.json": '{"compilerOptions": {"baseUrl": "src"}}', "src/constants.js": 'import "./tax";' },
    ],
    ["tracked build output", 'import "../dist/all.js";', { "dist/all.js": "" }],
    ["an import that leads nowhere", 'import "../generated/all.js";'],
    ["an alias that is not explained", 'import "~/tax";'],
    ["a script with no ending", 'require("../bin/shop");', { "bin/shop": 'require("../src/tax");' }],
    ["a computed import", 'require("../src/" + name);'],
    ["a folder's listing", "for (const name of readdirSync(folder)) check(name);"],
    ["a subprocess", 'import { execSync } from "node:child_process";\nexecSync("node cli");'],
    ["a file's address", 'new Worker(new URL("../src/tax.js", import.meta.url));'],
  ])("JavaScript: %s", async (_, text, more) => {
    expect(await affected({ ...NODE, ...more, "test/it.test.js": text }, "src/tax.js")).toEqual(["test/it.test.js"]);
  });

  test.each<[string, Files, string, string[]]>([
    [
      "a workspace's package that is built",
      {
        "packages/tax/package.json": '{"name": "@shop/tax", "main": "dist/index.js"}',
        "packages/tax/src/rate.ts": "",
        "packages/cart/cart.test.ts": 'import "@shop/tax";',
        "packages/stock/stock.test.ts": "",
      },
      "packages/tax/src/rate.ts",
      ["packages/cart/cart.test.ts"],
    ],
    [
      "Go packages, across modules",
      {
        "tax/go.mod": "module example.com/tax",
        "tax/rate.go": "package tax",
        "tax/other_test.go": "package tax",
        "go.mod": "module example.com/shop",
        "cart/cart.go": 'package cart\nimport (\n\t"fmt" // (sic)\n\tt "example.com/tax"\n)',
        "api/api_test.go": 'package api\nimport "example.com/shop/cart"',
        "stock/stock_test.go": 'package stock\nimport "testing"',
      },
      "tax/rate.go",
      ["api/api_test.go", "tax/other_test.go"],
    ],
    [
      "Rust crates, with tests among their sources",
      {
        "tax/Cargo.toml": '[package]\nname = "tax"',
        "tax/src/lib.rs": "mod rate;\n#[cfg(test)] mod tests {}",
        "tax/src/rate.rs": "",
        "cart/Cargo.toml": '[package]\nname = "cart"\n[dev-dependencies]\nvat = { package = "tax", path = "../tax" }',
        "cart/tests/api.rs": "",
        "stock/Cargo.toml": '[package]\nname = "stock"',
        "stock/tests/api.rs": "",
      },
      "tax/src/rate.rs",
      ["cart/tests/api.rs", "tax/src/lib.rs"],
    ],
    [
      "Java classes, which need no import",
      {
        "src/main/java/Tax.java": "class Tax {}\nenum Rate {}",
        "src/main/java/Cart.java": "class Cart { Rate rate; }",
        "src/test/java/CartTest.java": "class CartTest { Cart cart; }",
        "src/test/java/AppTest.java": "import org.springframework.boot.test.context.SpringBootTest;",
        "src/test/java/StockTest.java": "class StockTest { Stock stock; }",
      },
      "src/main/java/Tax.java",
      ["src/test/java/AppTest.java", "src/test/java/CartTest.java"],
    ],
    ["a test in another language", { ...NODE, "spec/cli_spec.rb": "" }, "src/tax.js", ["spec/cli_spec.rb"]],
    [
      "doctests that pytest is told to run",
      { ...PYTHON, "pytest.ini": "[pytest]\naddopts = --doctest-modules", "src/shop/tax.py": '"""\n>>> 1\n"""' },
      "src/shop/tax.py",
      ["src/shop/tax.py"],
    ],
    [
      "the tests under a conftest.py that imports it",
      { ...PYTHON, "tests/db/conftest.py": "import shop.tax", "tests/db/test_a.py": "" },
      "src/shop/tax.py",
      ["tests/db/test_a.py"],
    ],
    [
      "data, for the tests that read files",
      { ...NODE, "rates.csv": "", "test/a.test.js": 'load("rates.csv")', "test/b.test.js": "readFileSync(path)" },
      "rates.csv",
      ["test/a.test.js", "test/b.test.js"],
    ],
    [
      "docs that a test reads",
      { ...NODE, "test/a.test.js": 'readFileSync("README.md")', "test/b.test.js": 'glob("**/*.md")' },
      "README.md",
      ["test/a.test.js", "test/b.test.js"],
    ],
    ["a snapshot", { ...NODE, "test/a.test.js": "" }, "test/__snapshots__/a.test.js.snap", ["test/a.test.js"]],
    [
      "a nested project's manifest",
      { ...NODE, "web/package.json": "{}", "web/a.test.js": "" },
      "web/package.json",
      ["web/a.test.js"],
    ],
  ])("%s", async (_, files, change, tests) => {
    expect((await affected(files, change)).sort()).toEqual(tests);
  });

  test("a file that is renamed, for a test that still imports the old name", async () => {
    const files = {
      ...PYTHON,
      "tests/util.py": "",
      "tests/test_it.py": "import util",
      "tests/test_gone.py": "import util",
    };
    const change = { "tests/util.py": null, "tests/test_gone.py": null, "src/shop/util.py": "" };
    expect(await affected(files, change)).toEqual(["tests/test_it.py"]);
  });
});

test("a file is a test by what it holds, unless it is named as a benchmark", async () => {
  const text = 'import "./tax.js";\ndescribe("tax", () => {});';
  const files = { ...NODE, "src/checks.js": text, "src/tax.bench.js": text };
  expect(await affected(files, "src/tax.js")).toEqual(["src/checks.js"]);
});

describe("every test is affected by", () => {
  const IMPORTS_TAX = 'import "./src/tax.js";';
  test.each<[string, string, Files?, string?]>([
    ["a manifest", "package.json"],
    ["a lockfile", "yarn.lock"],
    ["a tool's settings", ".babelrc"],
    ["data that no code names", "src/rates.yml"],
    ["Markdown among the sources", "src/prompts/ask.md"],
    ["a language that is not followed", "native/add.c"],
    ["a helper that no test imports", "test/helpers/hooks.js"],
    [
      "what a script preloads",
      "src/tax.js",
      { "package.json": '{"scripts": {"test": "mocha -r ./boot"}}', "boot.js": IMPORTS_TAX },
    ],
    ["what the command preloads", "src/tax.js", { "boot.js": IMPORTS_TAX }, "node --import=./boot.js --test"],
    [
      "what a runner's settings load",
      "src/tax.js",
      { "jest.config.js": 'setupFiles: ["<rootDir>/boot.js"]', "boot.js": IMPORTS_TAX },
    ],
  ])("%s", async (_, change, more, command) => {
    expect(await affected({ ...NODE, ...more }, change, command)).toEqual(["test/stock.test.js"]);
  });

  test("a plugin that pytest's settings name", async () => {
    const files = { ...PYTHON, "setup.cfg": "[tool:pytest]\naddopts = -p shop.tax" };
    expect(await affected(files, "src/shop/tax.py")).toEqual(["tests/test_stock.py"]);
  });
});

test.each(["README.md", "docs/guide.rst", ".changeset/a.md", "LICENSE"])("%s affects no test", async (path) => {
  const files = { ...NODE, "test/cli.test.js": 'require("child_process").fork(cli); readFileSync(out);' };
  expect(await affected(files, path)).toEqual([]);
});

test("of 400 slow files, the three that reach a module are listed, the nearest first", async () => {
  const slow = 'import { execSync } from "node:child_process";\nexecSync("sleep 9");\nappendFileSync("log", "x");';
  const others = Array.from({ length: 397 }, (_, n) => [
    [`src/m${n}.js`, ""],
    [`test/m${n}.test.js`, `${slow}\nimport "../src/m${n}.js";`],
  ]);
  const files = {
    ...Object.fromEntries(others.flat()),
    "src/tax.js": "",
    "src/cart.js": 'import "./tax.js";',
    "test/a.test.js": `${slow}\nimport "../src/cart.js";`,
    "test/b.test.js": `${slow}\nimport "../src/tax.js";`,
    "test/tax.test.js": `${slow}\nimport "../src/tax.js";`,
  };
  const change = {
    "src/tax.js": "export {};",
    "CHANGELOG.md": "Fixed.",
    "test/new.test.js": 'import "../src/tax.js";',
  };
  expect(await affected(files, change)).toEqual([
    "test/new.test.js",
    "test/tax.test.js",
    "test/b.test.js",
    "test/a.test.js",
  ]);
});

describe("among tests that import the same", () => {
  const source = "def add():\n    return 1\n\ndef refund():\n    return 2\n";
  const files = {
    "shop.py": source,
    "test_a.py": "import shop\nshop.add()",
    "test_b.py": "import shop\nshop.refund()",
  };

  test("the one that uses the changed function comes first", async () => {
    expect(await affected(files, { "shop.py": source.replace("2", "3") })).toEqual(["test_b.py", "test_a.py"]);
    expect(await affected(files, { "shop.py": source.replace("1", "3") })).toEqual(["test_a.py", "test_b.py"]);
  });

  test("the one that has changed with the file comes first", async () => {
    const { repository, commit } = makeRepository(files);
    const base = commit({ "shop.py": `${source}\n`, "test_b.py": `${files["test_b.py"]}\n` });
    const { files: ranked } = await affectedTests(subjectOf(repository, base), commit({ "shop.py": source }));
    expect(ranked.map(({ path }) => path)).toEqual(["test_b.py", "test_a.py"]);
  });
});

test("a second patch has only its own files scanned", async () => {
  const { repository, head, commit } = makeRepository(PYTHON);
  const read: string[] = [];
  const readBlobs: Repository["readBlobs"] = (ids) => {
    read.push(...ids);
    return repository.readBlobs(ids);
  };
  const subject = subjectOf({ ...repository, readBlobs }, head);
  await affectedTests(subject, commit({ "src/shop/stock.py": "A = 1" }));
  read.length = 0;
  const { files } = await affectedTests(subject, commit({ "src/shop/stock.py": "A = 2" }));
  expect([read.length, files.map(({ path }) => path)]).toEqual([1, ["tests/test_stock.py"]]);
});
