import type { Reporter, TestCase, TestModule } from "vitest/node";

/**
 * Ends a run with what was skipped and why, and the totals. Under FIX_ME_TEST_FAIL_ON_SKIP a skip fails the run,
 * unless its reason holds the text of FIX_ME_TEST_MAY_SKIP.
 */
export default class SkipReporter implements Reporter {
  onTestRunEnd(modules: readonly TestModule[], unhandledErrors: readonly unknown[]) {
    const inState = (state: "passed" | "failed" | "skipped") =>
      modules.flatMap((module) => [...module.children.allTests(state)]);
    const skipped = inState("skipped");
    const reasons = [...new Set(skipped.map(reasonOf))];
    for (const reason of reasons) {
      console.log(`Skipped (${reason}):`);
      const tests = skipped.filter((test) => reasonOf(test) === reason);
      for (const test of tests) console.log(`  ${test.module.relativeModuleId} > ${test.fullName}`);
    }

    const { FIX_ME_TEST_FAIL_ON_SKIP: strict, FIX_ME_TEST_MAY_SKIP: excuse } = process.env;
    if (strict && reasons.some((reason) => !excuse || !reason.includes(excuse))) {
      console.log("This run fails because tests were skipped. Install what they need, in a script under .ci/install.");
      process.exitCode = 1;
    }

    // A file that does not load, or whose hook throws, has failed although none of its tests has.
    const broken = modules.filter((module) => !module.ok() && module.children.allTests("failed").next().done);
    const failed = inState("failed").length + broken.length + unhandledErrors.length;
    console.log(`${inState("passed").length} passed, ${failed} failed, ${skipped.length} skipped`);
  }
}

function reasonOf(test: TestCase) {
  const result = test.result();
  return (result.state === "skipped" && result.note) || "no reason given";
}
