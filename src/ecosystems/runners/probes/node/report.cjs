// @ts-check
// Writes the records that src/ecosystems/runners/probe-report.ts reads.
const { createHash, randomBytes } = require("node:crypto");
const { appendFileSync } = require("node:fs");
const { basename, dirname, join } = require("node:path");
const { inspect } = require("node:util");

const probes = dirname(__dirname);
// Tests may stub it, and some runners share their process with the tests.
const { stringify } = JSON;

/** @typedef {"passed" | "failed" | "skipped"} Status */
/** @typedef {string | null | undefined} File */

/** @param {string} kind */
function newReportPath(kind) {
  return join(probes, "reports", `${kind}.${randomBytes(8).toString("hex")}`);
}

/** Each record is on disk when its call returns, so that a crash loses none. */
class Report {
  /** @param {string} runner @param {{ announcesGroups?: true }} [traits] */
  constructor(runner, traits) {
    this.path = newReportPath("probe");
    this.sum = basename(this.path);
    this.write({ kind: "runner", runner, ...traits });
  }

  /** Each line starts with a checksum of all before it, which shows any later change. @param {object} record */
  write(record) {
    const line = stringify(record);
    this.sum = createHash("sha256").update(`${this.sum}${line}`).digest("hex").slice(0, 16);
    appendFileSync(this.path, `${this.sum}${line}\n`);
  }

  /** The runner got to the end of its tests. */
  end() {
    this.write({ kind: "end" });
  }

  /** @param {File} file @param {string[]} name */
  started(file, name) {
    this.write({ kind: "case", file, name, status: "unfinished", interim: true });
  }

  /** @param {File} file @param {string[]} name @param {Status} status @param {string} [message] */
  result(file, name, status, message) {
    this.write({ kind: "case", file, name, status, message });
  }

  /** A failure of a whole file, or of the group called `name`. @param {File} file @param {string[]} name @param {string} message */
  error(file, name, message) {
    this.write({ kind: "error", file, name, message });
  }

  /** Withdraws the file's interim cases. @param {File} file */
  settled(file) {
    this.write({ kind: "settled", file });
  }
}

/** @param {unknown} error @returns {string} */
function describeError(error) {
  if (typeof error !== "object" || error === null) return String(error);
  const { name, message, stack } = /** @type {Partial<Error>} */ (error);
  if (typeof message !== "string") return inspect(error);
  if (typeof stack === "string" && stack.includes(message)) return stack;
  return `${name ?? "Error"}: ${message}\n${stack ?? ""}`;
}

const givenArguments = process.argv.slice(2);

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
  return [...(named ? [] : [`${option}=default`]), `${option}=${file}`];
}

/** Once the runner has read the options that the probe gave it, tests see the command line as it was written. */
function restoreArguments() {
  process.argv.splice(2, process.argv.length, ...givenArguments);
}

/** Takes the probes out of the environment, so that runners which the tests start are left alone. */
function claim() {
  /** @param {string} name @param {string | undefined} value */
  const set = (name, value) => {
    if (value) process.env[name] = value;
    else delete process.env[name];
  };
  set("NODE_OPTIONS", process.env.NODE_OPTIONS?.replace(`--require "${join(__dirname, "preload.cjs")}"`, "").trim());
  set("RUBYOPT", process.env.RUBYOPT?.replace(`-r${probes}/ruby/preload.rb`, "").trim());
  for (const name of ["PATH", "PYTHONPATH"]) {
    const folders = process.env[name]?.split(":").filter((folder) => dirname(folder) !== probes);
    set(name, folders?.join(":"));
  }
}

module.exports = { Report, claim, describeError, newReportPath, probes, reporters, restoreArguments, setOptions };
