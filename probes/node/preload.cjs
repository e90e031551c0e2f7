// @ts-check
// Loaded into every Node process of a test command. It notices a runner and attaches that runner's probe.
const { ChildProcess } = require("node:child_process");
const { EventEmitter } = require("node:events");
const { existsSync, realpathSync } = require("node:fs");
const { join } = require("node:path");
const { isMainThread } = require("node:worker_threads");
const { watchMocha, watchMochaLoading } = require("./mocha.cjs");
const { watchNodeTest, watchNodeTestLoading } = require("./node-test.cjs");
const { claim, probes } = require("./report.cjs");
const { recordTypeChecker } = require("./type-checker.cjs");

/** Replaces the runner's options that match `unwanted`, with their values. @param {RegExp} unwanted @param {string[]} added */
function setOptions(unwanted, added) {
  const given = process.argv.splice(2);
  const end = given.includes("--") ? given.indexOf("--") : given.length;
  const kept = given.slice(0, end).filter((word, index) => {
    const isValue = /^(\d+|true|false)$/.test(word) && unwanted.test(given[index - 1] ?? "");
    return !isValue && !unwanted.test(word);
  });
  process.argv.push(...kept, ...added, ...given.slice(end));
}

/** Naming a reporter turns off the default one. @param {string} option @param {string} file */
function reporters(option, file) {
  const named = process.argv.some((word) => word.startsWith(option));
  return [...(named ? [] : [`${option}=default`]), `${option}=${join(__dirname, file)}`];
}

/** node:test and Mocha allow no extra reporter beside any given one, but both announce their results as events. */
function watchForEmitters() {
  const emit = EventEmitter.prototype.emit;
  let found = false;
  /** @this {EventEmitter} @param {Parameters<typeof emit>} event */
  function watchingEmit(...event) {
    const watch = found ? null : watcherFor(this, String(event[0]));
    if (watch) {
      found = true;
      if (EventEmitter.prototype.emit === watchingEmit) EventEmitter.prototype.emit = emit;
      watch(this);
    }
    return emit.apply(this, event);
  }
  EventEmitter.prototype.emit = watchingEmit;
}

/** @param {EventEmitter} emitter @param {string} event */
function watcherFor(emitter, event) {
  if (event.startsWith("test:") && emitter.constructor.name === "TestsStream") return watchNodeTest;
  if (event === "start" && "suite" in emitter && "grepTotal" in emitter) return watchMocha;
  return null;
}

/** Package managers put folders of their own, and Yarn its own `node`, at the front of a script's PATH. */
function keepLauncherFirst() {
  const prototype = /** @type {{ spawn(options: { envPairs?: string[] }): unknown }} */ (
    /** @type {unknown} */ (ChildProcess.prototype)
  );
  const { spawn } = prototype;
  prototype.spawn = function (options) {
    if (process.env.NODE_OPTIONS?.includes(probes)) {
      options.envPairs = options.envPairs?.map((pair) => pair.replace(/^PATH=/, () => `PATH=${probes}/bin:`));
    }
    return spawn.call(this, options);
  };
}

function attach() {
  const entry = process.argv[1] && existsSync(process.argv[1]) ? realpathSync(process.argv[1]) : "";
  if (/\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/.test(entry)) {
    claim();
    const unwanted = /^(-u|-b|--(bail|ci|no-ci|updateSnapshot|update-snapshot))(=|$)/;
    setOptions(unwanted, ["--ci", "--bail=0", ...reporters("--reporters", "jest.cjs")]);
  } else if (/\/vitest\/(vitest\.mjs|dist\/cli\.m?js)$/.test(entry)) {
    claim();
    setOptions(/^(-u|--(bail|update|run))(=|$)/, ["--run", ...reporters("--reporter", "vitest.mjs")]);
  } else if (/\/(typescript\/(bin\/tsc|lib\/tsc\.js)|vue-tsc\/bin\/vue-tsc\.js)$/.test(entry)) {
    const isBuild = /^(-b|--build)$/.test(process.argv[2] ?? "");
    const listing = /^(?!\s|.*error TS\d).*\.([cm]?[jt]sx?|json|vue)\n/gm;
    recordTypeChecker("tsc", ["--listFiles", "--pretty", "false", ...(isBuild ? ["--force"] : [])], listing);
  } else if (/\/(based)?pyright\/(dist\/)?index\.js$/.test(entry)) {
    recordTypeChecker("pyright", ["--stats", "--verbose"], /^(?!\/|.* - (error|warning)|\s*\u00a0|\d+ errors?,).*\n/gm);
  } else {
    if (/\/mocha\/(bin\/_?mocha|lib\/cli\/cli)(\.[cm]?js)?$/.test(entry)) {
      setOptions(/^(-b|--bail)(=|$)/, []);
      watchMochaLoading();
    } else {
      if (/\/pnpm(\.[cm]?js)?$/.test(entry)) process.env.npm_config_bail = process.env.pnpm_config_bail = "false";
      watchNodeTestLoading(entry);
      keepLauncherFirst();
    }
    watchForEmitters();
  }
}

// Mocha's parallel workers report through their parent.
if (isMainThread && !process.env.MOCHA_WORKER_ID) attach();
