// @ts-check
// uvu has no reporters, and prints only a dot for a test that passes. It queues each suite as `runner.bind(0, suite, name)`,
// which is the one place where its tests can be reached.
const { readFileSync, statSync } = require("node:fs");
const { fileURLToPath } = require("node:url");
const { Report, claim, describeError, setOptions } = require("../probes/node/report.cjs");

/** @typedef {(state: { __test__: string }) => unknown} Step */
/** @typedef {{ name: string, handler: Step }} Test */
/** @typedef {{ tests: Test[], only: Test[], before: Step[], after: Step[], bEach: Step[], aEach: Step[] }} Suite */

/** The outermost of the repository's files on the stack, which is the one being loaded. */
function loadingFile() {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 100;
  const { stack = "" } = new Error();
  Error.stackTraceLimit = limit;
  return [...stack.matchAll(/(?:at (?:async )?|\()((?:file:\/\/)?\/.+?):\d+:\d+/g)]
    .map(([, place]) => (place.startsWith("file:") ? fileURLToPath(place) : place))
    .findLast((path) => !path.includes("/node_modules/"));
}

/** Makes the suite report its tests. Gives what to call once it has run. @param {Report} report @param {Suite} suite @param {string[]} group */
function watchSuite(report, suite, group) {
  const file = loadingFile();
  const waiting = [...(suite.only.length > 0 ? suite.only : suite.tests)];
  /** @type {string[]} */
  let errors = [];
  /** @param {Step} step @returns {Step} */
  const watched = (step) => async (state) => {
    try {
      await step(state);
    } catch (error) {
      const { name, actual, expected } = Object(error);
      const compared =
        name === "Assertion" ? `\nactual: ${describeError(actual)}\nexpected: ${describeError(expected)}` : "";
      errors.push(describeError(error) + compared);
      throw error;
    }
  };
  const finish = () => {
    const name = [...group, waiting.shift()?.name ?? ""];
    report.result(file, name, errors.length > 0 ? "failed" : "passed", errors.join("\n"));
    errors = [];
  };
  for (const test of waiting) test.handler = watched(test.handler);
  suite.before = suite.before.map(watched);
  suite.after = suite.after.map(watched);
  suite.bEach = [() => report.started(file, [...group, waiting[0]?.name ?? ""]), ...suite.bEach.map(watched)];
  suite.aEach = [...suite.aEach.map(watched), finish];
  // uvu drops the rest of a suite whose hook throws, and may not even fail.
  return () => {
    for (const { name } of waiting) report.result(file, [...group, name], "failed", errors.join("\n"));
    if (waiting.length === 0 && errors.length > 0) report.error(file, group, errors.join("\n"));
  };
}

function watch() {
  claim();
  const report = new Report("uvu");
  const suites = { queued: 0, begun: 0, ended: 0 };
  const { bind } = Function.prototype;
  /** @this {Function} @param {[unknown, ...unknown[]]} given */
  Function.prototype.bind = function (...given) {
    const bound = bind.apply(this, given);
    const suite = Object(given[1]);
    if (this.name !== "runner" || !Array.isArray(suite.bEach)) return bound;
    const afterwards = watchSuite(report, suite, given[2] ? [String(given[2])] : []);
    suites.queued++;
    return async () => {
      suites.begun++;
      return bound().finally(() => {
        afterwards();
        suites.ended++;
      });
    };
  };

  // When a file does not load, uvu prints the error and exits.
  let loadError = "";
  const print = console.error;
  console.error = (...words) => {
    if (suites.begun === 0) loadError = words.join(" ");
    print(...words);
  };
  process.on("uncaughtExceptionMonitor", (error) => {
    loadError = describeError(error);
  });
  process.on("exit", (code) => {
    if (code !== 0 && suites.begun === 0) report.error(null, [], loadError);
    if (suites.ended === suites.queued) report.end();
  });
}

/** A test file can also be run by itself. @param {string} entry */
function attach(entry) {
  if (/\/uvu\/bin\.js$/.test(entry)) setOptions(/^(-b|--bail)$/, []);
  else if (!/\.[cm]?[jt]sx?$/.test(entry) || entry.includes("/node_modules/") || !statSync(entry).isFile())
    return false;
  else if (!/^[^"'`/\n]*(from |require\()["']uvu["']/m.test(readFileSync(entry, "utf8"))) return false;
  watch();
  return true;
}

module.exports = { attach };
