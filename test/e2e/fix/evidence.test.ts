import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { RUNNERS } from "../../ecosystems/runners/project.js";
import { makeRepository } from "../../support/git.js";
import { needs } from "../../support/needs.js";
import { runFix } from "../../support/run.js";
import { CART, mendCart, nodeTest } from "../../support/samples.js";
import { needsSandbox } from "../../support/sandboxes.js";
import { bash, create, edit, submitPatch, submitReport } from "../../support/script.js";
import { withPullRequest } from "../follow-up/rig.js";

const ON = { evidence: { minutes: 20 } };

interface Planted {
  path: string;
  /** The source, given the line of `fee` that holds the bug, and lines for `isBulk` and `label`. */
  source(fee: string, bulk: string, label: string): string;
  fee: { right: string; wrong: string };
  /** Each as it was, and as the patch has it. */
  bulk: [string, string];
  label: [string, string];
  files: Record<string, string>;
  reproduction: { path: string; text: string; command: string };
  test: string;
}

/**
 * The third of five commits breaks `fee`. The patch mends that. It also gives `isBulk` a limit that only an old test runs,
 * and never at its edge, and gives `label` a branch that no test takes. No test needs either.
 */
async function expectPlantedFindings({ path, source, fee, bulk, label, files, reproduction, test }: Planted) {
  const repository = makeRepository({ ...files, [path]: source(fee.right, bulk[0], label[0]) });
  repository.commit({ "README.md": "Fees" });
  const broke = repository.commit({ [path]: source(fee.wrong, bulk[0], label[0]) });
  repository.commit({ [path]: `${source(fee.wrong, bulk[0], label[0])}\n` });
  repository.commit({ [path]: source(fee.wrong, bulk[0], label[0]) });
  const patched = source(fee.right, bulk[1], label[1]);
  const lineOf = (words: string) => patched.slice(0, patched.indexOf(words)).split("\n").length;
  const options = {
    repository,
    config: { ...ON, environment: { setup: [], test, checks: [] } },
    script: {
      report: [
        create(reproduction.path, reproduction.text),
        submitReport({
          locations: [path],
          reproduction: { files: [reproduction.path], command: reproduction.command },
        }),
      ],
      patch: [bash(`base64 -d <<< ${Buffer.from(patched).toString("base64")} > '${path}'`), submitPatch()],
    },
  };
  const run = await runFix(options);
  expect(run.outcome, run.report).toBe("fixed");
  expect(run.evidence).toMatchObject({
    uncovered: [{ path, lines: [lineOf('"nobody"')] }],
    unneeded: [bulk[1], label[1]].map((words) => ({ path, line: lineOf(words) })),
    survivors: [{ path, line: lineOf(bulk[1]), change: "> to >=" }],
    introduced_by: broke,
    gaps: [],
  });
  expect(run.report).toContain(`No test runs \`${path}:${lineOf('"nobody"')}\``);
  return { run, options };
}

const OLD_CHECKS = 'assert(isBulk(50) && !isBulk(1)); assert.equal(label("Al"), "Al");';

const script = (path: string, typed: (type: string) => string): Omit<Planted, "files" | "reproduction" | "test"> => ({
  path,
  source: (fee, bulk, label) =>
    `export function fee(items${typed("number")}) {\n${fee}\n}\n\nexport function isBulk(items${typed("number")}) {\n${bulk}\n}\n\nexport function label(name${typed("string")}) {\n${label}\n}\n`,
  fee: { right: "  return items === 0 ? 0 : 5;", wrong: "  return 5;" },
  bulk: ["  return items > 10;", "  return items > 12;"],
  label: ["  return name;", '  if (name === "") {\n    return "nobody";\n  }\n  return name;'],
});

test("JavaScript under node:test, and a resumed run measures nothing again", async () => {
  const { run, options } = await expectPlantedFindings({
    ...script("src/cart.js", () => ""),
    files: { "package.json": CART["package.json"], "test/old.test.js": nodeTest({ old: OLD_CHECKS }, "isBulk, label") },
    reproduction: {
      path: "test/fee.test.js",
      text: nodeTest({ free: "assert.equal(fee(0), 0);" }, "fee"),
      command: "node --test test/fee.test.js",
    },
    test: "node --test",
  });
  const past = run.events.slice(0, run.events.findIndex(({ kind }) => kind === "evidence") + 1);
  const resumed = await runFix({ ...options, past });
  expect(resumed.evidence).toEqual(run.evidence);
  expect(resumed.events.map(({ kind }) => kind)).not.toContain("evidence");
});

