import { posix } from "node:path";
import semver from "semver";
import type { Formatter } from "../../core/environment.js";
import { type Ecosystem, joinSearchPaths, type ProjectPlan } from "../ecosystem.js";
import type { Folder } from "../folder.js";
import { pinnedVersion, versionNumber } from "../pinned-version.js";
import { checksOf } from "./checks.js";
import { nodeEvidence } from "./evidence.js";
import { failures } from "./failures.js";
import { files, testFiles } from "./files.js";
import { nodeImports } from "./imports.js";
import { inlineTests } from "./inline-tests.js";
import { packageManagerOf, TOOLS } from "./managers.js";
import { dependenciesOf, type Package, readMembers, readPackage } from "./package.js";
import { packaging } from "./packaging.js";
import { grammars, syntaxToolFor } from "./syntax.js";
import {
  BARE_RUNNERS,
  bareRunner,
  builtEntryPoints,
  everyOne,
  inPackage,
  NODE_TEST_FILES,
  TEST_FILES,
  testsLoadBuild,
  testsOf,
} from "./tests.js";
import { delegatesTests, linksToLocalPackages, sortMembers } from "./workspace.js";

/** In order of preference, for a range. */
const MAJORS = [22, 24, 20, 18, 16, 14, 12, 26];
const SETTINGS = [
  ".npmrc",
  ".yarnrc",
  ".yarnrc.yml",
  "pnpm-workspace.yaml",
  ".pnpmfile.cjs",
  "bunfig.toml",
  "{,.yarn/}patches/**",
];

export const node: Ecosystem = {
  name: "Node",
  markers: ["package.json"],
  sources: ["**/*.{js,cjs,mjs,jsx,ts,cts,mts,tsx,vue,svelte}"],
  looseTests: NODE_TEST_FILES,
  programs: ["node", "npm", "npx", "pnpm", "yarn", "bun", "tsx", "tsc", "jest", "vitest", "mocha", "ava", "eslint"],
  async hasTests(folder) {
    return folder.hasAny(...TEST_FILES) || testsOf(folder, await readPackage(folder, "."), "npm") !== null;
  },
  testsItsMembers: true,
  standsAlone,
  join: (own, needed) => ({
    ...own,
    setup: [...new Set([...needed.setup, ...own.setup])],
    refresh: [...new Set([...needed.build, ...own.refresh])],
    build: [...new Set([...needed.build, ...own.build])],
    env: { ...needed.env, ...own.env, PATH: joinSearchPaths(own.env.PATH, needed.env.PATH) },
    resolvers: [...needed.resolvers, ...own.resolvers],
  }),
  plan,
  files,
  testFiles,
  inlineTests,
  failures,
  packaging,
  toolchain: { certificateVariables: ["NODE_EXTRA_CA_CERTS"] },
  grammars,
  imports: nodeImports,
  evidence: nodeEvidence,
  syntaxToolFor,
};

