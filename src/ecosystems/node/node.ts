import { posix } from "node:path";
import type { Formatter } from "../../core/environment.js";
import { remembered } from "../../core/memo.js";
import { everyOne } from "../../core/shell.js";
import type { CiJob } from "../ci-job.js";
import { type Ecosystem, joinSearchPaths, type ProjectPlan } from "../ecosystem.js";
import type { Folder } from "../folder.js";
import { checksOf, memberByMember } from "./checks.js";
import { asInCi } from "./ci.js";
import { ciRules } from "./ci-rules.js";
import { nodeEvidence } from "./evidence.js";
import { failures } from "./failures.js";
import { files, testFiles } from "./files.js";
import { nodeImports } from "./imports.js";
import { inlineTests } from "./inline-tests.js";
import { packageManagerOf, TOOLS } from "./managers.js";
import { unrelatedMembers } from "./members.js";
import { dependenciesOf, type Package, readMembers, readPackage } from "./package.js";
import { packaging } from "./packaging.js";
import { nodeVersion } from "./runtime.js";
import { grammars, syntaxToolFor } from "./syntax.js";
import {
  BARE_RUNNERS,
  bareRunner,
  builtEntryPoints,
  inPackage,
  NODE_TEST_FILES,
  TEST_FILES,
  testsLoadBuild,
  testsOf,
} from "./tests.js";
import { delegatesTests, linksToLocalPackages, sortMembers } from "./workspace.js";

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
  ci: ciRules,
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

async function plan(folder: Folder, root: Folder, job?: CiJob): Promise<ProjectPlan> {
  const pkg = await readPackage(folder, ".");
  const members = await readMembers(folder, pkg);
  const packages = [pkg, ...members];
  const manager = await packageManagerOf(folder, pkg);
  const installs = members.length > 0 || dependenciesOf(pkg).length > 0 || manager.name === "bun";
  // With nothing installed, pnpm or yarn may be missing, and npm runs scripts as well as they do.
  const runner = installs ? manager.name : "npm";
  const byMember = delegatesTests(pkg) && members.some((member) => testsOf(folder, member, runner));
  const { builders, ...detected } = await testAndBuild(folder, pkg, members, { manager: runner, byMember });
  const unrelated = remembered(() => unrelatedMembers(folder, members));
  const unaffectedBy: Record<string, string[]> = {};
  for (const [command, member] of builders) unaffectedBy[command] = (await unrelated()).get(member) ?? [];
  // Which members a workspace's tests cover is known only of the detected command.
  const followsCi = job && (members.length === 0 || detected.test === null);
  const { test, build: compile } = followsCi ? asInCi(detected, { job, folder, pkg, manager: runner }) : detected;
  const { version, runtime } = await nodeVersion([folder, root], pkg, job);
  const build = [...(runner === "npm" ? [] : linksToLocalPackages(folder, root, pkg)), ...compile];
  const manifests = packages.map(({ path }) => posix.join(path, "package.json")).filter((path) => folder.has(path));
  const resolve = [...manager.bootstrap, manager.resolve].join("; ");
  return {
    image: `node:${version}`,
    runtime,
    setup: installs ? [...manager.bootstrap, manager.install] : [],
    manifests: [...manifests, ...manager.lockfiles, ...folder.matching(SETTINGS)],
    refresh: build,
    warmUp: [],
    build,
    unaffectedBy,
    test,
    format: formatters(folder, pkg),
    ...(await sortMembers(folder, pkg, members, { manager: runner, byMember })),
    buildForOthers: compile.length === 0 && builtEntryPoints(folder, pkg).length > 0 ? [`${runner} run build`] : [],
    checks: await memberByMember(await checksOf(folder, root, pkg, job), members, runner, unrelated),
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

async function testAndBuild(
  folder: Folder,
  pkg: Package,
  members: Package[],
  { manager, byMember }: { manager: string; byMember: boolean },
): Promise<Pick<ProjectPlan, "test" | "build"> & { builders: [command: string, member: Package][] }> {
  const builds: [string, Package][] = [];
  const tests: string[] = [];
  const imported = new Set([pkg, ...members].flatMap(dependenciesOf));
  for (const each of [...dependenciesFirst(members), pkg]) {
    const own = (each === pkg) !== byMember ? testsOf(folder, each, manager) : null;
    if (own) tests.push(inPackage(each, own.command));
    const siblingsLoadBuild =
      each !== pkg && imported.has(each.name ?? "") && builtEntryPoints(folder, each).length > 0;
    if (own?.build.length) builds.push([inPackage(each, own.build.join(" && ")), each]);
    else if (siblingsLoadBuild || (await testsLoadBuild(folder, each)))
      builds.push([inPackage(each, `${manager} run build`), each]);
  }
  return {
    test: tests.length > 0 ? everyOne(tests) : await bareRunner(folder, pkg),
    build: builds.map(([command]) => command),
    builders: builds.filter(([, each]) => each !== pkg),
  };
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
