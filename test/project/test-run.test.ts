import { spawnSync } from "node:child_process";
import { symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { destinationOf, mayReach } from "../support/loopback-only.js";
import { scratchFolder } from "../support/sandboxes.js";

test("a test may connect to loopback and its own sockets only, however it asks", () => {
  const allowed = [[80], [80, "127.0.0.1"], ["80", "::1"], [{ host: "localhost" }], [[{ path: "/tmp/a.sock" }]]];
  const refused = [
    [80, "a.invalid"],
    [{ host: "127.0.0.1.invalid" }],
    [[{ host: "192.0.2.1" }]],
    ["/a/run/docker.sock"],
  ];
  expect([...allowed, ...refused].filter((args) => mayReach(destinationOf(args)))).toEqual(allowed);
});

test("a test run names each skip, hides the developer's keys, and in CI fails on a skip without an excuse", () => {
  const root = scratchFolder();
  symlinkSync(resolve("node_modules"), join(root, "node_modules"));
  const [setup, reporter] = ["loopback-only", "skip-reporter"].map((name) => resolve(`test/support/${name}.ts`));
  const tests = `import ${JSON.stringify(setup)};
    test("no key", () => expect(process.env.LLM_API_KEY).toBeUndefined());
    test("in a container", ({ skip }) => skip("needs Docker"));`;
  writeFileSync(join(root, "a.test.js"), tests);
  const runExcusing = (FIX_ME_TEST_MAY_SKIP: string) =>
    spawnSync(process.execPath, ["node_modules/vitest/vitest.mjs", "run", "--globals", `--reporter=${reporter}`], {
      cwd: root,
      encoding: "utf8",
      env: { PATH: process.env.PATH, LLM_API_KEY: "s3cret", FIX_ME_TEST_FAIL_ON_SKIP: "1", FIX_ME_TEST_MAY_SKIP },
    });
  const stdout = "Skipped (needs Docker):\n  a.test.js > in a container\n1 passed, 0 failed, 1 skipped\n";
  expect(runExcusing("Docker")).toMatchObject({ status: 0, stdout });
  expect(runExcusing("")).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("fails because tests were skipped"),
  });
});
