// @ts-check
// Each test file's process reports its own cases. The process that starts them reports only how they died.
const { existsSync, readFileSync } = require("node:fs");
const { resolve } = require("node:path");
const { Report, claim, describeError } = require("../probes/node/report.cjs");

/**
 * @typedef {object} TestEvent
 * @property {string} name
 * @property {number} nesting
 * @property {string} [file]
 * @property {string} [message]
 * @property {unknown} [skip]
 * @property {unknown} [todo]
 * @property {unknown} [expectFailure]
 * @property {{ type?: string, error?: Error & { failureType?: string, cause?: unknown } }} [details]
 */

const isCoordinator = process.execArgv.includes("--test");
const isChild = Boolean(process.env.NODE_TEST_CONTEXT) && !isCoordinator;
const startFolder = process.cwd();
const entry = isCoordinator ? undefined : process.argv[1];

/** @type {Report | undefined} */
let opened;
const report = () => (opened ??= new Report("node:test", { announcesGroups: true }));

/** @param {string} path The file that this process runs. */
function watchNodeTestLoading(path) {
  if (isCoordinator) report();
  else if (isChild) claim();
  else if (path) {
    process.on("uncaughtExceptionMonitor", (error) => {
      if (opened || !/["']node:test["']/.test(readFileSync(path, "utf8"))) return;
      report().error(path, [], describeError(error));
      report().end();
    });
  }
}

/** node:test wraps each file in a test named by its path, which passes even when nothing ran. @param {TestEvent} event */
function isFileWrapper({ name, nesting, file }) {
  if (isChild || nesting !== 0) return false;
  const path = resolve(startFolder, name);
  return /\.[cm]?[jt]sx?$/.test(name) && (file ? path === resolve(startFolder, file) : existsSync(path));
}

/** @param {TestEvent} event */
function failureOf({ details }) {
  return describeError(details?.error?.cause ?? details?.error);
}

/** @param {import("node:events").EventEmitter} stream */
function watchNodeTest(stream) {
  let startsFiles = false;
  let decided = false;
  /** @param {TestEvent} event */
  const decide = (event) => {
    if (decided) return;
    decided = true;
    startsFiles = isFileWrapper(event);
    if (!startsFiles) claim();
  };
  for (const type of ["test:enqueue", "test:start"]) stream.on(type, decide);
  report();
  watchFiles(stream);
  watchCases(stream, (event) => !startsFiles && !isFileWrapper(event));
}

/** @param {import("node:events").EventEmitter} stream */
function watchFiles(stream) {
  /** @type {Map<string, string>} */
  const printed = new Map();
  stream.on("test:stderr", (/** @type {TestEvent} */ { file = "", message }) => {
    const path = resolve(startFolder, file);
    printed.set(path, `${printed.get(path) ?? ""}${message?.trimEnd()}\n`.slice(-20_000));
  });
  stream.on("test:fail", (/** @type {TestEvent} */ event) => {
    if (!isFileWrapper(event) || event.details?.error?.failureType === "subtestsFailed") return;
    const path = resolve(startFolder, event.name);
    report().error(path, [], `${printed.get(path) ?? ""}${failureOf(event)}`);
  });
}

/** @param {import("node:events").EventEmitter} stream @param {(event: TestEvent) => boolean} isOwn */
function watchCases(stream, isOwn) {
  /** @type {string[]} */
  const running = [];
  /** @type {string[]} */
  const reporting = [];
  const files = new Set();
  /** @param {string} type @param {(event: TestEvent, file: string | undefined) => void} listener */
  const on = (type, listener) =>
    stream.on(type, (/** @type {TestEvent} */ event) => {
      if (isOwn(event)) listener(event, entry ?? event.file);
    });

  on("test:dequeue", ({ name, nesting }, file) => {
    running.splice(nesting, running.length, name);
    files.add(file);
    report().started(file, running);
  });
  on("test:start", ({ name, nesting }) => reporting.splice(nesting, reporting.length, name));
  for (const type of ["test:pass", "test:fail"]) {
    on(type, (event, file) => {
      const name = [...reporting.slice(0, event.nesting), event.name];
      const failure = type === "test:fail" ? failureOf(event) : undefined;
      const isExcused = [event.skip, event.todo, event.expectFailure].some(
        (mark) => mark !== undefined && mark !== false,
      );
      if (isExcused) report().result(file, name, "skipped");
      // A failure of a top-level hook is named after the file.
      else if (failure && event.nesting === 0 && event.name === file) report().error(file, [], failure);
      else if (event.details?.type !== "suite") report().result(file, name, failure ? "failed" : "passed", failure);
      else if (failure && event.details.error?.failureType !== "subtestsFailed") report().error(file, name, failure);
    });
  }
  stream.on("test:plan", (/** @type {TestEvent} */ { nesting }) => {
    if (nesting !== 0) return;
    for (const file of files) report().settled(file);
    report().end();
  });
  // An error thrown after its test has passed is reported only as a remark.
  if (entry) {
    stream.on("test:diagnostic", (/** @type {TestEvent} */ { message = "" }) => {
      if (files.size > 0 && /asynchronous activity after the test ended/.test(message))
        report().error(entry, [], message);
    });
  }
}

/** @param {import("node:events").EventEmitter} emitter @param {string} event */
function watcherFor(emitter, event) {
  if (!event.startsWith("test:") || emitter.constructor.name !== "TestsStream") return null;
  // From Node 22, tests that a filter leaves out are announced on a second stream, which nobody reads.
  const isRead = emitter.eventNames().length > 0 || Reflect.get(emitter, "readableFlowing");
  return isRead ? watchNodeTest : null;
}

module.exports = { standBy: watchNodeTestLoading, watcherFor };
