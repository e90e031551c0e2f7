// @ts-check
const { spawnSync } = require("node:child_process");
const { writeFileSync } = require("node:fs");
const { claim, newReportPath } = require("../probes/node/report.cjs");

/**
 * Runs this process's program again, with options that make it list what it checks, records its output and exits.
 * @param {string} name @param {string[]} options @param {RegExp} listing The lines that those options add.
 */
function recordTypeChecker(name, options, listing) {
  claim();
  const checksNothing = /^(-[vhw]|--(version|help|watch|init|showConfig|clean|noCheck|listFilesOnly|outputjson))$/;
  if (process.argv.some((word) => checksNothing.test(word))) return;
  const path = newReportPath(name);
  writeFileSync(path, `${process.cwd()}\n`);
  const { stdout, status } = spawnSync(process.execPath, [...process.execArgv, ...process.argv.slice(1), ...options], {
    stdio: ["inherit", "pipe", "inherit"],
    encoding: "utf8",
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  writeFileSync(path, `${process.cwd()}\n${stdout}\nexit ${status}\n`);
  // Unlike process.stdout, `cat` has written everything by the time this process exits.
  spawnSync("cat", { input: stdout.replace(listing, ""), stdio: ["pipe", "inherit", "inherit"] });
  process.exit(status ?? 1);
}

/** @param {string} entry */
function attach(entry) {
  if (/\/(typescript\/(bin\/tsc|lib\/tsc\.js)|vue-tsc\/bin\/vue-tsc\.js)$/.test(entry)) {
    const isBuild = /^(-b|--build)$/.test(process.argv[2] ?? "");
    const listing = /^(?!\s|.*error TS\d).*\.([cm]?[jt]sx?|json|vue)\n/gm;
    recordTypeChecker("tsc", ["--listFiles", "--pretty", "false", ...(isBuild ? ["--force"] : [])], listing);
  } else if (/\/(based)?pyright\/(dist\/)?index\.js$/.test(entry)) {
    recordTypeChecker("pyright", ["--stats", "--verbose"], /^(?!\/|.* - (error|warning)|\s*\u00a0|\d+ errors?,).*\n/gm);
  } else return false;
  return true;
}

module.exports = { attach };
