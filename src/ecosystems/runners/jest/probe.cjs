// @ts-check
const { join } = require("node:path");
const { claim, reporters, setOptions } = require("../probes/node/report.cjs");

/** @param {string} entry */
function attach(entry) {
  if (!/\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/.test(entry)) return false;
  claim();
  const unwanted = /^(-u|-b|--(bail|ci|no-ci|updateSnapshot|update-snapshot))(=|$)/;
  setOptions(unwanted, ["--ci", "--bail=0", ...reporters("--reporters", join(__dirname, "reporter.cjs"))]);
  return true;
}

module.exports = { attach };
