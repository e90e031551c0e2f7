// @ts-check
// Loaded into every Node process and thread of a test command. It asks V8 which lines of the wanted files ran.
// NODE_V8_COVERAGE would not do: it lacks the source maps of code that a runner transforms, and loses killed workers.
const { appendFileSync } = require("node:fs");
const { Session } = require("node:inspector");
const { join } = require("node:path");
const { MessagePort } = require("node:worker_threads");
const { pointsOf, wanted } = require("./node-points.cjs");

/** @typedef {import("node:inspector").Profiler.FunctionCoverage} FunctionCoverage */
/** @typedef {import("node:inspector").Profiler.CoverageRange} Range */
/** @typedef {{ points: import("./node-points.cjs").Point[], length: number, functions: Map<string, Range> }} Script */

const session = new Session();
const { post } = Session.prototype;
/** The scripts that hold wanted lines which have not run yet, by id. @type {Map<string, Script>} */
const scripts = new Map();
const RECORD = join(__dirname, "ran", "node");
const recorded = new Set();
let isHooked = false;

/** A session with its own thread answers before the call returns. @param {string} method @param {object} [params] */
function ask(method, params) {
  /** @type {Partial<{ scriptSource: string, result: { scriptId: string, functions: FunctionCoverage[] }[] }>} */
  let answer = {};
  Reflect.apply(post, session, [method, params, (/** @type {unknown} */ _, given = {}) => (answer = given)]);
  return answer;
}

/** Which of a script's characters ran since V8 was last asked. @param {Script} script @param {FunctionCoverage[]} taken */
function ranIn({ length, functions }, taken) {
  // V8 leaves out a function that has been idle, which must not count as part of the code around it.
  const idle = new Map(functions);
  for (const { ranges } of taken) {
    const key = `${ranges[0].startOffset}-${ranges[0].endOffset}`;
    functions.set(key, { ...ranges[0], count: 0 });
    idle.delete(key);
  }
  const ranges = [...idle.values(), ...taken.flatMap((each) => each.ranges)];
  ranges.sort((a, b) => a.startOffset - b.startOffset || b.endOffset - a.endOffset);
  const ran = new Uint8Array(length);
  for (const { startOffset, endOffset, count } of ranges) ran.fill(count > 0 ? 1 : 0, startOffset, endOffset);
  return ran;
}

function flush() {
  if (scripts.size === 0) return;
  let news = "";
  for (const { scriptId, functions } of ask("Profiler.takePreciseCoverage").result || []) {
    const script = scripts.get(scriptId);
    if (!script) continue;
    const ran = ranIn(script, functions);
    for (const { offset, record } of script.points) {
      if (!ran[offset] || recorded.has(record)) continue;
      recorded.add(record);
      news += `${record}\n`;
    }
  }
  for (const [id, script] of scripts) {
    script.points = script.points.filter(({ record }) => !recorded.has(record));
    if (script.points.length === 0) scripts.delete(id);
  }
  if (news) appendFileSync(RECORD, news);
}

/** @param {object} owner @param {string} name @param {(first: unknown) => boolean} [applies] */
function flushBefore(owner, name, applies = () => true) {
  const original = Reflect.get(owner, name);
  if (typeof original !== "function") return;
  /** @this {unknown} @param {unknown[]} given */
  function flushing(...given) {
    if (applies(given[0])) flush();
    return Reflect.apply(original, this, given);
  }
  Reflect.set(owner, name, flushing);
}

function flushAtEnd() {
  isHooked = true;
  process.on("exit", flush);
  // The listener is gone by the time that it runs, so the signal then does what it would have done.
  process.prependOnceListener("SIGTERM", () => {
    flush();
    if (process.listenerCount("SIGTERM") === 0) process.kill(process.pid, "SIGTERM");
  });
}

/** @param {{ params: { scriptId: string, url: string, sourceMapURL?: string } }} event */
function onScript({ params: { scriptId, url, sourceMapURL } }) {
  let source = "";
  const points = pointsOf(url, sourceMapURL, () => {
    source = ask("Debugger.getScriptSource", { scriptId }).scriptSource || "";
    return source;
  });
  if (points.length === 0) return;
  scripts.set(scriptId, { points, length: source.length, functions: new Map() });
  if (!isHooked) flushAtEnd();
}

/** The process in which `node --test` only gathers results has no inspector. */
function connects() {
  try {
    session.connect();
    return true;
  } catch {
    return false;
  }
}

function watch() {
  // The command may have replaced NODE_OPTIONS, and the runner's workers inherit it from here.
  const { NODE_OPTIONS: options = "" } = process.env;
  if (!options.includes(__dirname)) process.env.NODE_OPTIONS = `--require "${__filename}" ${options}`;
  if (!connects()) return;
  // A runner may kill its worker as soon as it has the results, so the lines are written before any message leaves.
  flushBefore(process, "send");
  flushBefore(MessagePort.prototype, "postMessage");
  // The project's own coverage tool resets the same counters.
  flushBefore(Session.prototype, "post", (method) => String(method).endsWith("PreciseCoverage"));
  session.on("Debugger.scriptParsed", onScript);
  ask("Profiler.enable");
  ask("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  ask("Debugger.enable");
  ask("Debugger.setSkipAllPauses", { skip: true });
}

if (wanted.some((path) => /\.[cm]?[jt]sx?$/.test(path))) watch();
