// @ts-check
const { Report, restoreArguments } = require("../probes/node/report.cjs");

/** @typedef {{ path: string, context: { config: { displayName?: { name: string } } } }} TestFile */
/** @typedef {{ ancestorTitles: string[], title: string }} Titled */
/** @typedef {Titled & { status: string, failing?: boolean, failureMessages: string[] }} CaseResult */
/** @typedef {{ testResults: CaseResult[], testExecError?: { message: string }, failureMessage?: string }} FileResult */

/** @param {TestFile} file */
function projectOf(file) {
  const project = file.context.config.displayName?.name;
  return project ? [project] : [];
}

/** @param {TestFile} file @param {Titled} test */
function nameOf(file, test) {
  return [...projectOf(file), ...test.ancestorTitles, test.title];
}

/** @param {TestFile} file @param {CaseResult} test */
function recordOf(file, test) {
  const passed = test.status === "passed" && !test.failing;
  const status = test.status === "failed" ? "failed" : passed ? "passed" : "skipped";
  return { kind: "case", file: file.path, name: nameOf(file, test), status, message: test.failureMessages.join("\n") };
}

module.exports = class JestProbe {
  constructor() {
    this.report = new Report("jest");
    restoreArguments();
  }

  onRunComplete() {
    this.report.end();
  }

  /** @param {TestFile} file @param {Titled} test */
  onTestCaseStart(file, test) {
    this.report.started(file.path, nameOf(file, test));
  }

  /** @param {TestFile} file @param {CaseResult} test */
  onTestCaseResult(file, test) {
    this.report.write({ ...recordOf(file, test), interim: true });
  }

  /** @param {TestFile} file @param {FileResult} result */
  onTestResult(file, { testResults, testExecError, failureMessage }) {
    // A file whose worker died has no results, and what was seen of it stands.
    if (testResults.length > 0) this.report.settled(file.path);
    for (const test of testResults) this.report.write(recordOf(file, test));
    if (testExecError && !/must contain at least one test/.test(testExecError.message)) {
      this.report.error(file.path, projectOf(file), failureMessage ?? testExecError.message);
    }
  }
};