/** Many a package.json only gives a folder its `type` or entry points, and leaves its tests to the enclosing package. */
async function standsAlone(folder: Folder): Promise<boolean> {
  const pkg = await readPackage(folder, ".");
  if (testsOf(folder, pkg, "npm")) return true;
  const installs = Object.keys({ ...pkg.dependencies, ...pkg.devDependencies });
  const tests = await folder.sample(folder.matching(TEST_FILES));
  if (tests.length === 0) return installs.length > 0;
  const usesNodeTest = pkg.name !== undefined && tests.some((text) => /["']node:test["']/.test(text));
  return usesNodeTest || installs.some((name) => Object.hasOwn(BARE_RUNNERS, name));
}

async function plan(folder: Folder, root: Folder): Promise<ProjectPlan> {
  const pkg = await readPackage(folder, ".");
  const members = await readMembers(folder, pkg);
  const packages = [pkg, ...members];
  const manager = await packageManagerOf(folder, pkg);
  const installs = members.length > 0 || dependenciesOf(pkg).length > 0 || manager.name === "bun";
  // With nothing installed, pnpm or yarn may be missing, and npm runs scripts as well as they do.
  const runner = installs ? manager.name : "npm";
  const byMember = delegatesTests(pkg) && members.some((member) => testsOf(folder, member, runner));
  const { test, build: compile } = await testAndBuild(folder, pkg, members, { manager: runner, byMember });
  const build = [...(runner === "npm" ? [] : linksToLocalPackages(folder, root, pkg)), ...compile];
  const manifests = packages.map(({ path }) => posix.join(path, "package.json")).filter((path) => folder.has(path));
  const resolve = [...manager.bootstrap, manager.resolve].join("; ");
  return {
    image: `node:${await nodeVersion([folder, root], pkg)}`,
    setup: installs ? [...manager.bootstrap, manager.install] : [],
    manifests: [...manifests, ...manager.lockfiles, ...folder.matching(SETTINGS)],
    refresh: build,
    warmUp: [],
    build,
    test,
    format: formatters(folder, pkg),
    ...(await sortMembers(folder, pkg, members, { manager: runner, byMember })),
    buildForOthers: compile.length === 0 && builtEntryPoints(folder, pkg).length > 0 ? [`${runner} run build`] : [],
    checks: await checksOf(folder, root, pkg),
    env: {
      // Runners start no watch mode when they see CI.
      CI: "true",
      PATH: `${folder.inSandbox("node_modules/.bin")}:${TOOLS}/bin:$PATH`,
      ...(installs && {
        HUSKY: "0",
        CYPRESS_INSTALL_BINARY: "0",
        PUPPETEER_SKIP_DOWNLOAD: "1",
        PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD: "1",
      }),
      ...manager.env,
    },
    resolvers: manifests.length > 0 ? [{ manifests, lockfiles: manager.lockfiles, command: resolve }] : [],
  };
}

async function nodeVersion(folders: Folder[], pkg: Package): Promise<string> {
  const pin = (await pinnedVersion(folders, [".nvmrc", ".node-version"], ["nodejs", "node"])) ?? pkg.volta.node;
  const exact = versionNumber(pin) ?? pin?.match(/^lts\/([a-z]+)$/i)?.[1]?.toLowerCase();
  if (exact) return exact;
  const range = semver.validRange(pkg.engines.node) ?? "*";
  const major = MAJORS.find((candidate) => semver.satisfies(`${candidate}.99.0`, range));
  return String(major ?? semver.minVersion(range) ?? MAJORS[0]);
}

async function testAndBuild(
  folder: Folder,
  pkg: Package,
  members: Package[],
  { manager, byMember }: { manager: string; byMember: boolean },
): Promise<Pick<ProjectPlan, "test" | "build">> {
  const build: string[] = [];
  const tests: string[] = [];
  const imported = new Set([pkg, ...members].flatMap(dependenciesOf));
  for (const each of [...dependenciesFirst(members), pkg]) {
    const own = (each === pkg) !== byMember ? testsOf(folder, each, manager) : null;
    if (own) tests.push(inPackage(each, own.command));
    const siblingsLoadBuild =
      each !== pkg && imported.has(each.name ?? "") && builtEntryPoints(folder, each).length > 0;
    if (own?.build.length) build.push(inPackage(each, own.build.join(" && ")));
    else if (siblingsLoadBuild || (await testsLoadBuild(folder, each)))
      build.push(inPackage(each, `${manager} run build`));
  }
  return { test: tests.length > 0 ? everyOne(tests) : await bareRunner(folder, pkg), build };
}

function dependenciesFirst(members: Package[]): Package[] {
  const byName = new Map(members.map((member) => [member.name, member]));
  const seen = new Set<Package>();
  const visit = (member: Package | undefined): Package[] => {
    if (!member || seen.has(member)) return [];
    seen.add(member);
    return [...dependenciesOf(member).flatMap((name) => visit(byName.get(name))), member];
  };
  return members.flatMap(visit);
}

function formatters(folder: Folder, pkg: Package): Formatter[] {
  const uses = dependenciesOf(pkg);
  const scripted = Object.values(pkg.scripts).some((script) => /\bprettier /.test(script));
  const configured = pkg.prettier !== undefined || folder.hasAny(".prettierrc*", "prettier.config.*");
  if (uses.includes("prettier") && (configured || scripted)) {
    return [{ command: "prettier --write {files}", files: ["**/*.{js,cjs,mjs,jsx,ts,cts,mts,tsx,vue,css,scss}"] }];
  }
  if (uses.includes("@biomejs/biome") && folder.hasAny("biome.json{,c}")) {
    const command = "biome check --write --linter-enabled=false --no-errors-on-unmatched {files}";
    return [{ command, files: ["**/*.{js,cjs,mjs,jsx,ts,cts,mts,tsx,json,jsonc,css}"] }];
  }
  return [];
}
