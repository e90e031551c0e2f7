import { describe, expect, test } from "vitest";
import type { TestRun } from "../../../src/core/test-run.js";
import { unrelatedReason } from "../../../src/ecosystems/failure-reason.js";
import { runTests } from "../../../src/ecosystems/runners/run-tests.js";
import { RUNNERS } from "../../../src/ecosystems/runners/runners.js";
import { selectTests } from "../../../src/ecosystems/runners/select.js";
import { needs } from "../../support/needs.js";
import { startSandbox, testSandboxes } from "../../support/sandboxes.js";
import { sourcesOf } from "../../support/sources.js";
import { failureOf } from "./project.js";
import { SAMPLES } from "./samples.js";

const TEST_RUNNERS = RUNNERS.filter(({ checksTypes }) => !checksTypes);

/** Each status by the word of the samples that the test's id ends with. */
const results = ({ cases }: TestRun) =>
  Object.fromEntries(
    cases.map(({ id, status }) => [
      id
        .toLowerCase()
        .match(/fails|passes|skipped|other/g)
        ?.at(-1),
      status,
    ]),
  );

test("every runner has a sample", () => {
  expect(Object.keys(SAMPLES)).toEqual(TEST_RUNNERS.map(({ name }) => name));
});

describe.each(TEST_RUNNERS)("$name", ({ name, narrowing }) => {
  const sample = SAMPLES[name]();
  needs(`${name} (.ci/install/runners.sh)`, sample.needs);

  test("reports each test by name, past a failure, and says when it could not", async () => {
    const { command, file, other, unloadable, exits } = sample;
    const files = { ...sample.files, ...other };
    const sandbox = await startSandbox(testSandboxes());
    for (const [path, text] of Object.entries(files)) await sandbox.writeFile(path, Buffer.from(text));
    const run = (line = command) => runTests(sandbox, line, 500);
    const runWith = (text: string) => sandbox.writeFile(file ?? "", Buffer.from(text)).then(() => run());
    const own = { fails: "failed", passes: "passed", ...(!sample.hidesSkipped && { skipped: "skipped" }) };

    const whole = await run();
    expect(results(whole), whole.output).toEqual({ ...own, ...(other && { other: "passed" }) });
    expect(whole).toMatchObject({ runners: [name], finished: true, loadErrors: [] });
    expect(whole.exitCode).toBeGreaterThan(0);
    const failure = failureOf(whole, whole.cases.find(({ status }) => status === "failed")?.id ?? "");
    expect(failure).toMatchObject({ file, message: expect.stringContaining("wrong sum") });
    expect(unrelatedReason(failure, "The total is off")).toBeNull();

    if (narrowing) {
      const selection = await selectTests({ command, runners: [name] }, [file ?? ""], sourcesOf(files));
      const narrowed = await run(selection?.command);
      expect(results(narrowed), narrowed.output).toEqual(own);
      expect(whole.cases.map(({ id }) => id)).toEqual(expect.arrayContaining(narrowed.cases.map(({ id }) => id)));
    }
    if (unloadable) {
      const broken = await runWith(unloadable);
      expect(broken.loadErrors[0], broken.output).toMatchObject({ file, message: expect.stringContaining("discount") });
      const error = { ...broken.loadErrors[0], atLoad: true };
      expect(unrelatedReason(error, "Add `discount`")).toBeNull();
      expect(unrelatedReason(error, "The total is off")).toContain("discount");
    }
    if (exits) {
      const ended = await runWith(exits);
      expect(ended.finished, ended.output).toBe(false);
      expect(ended.cases.filter((each) => each.file === file && each.status === "passed")).toEqual([]);
    }
  }, 900_000);
});

test.each([
  ["Node", `node -e 'require("node:test")("a", () => { require("child_process").execSync("env -0 > seen") })'`],
  [
    "Python",
    `python3 -c 'import os, unittest; unittest.TextTestRunner().run(unittest.FunctionTestCase(lambda: os.system("env -0 > seen")))'`,
  ],
  ["Ruby", `ruby -e 'require "minitest/autorun"; describe("a") { it("b") { assert system("env -0 > seen") } }'`],
  ["CTest", `echo 'add_test(a sh -c "env -0 > seen")' > CTestTestfile.cmake && ctest`],
])("a test in %s sees the variables that it would see with no probes", async (_, command) => {
  const sandbox = await startSandbox(testSandboxes());
  const seen = async () =>
    Buffer.from((await sandbox.readFile("seen")) ?? "")
      .toString()
      .split("\0")
      .filter((entry) => !/^(_|SHLVL)=/.test(entry))
      .sort();
  await sandbox.run(`${command}; true`, { timeoutSeconds: 100 });
  const plain = await seen();
  expect((await runTests(sandbox, command, 100)).runners).toHaveLength(1);
  expect(plain).toContain("CI=true");
  expect(await seen()).toEqual(plain);
});
