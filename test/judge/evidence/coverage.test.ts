import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { treeSitterSyntax } from "../../../src/adapters/syntax/tree-sitter.js";
import { GRAMMARS } from "../../../src/ecosystems/ecosystems.js";
import { recordLines } from "../../../src/ecosystems/runners/coverage/coverage.js";
import { idleLines } from "../../../src/judge/evidence/covered-sources.js";
import { parseSource } from "../../../src/judge/evidence/statements.js";
import { NODE_MODULES, project, RUNNERS } from "../../ecosystems/runners/project.js";
import { needs } from "../../support/needs.js";

const syntax = treeSitterSyntax(GRAMMARS);

/** Runs the command with coverage on. The lines that it finds idle must be the ones that say so. */
async function expectIdleLines(path: string, files: Record<string, string>, command: string, modules = NODE_MODULES) {
  const { sandbox, run } = await project(files, { modules });
  const recorder = await recordLines(sandbox, ["elsewhere.txt", path]);
  const { exitCode, output } = await run(recorder.recording(command));
  expect(exitCode, output).toBe(0);

  const lines = Buffer.from(files[path])
    .toString("latin1")
    .split(/(?<=\n)/);
  const source = await parseSource(syntax, { path, lines });
  const ran = new Set((await recorder.read()).flatMap((each) => (each.path === path ? each.line : [])));
  const changed = new Set(lines.map((_, index) => index + 1));
  expect([...idleLines({ ...source, ran, changed }).keys()]).toEqual(
    lines.flatMap((line, index) => (line.includes("idle") ? index + 1 : [])),
  );
}

describe("Node", () => {
  const body = (number: string) => `async function price(amount${number}) {
  // Prices are in €, and 𝔠𝔢𝔫𝔱𝔰 take two units each.
  if (amount < 0) {
    const why = "idle";
    throw new Error( // idle
      why, // idle
    );
  }
  await new Promise((resolve) => setTimeout(resolve, 1));
  const never = () => {
    return "idle";
  };
  if (amount > 100)
    return never(); // idle
  return amount;
}
`;
  const TYPESCRIPT = `interface Price {\n  amount: number;\n}\n\ntype Unused = Price[];\n\nexport ${body(": number")}`;
  const COMMON = `${body("")}exports.price = price;\n`;
  const calls = 'it("prices", async () => { await price(5); });';
  const common = {
    "package.json": "{}",
    "src/my price.js": COMMON,
    "test/a.test.js": `const { price } = require("../src/my price.js");\n${calls}`,
    "test/b.test.js": 'it("is apart", () => {});',
  };
  const typed = (opening = "", ending = "ts") => ({
    "package.json": '{ "type": "module" }',
    "src/price.ts": TYPESCRIPT,
    "test/a.test.ts": `${opening}import { price } from "../src/price.${ending}";\n${calls}`,
  });
  const NODE_TEST = 'import { it } from "node:test";\n';
  const OLD = `${RUNNERS}/js/node_modules`;
  needs("old runners and Node 24 (.ci/install/runners.sh)", `test -d ${OLD}/vitest -a -x ${RUNNERS}/node24/bin/node`);

  test.each([
    ["Mocha, behind other NODE_OPTIONS", "NODE_OPTIONS=--no-warnings node_modules/.bin/mocha", NODE_MODULES],
    ["Jest's workers", "node_modules/.bin/jest --no-cache -w 2", NODE_MODULES],
    ["Jest with its own coverage", "node_modules/.bin/jest --no-cache -i --coverage", NODE_MODULES],
    ["Jest with V8's", "node_modules/.bin/jest --no-cache -i --coverage --coverageProvider v8", NODE_MODULES],
    ["an old Jest with no transform", "node_modules/.bin/jest -i --env node --transform {}", OLD],
  ])("%s", (_, command, modules) => expectIdleLines("src/my price.js", common, command, modules));

  test("CRLF, a byte order mark and a program that the tests start", () => {
    const files = {
      "price.js": `\uFEFF${COMMON.replaceAll("\n", "\r\n")}price(5);\r\n`,
      "a.test.js": 'require("node:test")("runs", () => { require("child_process").execSync("node price.js"); });',
    };
    return expectIdleLines("price.js", files, "node --test");
  });

  test.each([
    ["Vitest's processes", typed(), "node_modules/.bin/vitest --globals", NODE_MODULES],
    ["an old Vitest's threads", typed(), "node_modules/.bin/vitest --globals", OLD],
    ["tsx", typed(NODE_TEST), "node_modules/.bin/tsx --test test/a.test.ts", NODE_MODULES],
    ["Node's own stripping", typed(NODE_TEST), `${RUNNERS}/node24/bin/node --test`, NODE_MODULES],
    [
      "a build with source maps",
      typed(NODE_TEST, "js"),
      "node_modules/.bin/tsc --noCheck --sourceMap --target es2022 --module nodenext --outDir out test/a.test.ts && node --test out/test/a.test.js",
      NODE_MODULES,
    ],
  ])("TypeScript under %s", (_, files, command, modules) => expectIdleLines("src/price.ts", files, command, modules));
});