describe("other languages", () => {
  needs("Go", "go version");
  needs("pytest and Node 24 (.ci/install/runners.sh)", `test -d ${RUNNERS}/python-new -a -d ${RUNNERS}/node24`);

  test("TypeScript, with CRLF and a space in its name", async () => {
    const test = `${RUNNERS}/node24/bin/node --test`;
    const typed = script("src/my cart.ts", (type) => `: ${type}`);
    const crlf = (text: string) => text.replaceAll("\n", "\r\n");
    const using = (body: string) => nodeTest({ works: body }, "fee, isBulk, label").replace("cart.js", "my cart.ts");
    await expectPlantedFindings({
      ...typed,
      label: [typed.label[0], crlf(typed.label[1])],
      source: (...parts) => crlf(typed.source(...parts).replaceAll("\r", "")),
      files: { "package.json": '{ "type": "module" }', "test/old.test.ts": using(OLD_CHECKS) },
      reproduction: {
        path: "test/fee.test.ts",
        text: using("assert.equal(fee(0), 0);"),
        command: `${test} test/fee.test.ts`,
      },
      test,
    });
  });

  test("Python under pytest", async () => {
    const pytest = `${RUNNERS}/python-new/bin/python -m pytest -p no:xdist -p no:syrupy`;
    await expectPlantedFindings({
      path: "cart.py",
      source: (fee, bulk, label) =>
        `def fee(items):\n${fee}\n\n\ndef is_bulk(items):\n${bulk}\n\n\ndef label(name):\n${label}\n`,
      fee: { right: "    return 0 if items == 0 else 5", wrong: "    return 5" },
      bulk: ["    return items > 10", "    return items > 12"],
      label: ["    return name", '    if name == "":\n        return "nobody"\n    return name'],
      files: {
        "test_old.py":
          'from cart import *\n\ndef test_old():\n    assert is_bulk(50) and not is_bulk(1) and label("Al") == "Al"\n',
      },
      reproduction: {
        path: "test_fee.py",
        text: "from cart import fee\n\ndef test_free():\n    assert fee(0) == 0\n",
        command: `${pytest} test_fee.py`,
      },
      test: pytest,
    });
  });

  test("Go", async () => {
    const go = `GOCACHE=${execFileSync("go", ["env", "GOCACHE"], { encoding: "utf8" }).trim()} go test -vet=off`;
    const failing = (name: string, when: string) =>
      `package cart\n\nimport "testing"\n\nfunc Test${name}(t *testing.T) {\n\tif ${when} {\n\t\tt.Fatal("wrong")\n\t}\n}\n`;
    await expectPlantedFindings({
      path: "cart.go",
      source: (fee, bulk, label) =>
        `package cart\n\nfunc Fee(items int) int {\n${fee}\n}\n\nfunc IsBulk(items int) bool {\n${bulk}\n}\n\nfunc Label(name string) string {\n${label}\n}\n`,
      fee: { right: "\treturn 5 * items", wrong: "\treturn 5" },
      bulk: ["\treturn items > 10", "\treturn items > 12"],
      label: ["\treturn name", '\tif name == "" {\n\t\treturn "nobody"\n\t}\n\treturn name'],
      files: {
        "go.mod": "module example.com/cart\n\ngo 1.19\n",
        "old_test.go": failing("Old", '!IsBulk(50) || IsBulk(1) || Label("Al") != "Al"'),
      },
      reproduction: { path: "fee_test.go", text: failing("Free", "Fee(0) != 0"), command: `${go} -run TestFree` },
      test: `${go} ./...`,
    });
  });
});

test("lines that run where coverage cannot see, and a language that it lacks, are not measured", async () => {
  const unseen =
    'execFileSync(process.execPath, ["-e", "import(`./src/cart.js`).then((cart) => cart.show())"], { env: {} });';
  const run = await runFix({
    config: ON,
    files: {
      ...CART,
      "src/cart.js": `${CART["src/cart.js"]}\nexport function show() {\n  return 1;\n}\n`,
      "test/show.test.js": `import { execFileSync } from "node:child_process";\n${nodeTest({ shows: unseen })}`,
    },
    script: { patch: [mendCart, edit("src/cart.js", "return 1", "return 2"), submitPatch()] },
  });
  expect(run.outcome).toBe("fixed");
  expect(run.evidence).toMatchObject({ uncovered: null, survivors: null, introduced_by: null });
  expect(run.report).toContain("Coverage and mutants: not measured, as the tests may run the code in a way");

  const other = await runFix({
    config: ON,
    script: {
      patch: [mendCart, create("src/cart.rb", "puts 1 < 2\n"), submitPatch("Both.", { keep: ["src/cart.rb"] })],
    },
  });
  expect(other.evidence).toMatchObject({ uncovered: null, unneeded: [{ path: "src/cart.rb", line: 1 }] });
  expect(other.report).toContain("not measured, as Fix-Me has no coverage for `src/cart.rb`");
});

test("with no time for evidence, the fix is as good and the gap is named", async () => {
  const run = await runFix({ config: { evidence: { minutes: 0.00001 } } });
  expect(run.outcome).toBe("fixed");
  expect(run.evidence).toMatchObject({ uncovered: null, unneeded: null, survivors: null, introduced_by: null });
  expect(run.report).toContain("not measured, as the time for evidence ran out");
});

describe("on GitHub", () => {
  needsSandbox("bubblewrap");

  test("a fix with nothing to find says nothing, and a follow-up's idle line is listed and annotated", async () => {
    const app = await withPullRequest({ config: "evidence: { minutes: 20 }\n" });
    expect(app.pull.body).not.toMatch(/Where to look|not measured/);

    const guard = edit("src/cart.js", "  return", "  if (!prices) {\n    return 0;\n  }\n  return");
    await app.follow(() => app.pull.say("/fix-me guard against null"), [guard, submitPatch()]);
    expect(app.pull.body).toContain("No test runs `src/cart.js:3`");
    expect(app.repository.ci.checksOn(app.head())[0]?.annotations).toMatchObject([
      { path: "src/cart.js", line: 3, message: "No test runs this line." },
    ]);
  });
});
