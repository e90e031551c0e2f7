// @ts-check
// AVA takes no reporter from outside. Every event of a run passes through one method, in all its releases.
const { join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { Report, claim, setOptions } = require("../probes/node/report.cjs");

/**
 * @typedef {object} AvaError
 * @property {string} [name]
 * @property {string} [message]
 * @property {string} [stack]
 * @property {string} [formattedError]
 * @property {{ label: string, formatted: string }[]} [formattedDetails]
 * @property {{ label: string, formatted: string }[]} [values] The same, before AVA 6.
 */
/** @typedef {{ type: string, testFile?: string, title?: string, skip?: boolean, todo?: boolean, knownFailing?: boolean, err?: AvaError }} RunEvent */

const FAILS_FILE = /^(hook-failed|uncaught-exception|unhandled-rejection|internal-error|shared-worker-error)$/;

/** @param {AvaError} [error] */
function describe({ name = "Error", message = "", stack = "", formattedError, formattedDetails, values } = {}) {
  // AVA wraps what a test throws in an assertion error of its own, and keeps the first one's stack.
  if (/^(Error thrown|Rejected promise)/.test(message) && /^\w*Error\b/.test(stack)) return stack;
  const details = (formattedDetails ?? values ?? []).map(({ label, formatted }) => `${label}\n${formatted}`);
  return [formattedError ?? `${name}: ${message}`, ...details, stack].join("\n");
}

/** @param {Report} report @returns {(event: RunEvent) => void} */
function listener(report) {
  /** The tests of each file that have not ended, and why they may not. @type {Map<unknown, { titles: Set<string>, hook: string }>} */
  const files = new Map();
  let isCutShort = false;
  process.on("exit", () => isCutShort || report.end());
  return ({ type, testFile, title = "", skip, todo, knownFailing, err }) => {
    const pending = files.get(testFile) ?? { titles: new Set(), hook: "" };
    files.set(testFile, pending);
    if (type === "selected-test" && (skip || todo)) report.result(testFile, [title], "skipped");
    else if (type === "selected-test") {
      pending.titles.add(title);
      report.started(testFile, [title]);
    } else if (type === "test-passed" || type === "test-failed") {
      pending.titles.delete(title);
      if (type === "test-failed") report.result(testFile, [title], "failed", describe(err));
      else report.result(testFile, [title], knownFailing ? "skipped" : "passed");
    } else if (type === "hook-failed" && /^before/.test(title)) pending.hook = describe(err);
    else if (FAILS_FILE.test(type)) report.error(testFile, [], describe(err));
    else if (/^(timeout|interrupt|process-exit)$/.test(type)) isCutShort = true;
    else if (/^worker-(finished|failed)$/.test(type) && pending.hook) {
      for (const dropped of pending.titles) report.result(testFile, [dropped], "failed", pending.hook);
    }
  };
}

/** @param {string} entry */
function attach(entry) {
  const [, ava] = /^(.*\/ava)\/(entrypoints\/cli\.m?js|cli\.js)$/.exec(entry) ?? [];
  if (!ava || process.argv.some((word) => /^(--version|--help|reset-cache)$/.test(word))) return false;
  claim();
  setOptions(/^(-u|-w|--(update-snapshots|fail-fast|watch))(=|$)/, ["--no-fail-fast"]);
  // AVA imports this module too, and cannot have an event before it has read its settings and started a worker.
  import(pathToFileURL(join(ava, "lib/run-status.js")).href).then(
    ({ default: { prototype } }) => {
      const listen = listener(new Report("ava"));
      const { emitStateChange } = prototype;
      prototype.emitStateChange = function (/** @type {RunEvent} */ event) {
        listen(event);
        return emitStateChange.call(this, event);
      };
    },
    // A release without that module gives only an exit status.
    () => {},
  );
  return true;
}

module.exports = { attach };
