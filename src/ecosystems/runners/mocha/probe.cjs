// @ts-check
const { ChildProcess } = require("node:child_process");
const { Report, claim, describeError, restoreArguments, setOptions } = require("../probes/node/report.cjs");

/**
 * A test, hook or suite. In parallel mode it is a plain copy, without `tests` and `suites`.
 * @typedef {object} Node
 * @property {string} title
 * @property {string} [type]
 * @property {string} [file]
 * @property {string} [state]
 * @property {Node} [parent]
 * @property {Node[]} [tests]
 * @property {Node[]} [suites]
 * @property {boolean} [_bail]
 * @property {() => string[]} titlePath
 */

/** @type {Report | undefined} */
let opened;
const report = () => (opened ??= new Report("mocha"));
let stopWatchingLoading = () => {};

/** When a file does not load, Mocha prints the error and exits before it has a runner. */
function watchMochaLoading() {
  let printed = "";
  const { write } = process.stderr;
  const onExit = (/** @type {number} */ code) => {
    if (code !== 0 && /Error/.test(printed) && !/No test files found/.test(printed)) report().error(null, [], printed);
  };
  report();
  process.stderr.write = (/** @type {unknown[]} */ ...chunk) => {
    printed += chunk[0];
    return Reflect.apply(write, process.stderr, chunk);
  };
  const onCrash = (/** @type {Error} */ error) => {
    printed += describeError(error);
  };
  process.on("exit", onExit).on("uncaughtExceptionMonitor", onCrash);
  // Given options for Node, Mocha leaves the tests to a second process, which has a report of its own.
  const prototype = /** @type {{ spawn(options: { args?: string[] }): unknown }} */ (
    /** @type {unknown} */ (ChildProcess.prototype)
  );
  const { spawn } = prototype;
  prototype.spawn = function (options) {
    if (options.args?.some((word) => /\/mocha\/(bin|lib)\//.test(word))) report().end();
    return spawn.call(this, options);
  };
  stopWatchingLoading = () => {
    prototype.spawn = spawn;
    process.stderr.write = write;
    process.off("exit", onExit).off("uncaughtExceptionMonitor", onCrash);
  };
}

/** @param {Node} suite @returns {Node[]} */
function suitesUnder(suite) {
  return [suite, ...(suite.suites ?? []).flatMap(suitesUnder)];
}

/** @param {import("node:events").EventEmitter} emitter */
function watchMocha(emitter) {
  const runner =
    /** @type {typeof emitter & { suite: Node, _grep: RegExp, _invert?: boolean, _abort?: boolean, failures: number }} */ (
      emitter
    );
  stopWatchingLoading();
  claim();
  restoreArguments();
  report();
  for (const suite of suitesUnder(runner.suite)) suite._bail = false;
  const finished = new WeakSet();
  /** @param {Node} test @param {import("../probes/node/report.cjs").Status} status @param {string} [message] */
  const finish = (test, status, message) => {
    finished.add(test);
    report().result(test.file, test.titlePath(), status, message);
  };

  /** Mocha drops the rest of a suite whose hook failed. @param {Node} hook @param {string} message */
  const failSuite = (hook, message) => {
    const dropped = suitesUnder(hook.parent ?? hook)
      .flatMap((suite) => suite.tests ?? [])
      .filter(
        (test) => !finished.has(test) && runner._grep.test(test.titlePath().join(" ")) !== Boolean(runner._invert),
      );
    for (const test of dropped) finish(test, "failed", message);
    if (dropped.length === 0 || hook.title.startsWith('"after')) {
      report().error(hook.file ?? hook.parent?.file, hook.titlePath().slice(0, -1), message);
    }
  };

  runner.on("test", (/** @type {Node} */ test) => report().started(test.file, test.titlePath()));
  runner.on("end", () => {
    const bailed = runner.failures > 0 && suitesUnder(runner.suite).some((suite) => suite._bail);
    if (!runner._abort && !bailed) report().end();
  });
  runner.on("pass", (test) => finish(test, "passed"));
  runner.on("pending", (test) => finish(test, "skipped"));
  runner.on("fail", (/** @type {Node} */ test, error) => {
    const message = describeError(error);
    if (test.type === "hook") failSuite(test, message);
    else if (!test.file) report().error(null, [], message);
    else if (finished.has(test)) report().error(test.file, test.titlePath(), message);
    else finish(test, "failed", message);
  });
}

/** Mocha is also started by other programs, such as Grunt, so its runner is found by its events. @param {string} entry */
function standBy(entry) {
  if (!/\/mocha\/(bin\/_?mocha|lib\/cli\/cli)(\.[cm]?js)?$/.test(entry)) return;
  setOptions(/^(-b|--bail)(=|$)/, []);
  watchMochaLoading();
}

/** @param {import("node:events").EventEmitter} emitter @param {string} event */
function watcherFor(emitter, event) {
  return event === "start" && "suite" in emitter && "grepTotal" in emitter ? watchMocha : null;
}

module.exports = { standBy, watcherFor };
