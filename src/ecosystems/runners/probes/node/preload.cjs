// @ts-check
// Loaded into every Node process of a test command. It offers the process to each runner's probe.cjs.
const { ChildProcess } = require("node:child_process");
const { EventEmitter } = require("node:events");
const { existsSync, readdirSync, realpathSync } = require("node:fs");
const { join } = require("node:path");
const { isMainThread } = require("node:worker_threads");
const { probes } = require("./report.cjs");

/**
 * @typedef {object} Probe
 * @property {(entry: string) => boolean} [attach] Given the real path of the program. True when it is the runner's.
 * @property {(entry: string) => void} [standBy] Called for a program that is no runner's, and may load one later.
 * @property {(emitter: EventEmitter, event: string) => ((emitter: EventEmitter) => void) | null} [watcherFor]
 */

/** @type {Probe[]} */
const runners = readdirSync(join(probes, ".."))
  .map((folder) => join(probes, "..", folder, "probe.cjs"))
  .filter((path) => existsSync(path))
  .map((path) => require(path));

/** Some runners allow no extra reporter beside any given one, but announce their results as events. */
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
  for (const runner of runners) {
    const watch = runner.watcherFor?.(emitter, event);
    if (watch) return watch;
  }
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

/** Whether pnpm is sent to a workspace's members. Options after the script's name are the script's. @param {string[]} words */
function isRecursive(words) {
  const takesValue = /^(-C|--(dir|workspace-concurrency|reporter|loglevel))$/;
  const script = words.findIndex((word, at) => !/^(-|run$|exec$)/.test(word) && !takesValue.test(words[at - 1] ?? ""));
  const own = script < 0 ? words : words.slice(0, script + 1);
  return own.some((word) => /^(-r|-F|--recursive|--parallel|--filter(-prod)?|recursive)(=|$)/.test(word));
}

/** A program that runs other packages' scripts must run them all, and take no result from its cache. @param {string} entry */
function runEveryScript(entry) {
  if (/\/pnpm(\.[cm]?js)?$/.test(entry)) {
    // For a single script, this would make pnpm exit 0 whatever the script did.
    process.env.npm_config_bail = process.env.pnpm_config_bail = String(!isRecursive(process.argv.slice(2)));
  }
  if (/\/turbo\/bin\/turbo$/.test(entry)) process.env.TURBO_FORCE = "true";
  if (/\/node_modules\/(nx|lerna)\//.test(entry)) process.env.NX_SKIP_NX_CACHE = "true";
}

function attach() {
  const entry = process.argv[1] && existsSync(process.argv[1]) ? realpathSync(process.argv[1]) : "";
  if (runners.some((runner) => runner.attach?.(entry))) return;
  runEveryScript(entry);
  for (const runner of runners) runner.standBy?.(entry);
  keepLauncherFirst();
  watchForEmitters();
}

// The command may have replaced NODE_OPTIONS, and only this probe is put back there.
if (process.env.FIX_ME_COVERAGE) require(join(process.env.FIX_ME_COVERAGE, "node.cjs"));
// Mocha's parallel workers report through their parent.
if (isMainThread && !process.env.MOCHA_WORKER_ID) attach();
