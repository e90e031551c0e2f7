import { posix } from "node:path";
import { shellWord } from "../../core/shell.js";
import type { ProjectPlan } from "../ecosystem.js";
import type { Folder } from "../folder.js";
import type { Package } from "./package.js";
import { kindOf, stepsOf } from "./scripts.js";
import { bareRunner, inPackage, TEST_FILES, testsOf } from "./tests.js";

/** Runners that look for tests in every folder, unless they are told where to. */
const SEARCHING = /\b(jest|vitest(?: run)?|node(?: \S+)* --test)(?= |$)(.*)/;
const NARROWING =
  /\b(roots?|rootDir|dir|testMatch|testRegex|testPathIgnorePatterns|include|exclude|projects|workspace)["']?\s*:/;

/** Whether the root's `test` script only hands the work to the members. */
export function delegatesTests(pkg: Package): boolean {
  return stepsOf(pkg, "test").every(
    (step) => kindOf(step) !== "runner" && !/^(node|tsx) \S*(test|spec)/.test(step.command),
  );
}

/** Parts the members into those whose tests the workspace's own command runs, and those whose tests it may not. */
export async function sortMembers(
  folder: Folder,
  pkg: Package,
  members: Package[],
  { manager, byMember }: { manager: string; byMember: boolean },
): Promise<Pick<ProjectPlan, "covered" | "uncovered">> {
  const sorted: Pick<ProjectPlan, "covered" | "uncovered"> = { covered: [], uncovered: [] };
  const reaches = members.length > 0 && !byMember ? await reachOf(folder, pkg) : () => false;
  for (const member of members) {
    const own = testsOf(folder, member, manager);
    const files = folder.within(member.path);
    if ((own ? byMember : !files.hasAny(...TEST_FILES)) || reaches(member)) {
      sorted.covered.push(member.path);
      continue;
    }
    const runners = { ...member, devDependencies: { ...pkg.devDependencies, ...member.devDependencies } };
    const command = own ? [...own.build, own.command].join(" && ") : await bareRunner(files, runners);
    sorted.uncovered.push({ folder: member.path, test: command && inPackage(member, command) });
  }
  return sorted;
}

async function reachOf(folder: Folder, pkg: Package): Promise<(member: Package) => boolean> {
  const scripted = stepsOf(pkg, "test").filter((step) => kindOf(step) === "runner");
  const commands =
    scripted.length > 0 ? scripted.map(({ command }) => command) : [(await bareRunner(folder, pkg)) ?? ""];
  const files = await folder.sample(folder.matching(["{jest,vitest,vite}.{config,workspace,projects}.*", ".mocharc*"]));
  const settings = [...files, JSON.stringify(pkg.jest ?? "")].join("\n");
  return (member) => {
    const ownScript = stepsOf(member, "test").filter((step) => kindOf(step) === "runner");
    // The member's folder, or a wildcard over the folder that holds it.
    const named = [`${member.path}/`, `${member.path}"`, `${member.path}'`, `${posix.dirname(member.path)}/*`];
    const names = (text: string): boolean =>
      named.some((path) =>
        text.replace(/(exclude|[iI]gnore\w*|[cC]overage\w*)["']?\s*:\s*\[[^\]]*\]/g, "").includes(path),
      );
    return commands.some((command) => {
      if (names(`${command}/`)) return true;
      const [, runner = "", words = ""] = SEARCHING.exec(command) ?? [];
      const [program = ""] = runner.split(" ");
      if (!program || / [^-]/.test(words) || ownScript.some((step) => !step.command.includes(program))) return false;
      return program === "node" || names(settings) || !NARROWING.test(settings);
    });
  };
}

/** Yarn and pnpm copy a `file:` dependency, and tests would never see a patch to it. */
export function linksToLocalPackages(folder: Folder, root: Folder, pkg: Package): string[] {
  return Object.entries({ ...pkg.dependencies, ...pkg.devDependencies }).flatMap(([name, version]) => {
    const path = /^(?:file:|(?=\.\.?\/))(.+)/.exec(version)?.[1];
    if (!path || !/^(@[\w.-]+\/)?\w[\w.-]*$/.test(name)) return [];
    if (!root.has(folder.fromRoot(posix.join(path, "package.json")))) return [];
    const link = `node_modules/${name}`;
    const target = posix.join(link.replace(/[^/]+\//g, "../").replace(/[^/]+$/, ""), path);
    return [`rm -rf ${link} && ln -s ${shellWord(target)} ${link}`];
  });
}
