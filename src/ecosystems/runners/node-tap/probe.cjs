// @ts-check
const { spawnSync } = require("node:child_process");
const { join } = require("node:path");
const { probes } = require("../probes/node/report.cjs");

const OTHER_COMMAND =
  /^(plugin|report|repl|replay|list|build|config|version|help|--version|--help|-v|-h|--coverage-report.*)$/;

/** Runs the program again through the launcher, which records all that it prints. @param {string} entry */
function attach(entry) {
  if (!/\/(tap\/(bin\/run\.js|dist\/esm\/run\.mjs)|@tapjs\/run\/dist\/esm\/index\.js)$/.test(entry)) return false;
  if (OTHER_COMMAND.test(process.argv[2] ?? "")) return false;
  const launch = [join(probes, "launch.sh"), "node-tap", process.execPath, entry, ...process.argv.slice(2)];
  return process.exit(spawnSync("bash", launch, { stdio: "inherit" }).status ?? 1);
}

module.exports = { attach };
