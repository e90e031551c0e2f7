// @ts-check
const { join } = require("node:path");
const { claim, reporters, setOptions } = require("../probes/node/report.cjs");

/** @param {string} entry */
function attach(entry) {
  if (!/\/vitest\/(vitest\.mjs|dist\/cli\.m?js)$/.test(entry)) return false;
  claim();
  setOptions(/^(-u|--(bail|update|run))(=|$)/, ["--run", ...reporters("--reporter", join(__dirname, "reporter.mjs"))]);
  return true;
}

module.exports = { attach };