describe("Python", () => {
  const [NEW, OLD, MONITORED] = ["python-new", "python-old", "python-3.13"].map((name) => `${RUNNERS}/${name}/bin`);
  needs("three Pythons (.ci/install/runners.sh)", `test -x ${NEW}/coverage -a -x ${OLD}/pytest -a -d ${MONITORED}`);
  const files = {
    "src/price.py": `"""Prices."""
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import decimal


def price(amount):
    """What it costs."""
    total: int
    if amount < 0:
        raise ValueError(  # idle
            "idle"
        )
    try:
        total = int(
            amount
        )
    except TypeError:
        total = "idle"
    return total


def in_thread():
    return 1


def in_child():
    return 2


def never():
    """It has a docstring."""
    return "idle"
`,
    "test_price.py": `import subprocess, sys, threading, unittest
import price

class Price(unittest.TestCase):
    def test_price(self):
        price.price(5)
        thread = threading.Thread(target=price.in_thread)
        thread.start()
        thread.join()
        subprocess.check_call([sys.executable, "-c", "import os, price; price.in_child(); os._exit(0)"])
`,
  };

  test.each([
    ["pytest's workers", `${NEW}/pytest -n 1`],
    ["an old pytest", `${OLD}/pytest`],
    ["the project's own coverage tool", `${NEW}/python -m coverage run -m unittest`],
    ["unittest, where Python has monitoring", `${MONITORED}/python -m unittest`],
  ])("%s", (_, command) => expectIdleLines("src/price.py", files, `PYTHONPATH=src ${command}`));
});

describe("Go", () => {
  needs("Go", "go version");

  test("another package's tests count, in each of a command's runs, despite its own profile", () => {
    const files = {
      "go.mod": "module example.com/shop\n\ngo 1.21\n",
      "price/price.go": `package price

func Of(amount int) string {
	if amount < 0 {
		return "idle"
	} else if amount > 100 {
		return "dear"
	}
	switch amount {
	case 1:
		return "idle"
	}
	return "cheap"
}
`,
      "price/price_test.go": 'package price\n\nimport "testing"\n\nfunc TestCheap(t *testing.T) { Of(5) }\n',
      "cart/cart_test.go":
        'package cart\n\nimport (\n"testing"\n"example.com/shop/price"\n)\n\nfunc TestDear(t *testing.T) { price.Of(500) }\n',
    };
    const cache = execFileSync("go", ["env", "GOCACHE"], { encoding: "utf8" }).trim();
    const command = `export GOCACHE=${cache} GOFLAGS=-vet=off; go test ./cart && cd price && go test -coverprofile own.out`;
    return expectIdleLines("price/price.go", files, command);
  });
});
