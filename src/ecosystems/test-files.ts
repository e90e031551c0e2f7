import { posix } from "node:path";
import { fromEach } from "./ecosystems.js";
import type { TestFileRules } from "./knowledge.js";

/** Shell scripts are tests in projects of any language. */
const SHELL: TestFileRules = { names: /^(.*\.bats|test[_-].*\.sh|.*[._-]test\.sh)$/ };
const RULES = [...fromEach(({ testFiles }) => testFiles), SHELL];

const TEST_FOLDER =
  /^(tests|__tests?__|__mocks__|__fixtures__|testdata|test[-_](d|data|fixtures)|(unit|integration|type|e2e)[-_]tests?)$/;
/** Folders that hold tests at the top of a package, and that libraries also ship as code. */
const AMBIGUOUS_FOLDER = /^(test|testing|spec|specs|e2e)$/;
const WORKSPACES = /^(packages|apps|libs|crates|modules|plugins|services)$/;

/**
 * Whether a path looks like a test, or a fixture, helper or snapshot of one. It is a guess from names alone: where an
 * outcome depends on the answer, ask `testFilesAmong`.
 */
export function isTestFile(path: string): boolean {
  if (RULES.some(({ never }) => never?.test(path))) return false;
  if (isSnapshotFile(path) || RULES.some(({ always }) => always?.test(path))) return true;
  const folders = path.split("/").slice(0, -1);
  if (folders.some((_, index) => isTestFolder(folders, index, path))) return true;
  const name = posix.basename(path);
  return RULES.some(({ names, nameIsNotEnough }) => names.test(name) && !nameIsNotEnough?.test(path));
}

/** Whether the file's own name, whatever its folder, is one that runners take for a test's. */
export function hasTestName(path: string): boolean {
  const name = posix.basename(path);
  return RULES.some(({ names }) => names.test(name));
}

function isTestFolder(folders: string[], index: number, path: string): boolean {
  const folder = folders[index] ?? "";
  if (TEST_FOLDER.test(folder) || (folder === "fixtures" && index === 0)) return true;
  // packages/testing is a package.
  if (!AMBIGUOUS_FOLDER.test(folder) || WORKSPACES.test(folders[index - 1] ?? "")) return false;
  const atTop = index === 0 || (index === 2 && WORKSPACES.test(folders[0] ?? ""));
  if (RULES.some((rules) => rules.isSourceFolder?.(path, folder, atTop))) return false;
  return folder === "testing" ? index === 0 : atTop || folder === "test";
}

/** A test file that a runner can be pointed at, unlike a helper or a fixture. */
export function isRunnableTest(path: string): boolean {
  if (!isTestFile(path) || isRunnerSettings(path)) return false;
  if (/(^|\/)(_*(fixtures?|mocks|snapshots)_*|testdata|node_modules)\//.test(path)) return false;
  return hasTestName(path) || RULES.some((rules) => rules.isRunnable?.(path));
}

export function isSnapshotFile(path: string): boolean {
  return /(^|\/)(__(\w+_)?snapshots__|tap-snapshots)\/|\.(snap|snap\.new|snapshot|ambr|golden)$|\.approved\.\w+$/.test(
    path,
  );
}

/** Files that do nothing but govern how tests are found, run or judged. */
export function isRunnerSettings(path: string): boolean {
  return RULES.some(({ settings }) => settings?.test(path));
}
