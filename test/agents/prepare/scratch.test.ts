import { expect, test } from "vitest";
import { treeSitterSyntax } from "../../../src/adapters/syntax/tree-sitter.js";
import { scratchIn } from "../../../src/agents/prepare/scratch.js";
import { GRAMMARS } from "../../../src/ecosystems/ecosystems.js";
import { makeRepository } from "../../support/git.js";

const BASE = {
  "package.json": '{ "bin": "./cli.js" }',
  "src/cart.js": 'readFile("defaults.json"); writeFile("run.log");\n',
  "shop/cart.go": "package shop\n",
  "main.go": "package main\n",
};

async function scratchOf(changed: Record<string, string>) {
  const { repository, head, commit } = makeRepository(BASE);
  const source = { repository, base: head, syntax: treeSitterSyntax(GRAMMARS) };
  const { plainly, perhaps } = await scratchIn(source, commit(changed), "Please add a playground page.");
  return [...plainly, ...perhaps].sort();
}

test.each([
  ["the patch imports it", { "src/cart.js": 'import("./debug.js")', "src/debug.js": "1" }],
  ["a new file imports it", { "src/tax.py": "from . import temp", "src/temp.py": "1" }],
  ["a kept file needs it in turn", { "src/cart.js": 'import "../a.js"', "a.js": 'import "./tmp/b"', "tmp/b.js": "1" }],
  ["it is in a folder named like output", { "src/cart.js": 'import "./build"', "src/build/index.js": "1" }],
  ["the patch names it", { "src/cart.js": 'open(join(here, "rates.db"))', "src/rates.db": "\0" }],
  ["the patch loads its folder", { "src/cart.js": 'glob("./steps/*.js")', "src/steps/temp-dir.js": "1" }],
  ["a manifest names it", { "cli.js": "1" }],
  ["an entry point names it", { "pyproject.toml": 'shop = "shop.debug:main"', "shop/debug.py": "1" }],
  ["old code loads it", { "defaults.json": "{}" }],
  ["its package uses it", { "shop/cart.go": "var a = round()", "shop/temp.go": "package shop\nfunc round() {}" }],
  ["it joins the root package", { "cart_windows.go": "package main\n" }],
  ["a tool finds it by its name", { "MANIFEST.in": "1", "babel.config.js": "1" }],
  ["the issue asks for it", { "src/pages/playground.js": "1" }],
])("a new file is no scratch when %s", async (_, changed) => {
  expect(await scratchOf(changed)).toEqual([]);
});

test("scratch is not kept by a word in passing, by other scratch, or by code that writes it", async () => {
  const scratch = {
    "debug.js": 'import "./repro.js"',
    "dist/a.js": "1",
    "repro.js": "1",
    "run.log": "1",
    "try.go": "func main() {}",
  };
  const changed = {
    "src/cart.js": `${BASE["src/cart.js"]}log.debug(total);`,
    ".gitignore": "repro.js.bak\ndebug.js.*\n",
  };
  expect(await scratchOf({ ...scratch, ...changed })).toEqual(Object.keys(scratch));
});
