import { posix } from "node:path";

const SCRIPT = String.raw`\.[cm]?[jt]sx?`;
const JVM = String.raw`\.(java|kt|scala|groovy)`;

const TEST_NAME = new RegExp(
  `^(${[
    String.raw`test_.*\.py|.*_tests?\.py|tests\.py|conftest\.py`,
    `(.*[._](test|spec|test-d|spec-d|tst|cy|e2e-spec)|.*-test|test(-.*)?)${SCRIPT}`,
    String.raw`.*_test\.go|tests\.rs|.*_tests?\.rs`,
    String.raw`.*\.bats|test[_-].*\.sh|.*[._-]test\.sh`,
  ].join("|")})$`,
);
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
  if (/(^|\/)src\/main\//.test(path) && new RegExp(`${JVM}$`).test(path)) return false;
  if (isSnapshotFile(path) || /(^|\/)src\/(test|it|testFixtures|\w+Test)\//.test(path)) return true;
  const folders = path.split("/").slice(0, -1);
  if (folders.some((_, index) => isTestFolder(folders, index, path))) return true;
  // A library's own `test.js` or `test-utils.js`, like a command of that name, sits among its sources.
  if (new RegExp(`(^|/)(src|lib)/(.*/)?([^/.]*-test|test(-[^/.]*)?)${SCRIPT}$`).test(path)) return false;
  return TEST_NAME.test(posix.basename(path));
}

/** Whether the file's own name, whatever its folder, is one that runners take for a test's. */
export function hasTestName(path: string): boolean {
  const name = posix.basename(path);
  return TEST_NAME.test(name) || new RegExp(`^(Test\\w*|\\w*(Tests?|TestCase|IT|Spec))${JVM}$`).test(name);
}

function isTestFolder(folders: string[], index: number, path: string): boolean {
  const folder = folders[index] ?? "";
  if (TEST_FOLDER.test(folder) || (folder === "fixtures" && index === 0)) return true;
  if (!AMBIGUOUS_FOLDER.test(folder)) return false;
  // packages/testing is a package, and a Go folder of that name is one too.
  if (WORKSPACES.test(folders[index - 1] ?? "") || (path.endsWith(".go") && folder !== "test")) return false;
  const atTop = index === 0 || (index === 2 && WORKSPACES.test(folders[0] ?? ""));
  if (folder === "testing") return index === 0;
  return atTop || (folder === "test" && !path.endsWith(".py"));
}

/** A test file that a runner can be pointed at, unlike a helper or a fixture. */
export function isRunnableTest(path: string): boolean {
  if (!isTestFile(path) || isRunnerSettings(path)) return false;
  if (/(^|\/)(_*(fixtures?|mocks|snapshots)_*|testdata|node_modules)\//.test(path)) return false;
  const name = posix.basename(path);
  if (hasTestName(path)) return true;
  if (/(^|\/)tests\/([^/]+|[^/]+\/main)\.rs$/.test(path) || /^unittest_.*\.py$/.test(name)) return true;
  // Mocha, node:test and Jest take any script in their folder.
  const isHelper = /(^|\/)_?(helpers?|utils?|support|common|setup)[./]|\.d\.ts$/.test(path);
  return !isHelper && new RegExp(`(^|/)(test|__tests__)/.*${SCRIPT}$|-(test|spec)${SCRIPT}$`).test(path);
}

export function isSnapshotFile(path: string): boolean {
  return /(^|\/)(__(\w+_)?snapshots__|tap-snapshots)\/|\.(snap|snap\.new|snapshot|ambr|golden)$|\.approved\.\w+$/.test(
    path,
  );
}

const SETTINGS_NAME = new RegExp(
  `^(${[
    String.raw`conftest\.py|\.?pytest\.(ini|toml)|(site|user)customize\.py|noxfile\.py|.*\.pth|\.?mypy\.ini|pyrightconfig\.json`,
    String.raw`(vitest|jest)([.-][\w-]+)*[.-](config|setup|workspace|projects|preset)([.-][\w-]+)*\.\w+`,
    `(setup-?[tT]ests?|tests?[.-]?[sS]etup|setup-?(jest|vitest)|global-?[sS]etup|(ava|playwright)\\.config|karma\\.conf)${SCRIPT}`,
    String.raw`\.mocharc(\.\w+)?|mocha\.opts|\.taprc|node\.config\.json|\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.cjs`,
    String.raw`junit-platform\.properties|testng\.xml|nextest\.toml`,
  ].join("|")})$`,
);

/** Files that do nothing but govern how tests are found, run or judged. */
export function isRunnerSettings(path: string): boolean {
  return (
    SETTINGS_NAME.test(posix.basename(path)) ||
    /(^|\/)(\.cargo\/config(\.toml)?|\.mvn\/(maven\.config|jvm\.config|extensions\.xml))$/.test(path) ||
    new RegExp(`(^|/)(tests?|__tests__)/setup${SCRIPT}$`).test(path)
  );
}
