import type { FileKinds, TestFileRules } from "../knowledge.js";
import { valueAt } from "../manifest-text.js";
import { blocks, changesPart, lines, type Parts } from "../text-parts.js";

const SCRIPT = String.raw`\.[cm]?[jt]sx?`;

export const files: FileKinds = {
  manifests: ["package.json"],
  settings: ["pnpm-workspace.yaml", "[jt]sconfig*.json", "bunfig.toml"],
  lockfiles: ["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"],
  caches: [
    "**/{.nyc_output,.turbo,.tap}/**",
    "**/node_modules/{.*,.vite/**,.vite-temp/**,.vitest/**,.tmp/**}",
    "**/{*.tsbuildinfo,.eslintcache}",
  ],
  installed: ["**/node_modules/**"],
  foundByName: ["*.d.ts"],
};

const SETTINGS = [
  String.raw`(vitest|jest)([.-][\w-]+)*[.-](config|setup|workspace|projects|preset)([.-][\w-]+)*\.\w+`,
  `(setup-?[tT]ests?|tests?[.-]?[sS]etup|setup-?(jest|vitest)|global-?[sS]etup|(ava|playwright)\\.config|karma\\.conf)${SCRIPT}`,
  String.raw`\.mocharc(\.\w+)?|mocha\.opts|\.taprc|node\.config\.json|\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.cjs|bunfig\.toml`,
  `(tests?|__tests__)/setup${SCRIPT}`,
];
const HELPER = /(^|\/)_?(helpers?|utils?|support|common|setup)[./]|\.d\.ts$/;
/** Mocha, node:test and Jest take any script in their folder. */
const IN_TEST_FOLDER = new RegExp(`(^|/)(test|__tests__)/.*${SCRIPT}$|-(test|spec)${SCRIPT}$`);
const GOVERNING: Parts = [
  [/(^|\/)package\.json$/, packagePart],
  [/(^|\/)vite\.config\.\w+$/, (text) => [blocks(text, /\b(test|alias)["']?\s*:\s*[{[]/g), lines(text, /\btest\b/)]],
  [/(^|\/)tsconfig[^/]*\.json$/, tsconfigPart],
];

export const testFiles: TestFileRules = {
  names: new RegExp(`^(.*[._](test|spec|test-d|spec-d|tst|cy|e2e-spec)|.*-test|test(-.*)?)${SCRIPT}$`),
  // A library's own `test.js` or `test-utils.js`, like a command of that name, sits among its sources.
  nameIsNotEnough: new RegExp(`(^|/)(src|lib)/(.*/)?([^/.]*-test|test(-[^/.]*)?)${SCRIPT}$`),
  isRunnable: (path) => !HELPER.test(path) && IN_TEST_FOLDER.test(path),
  settings: new RegExp(`(^|/)(${SETTINGS.join("|")})$`),
  changesSettings: (path, before, after) => changesPart(GOVERNING, path, before, after),
};

function packagePart(text: string): unknown {
  const manifest: unknown = JSON.parse(text || "{}");
  const runners = ["jest", "vitest", "mocha", "ava", "tap", "chai", "expect"];
  return [
    valueAt(manifest, "scripts") ?? {},
    runners.map((runner) => valueAt(manifest, runner)),
    // A runner's name can be pointed at other code.
    ["dependencies", "devDependencies", "overrides", "resolutions"].flatMap((list) =>
      runners.map((runner) => String(valueAt(manifest, list, runner))).filter((source) => /[:/]/.test(source)),
    ),
  ];
}

/** A type test proves less once its file is left out or the checks are loosened. */
function tsconfigPart(text: string): unknown {
  return text
    .match(
      /"(extends|include|exclude|files|strict\w*|no[A-Z]\w+|checkJs|exactOptional\w+)"\s*:\s*(\[[^\]]*\]?|[^,}\n]*)/g,
    )
    ?.map((setting) => setting.replace(/\s+/g, ""));
}
