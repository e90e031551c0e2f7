import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const TESTS = join(import.meta.dirname, "..");
const SLOW_CALLS = [
  ...["runFix", "startApp", "createServices", "evaluateFile", "runCli", "startCli"],
  ...["testSandboxes", "needs", "needsSandbox", "startGitHub", "startPostgres"],
];
const SLOW_CALL = new RegExp(`\\b(${SLOW_CALLS.join("|")})\\(`);
const OWN_IMPORT = /from "(\.[^"]*)\.js"/g;

/** Whether this file, or a rig that it imports, starts something slow. */
function isSlow(file: string, seen = new Set<string>()): boolean {
  if (seen.has(file) || !file.startsWith(TESTS) || file.startsWith(import.meta.dirname)) return false;
  seen.add(file);
  const text = readFileSync(file, "utf8");
  const imported = [...text.matchAll(OWN_IMPORT)].map(([, path]) => join(dirname(file), `${path}.ts`));
  return SLOW_CALL.test(text) || imported.some((each) => existsSync(each) && isSlow(each, seen));
}

/** The files outside test/e2e that start no run, sandbox, built command, database server or GitHub stand-in. */
export function unitTests(): string[] {
  return readdirSync(TESTS, { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".test.ts") && !path.startsWith("e2e/") && !isSlow(join(TESTS, path)))
    .map((path) => `test/${path}`);
}
