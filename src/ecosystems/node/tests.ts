import { posix } from "node:path";
import { everyOne, shellWord } from "../../core/shell.js";
import { code, type Folder } from "../folder.js";
import { dependenciesOf, entryPointsOf, type Package } from "./package.js";
import { kindOf, type PackageScriptStep, stepsOf, withoutWatching } from "./scripts.js";

export const TEST_FILES = [
  "**/*{.test,.spec,-test,_test}.{,c,m}{j,t}s{,x}",
  "**/{test,tests,__tests__}/**/*.{,c,m}{j,t}s{,x}",
  "test.{,c,m}js",
];
/** What `node --test` finds by itself. */
export const NODE_TEST_FILES = ["**/*{.test,-test,_test}.{,c,m}js", "**/test{,-*}.{,c,m}js", "test/**/*.{,c,m}js"];

const TEST_SCRIPTS = ["test", "test:unit", "test:node", "test:ci", "unit", "tests"];
const TIDYING = /^(echo|rm|rimraf|del|cat|cp|mv|open|docker)\b|\b(nyc|c8|istanbul|coverage|lcov)\b/;
export const BARE_RUNNERS = { vitest: "vitest run", jest: "jest", mocha: "mocha" };

export interface PackageTests {
  command: string;
  /** What the test script builds first. */
  build: string[];
  /** What it runs after its last runner, such as a smoke test. These name no tests, so they count as checks. */
  afterwards: string[];
}

/** The package's test script where it only runs tests, and otherwise the steps of it that do. */
export function testsOf(folder: Folder, pkg: Package, manager: string, scripts = TEST_SCRIPTS): PackageTests | null {
  for (const script of scripts) {
    const steps = stepsOf(pkg, script).filter((step) => !/no tests?\b|^exit \d$|^true$/i.test(step.command));
    // A Gruntfile's tasks cannot be read, and its `test` usually takes in a browser. This plugin's task never does.
    if (dependenciesOf(pkg).includes("grunt-mocha-test") && steps.some((step) => /^grunt\b/.test(step.command))) {
      return { command: "grunt mochaTest", build: [], afterwards: [] };
    }
    const kept = testingSteps(steps);
    const browser = steps.find((step) => kindOf(step) === "browser");
    if (browser) folder.notes.add(`Tests that need a browser were left out: ${code(browser.command)}.`);
    if (kept.length === 0) continue;
    const whole = kept.length === steps.length && steps.every(({ command }) => command === withoutWatching(command));
    const runs = afterPreparation(kept);
    // `bun test` is Bun's own runner, and not the script.
    const call = script === "test" && manager !== "bun" ? "test" : `run ${script}`;
    return {
      command: whole && runs.length === 1 ? `${manager} ${call}` : everyOne(runs),
      build: steps.filter((step) => kindOf(step) === "build").map((step) => withoutWatching(step.command)),
      afterwards: steps
        .filter((step) => kindOf(step) === "other" && !kept.includes(step) && !TIDYING.test(step.command))
        .map(({ command }) => command),
    };
  }
  return null;
}

function testingSteps(steps: PackageScriptStep[]): PackageScriptStep[] {
  const kept = steps.filter((step) => ["runner", "other"].includes(kindOf(step)));
  const lastRunner = kept.findLastIndex((step) => kindOf(step) === "runner");
  if (lastRunner >= 0) return kept.slice(0, lastRunner + 1);
  return kept.every((step) => /^echo /.test(step.command)) ? [] : kept;
}

/** One command for each runner, with the steps that lead up to it. */
function afterPreparation(steps: PackageScriptStep[]): string[] {
  const runs: string[][] = [[]];
  for (const step of steps) {
    runs.at(-1)?.push(withoutWatching(step.command));
    if (kindOf(step) === "runner") runs.push([]);
  }
  return runs.filter((run) => run.length > 0).map((run) => run.join(" && "));
}

/** For test files that no script runs. */
export async function bareRunner(folder: Folder, pkg: Package): Promise<string | null> {
  if (!folder.hasAny(...TEST_FILES)) return null;
  const installed = Object.entries(BARE_RUNNERS).find(([name]) => dependenciesOf(pkg).includes(name));
  if (installed) return installed[1];
  if (folder.hasAny("bun.lock{,b}", "bunfig.toml")) {
    const tests = await folder.sample(folder.matching(TEST_FILES));
    if (tests.some((text) => /["']bun:test["']/.test(text))) return "bun test";
  }
  if (dependenciesOf(pkg).length === 0 && folder.hasAny("**/*.test.{,c,m}js")) return "node --test";
  const texts = await folder.sample(folder.matching(NODE_TEST_FILES));
  return texts.some((text) => /["'](node:test|(node:)?assert(\/strict)?)["']/.test(text)) ? "node --test" : null;
}

/** Entry points that are not in the repository, so that a build must make them. */
export function builtEntryPoints(folder: Folder, pkg: Package): string[] {
  if (!pkg.scripts.build) return [];
  const tracked = (entry: string): boolean =>
    ["", ".js", "/index.js"].some((ending) => folder.has(posix.join(pkg.path, entry + ending)));
  return entryPointsOf(pkg).filter((entry) => !entry.includes("*") && !tracked(entry));
}

/** Whether the package's tests load what its `build` script makes: by its path, or as the package itself. */
export async function testsLoadBuild(folder: Folder, pkg: Package): Promise<boolean> {
  if (!pkg.scripts.build) return false;
  const built = builtEntryPoints(folder, pkg);
  const outputs = new Set(["dist", "build", ...built.map((entry) => entry.split("/")[0])]);
  if ((pkg.scripts.test ?? "").split(/[\s"'=]+/).some((word) => outputs.has(posix.normalize(word).split("/")[0])))
    return true;
  const own = folder.within(pkg.path);
  const imports = (await own.sample(own.matching(TEST_FILES))).flatMap((text) =>
    [...text.matchAll(/(?:from|import|require) ?\(? ?["']([^"'\n]+)["']/g)].map((match) => match[1] ?? ""),
  );
  return imports.some((path) => {
    if (path === pkg.name || /^\.\.(\/\.\.)*\/?$/.test(path)) return built.length > 0;
    return outputs.has(path.match(/^(?:\.\.?\/)+([^/]+)/)?.[1]);
  });
}

export function inPackage(pkg: Package, command: string): string {
  if (pkg.path === ".") return command;
  return `(cd ${shellWord(pkg.path)} && export PATH="$PWD/node_modules/.bin:$PATH" && ${command})`;
}
