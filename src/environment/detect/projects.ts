import { posix } from "node:path";
import picomatch from "picomatch";
import type { CiJob } from "../../ecosystems/ci-job.js";
import type { ProjectKind, ProjectPlan } from "../../ecosystems/ecosystem.js";
import { ECOSYSTEMS } from "../../ecosystems/ecosystems.js";
import { type Folder, isWithin } from "../../ecosystems/folder.js";
import { OTHER_TESTS, other } from "./general.js";
import { fromRoot } from "./subfolder.js";

export const PROJECT_KINDS: ProjectKind[] = [...ECOSYSTEMS, other];

export const ASIDES = [
  "**/{.*,_*,doc,docs,website,example,examples,sample,samples,demo,bench,benchmarks,vendor,third_party}/**/*",
];
const TEST_FOLDERS = "{test,tests,testing,__tests__}";
/** A manifest here is another's code, or something that tests work on. */
export const NEVER_PROJECTS = [
  "**/{vendor,third_party,testdata,fixture,fixtures,__fixtures__,template,templates,node_modules}/**",
  `**/${TEST_FOLDERS}/*/*/**/*`,
  `**/${TEST_FOLDERS}/**/{pyproject.toml,setup.py,setup.cfg,requirements.txt}`,
];
const isAsidePath = picomatch([...ASIDES, `**/${TEST_FOLDERS}/**`], { dot: true });

export interface DetectedProject {
  ecosystem: ProjectKind;
  /** Its files, less those of the ecosystem's other projects inside it. */
  folder: Folder;
  /** With commands and paths from the repository's root. */
  plan: ProjectPlan;
  /** Its ecosystem's image, where the plan has a devcontainer's. */
  standardImage: string;
  /** The folder of the workspace whose installation it shares, which is otherwise its own. */
  workspace: string;
  /** Such as an example or a documentation site: it is tested only when a patch touches it or what it names. */
  isAside: boolean;
  hasTests: boolean;
  /** Those of the projects inside it included. */
  sourceFiles: number;
  notes: string[];
}

/** Every project at any depth, each before those of its ecosystem inside it. */
export async function findProjects(root: Folder): Promise<DetectedProject[]> {
  const projects: DetectedProject[] = [];
  for (const ecosystem of PROJECT_KINDS) {
    const found = await projectsOf(root, ecosystem);
    for (const project of found) {
      const settled = await withOwnFiles(project, found);
      if (ecosystem === other && isAccountedFor(settled.folder, projects)) continue;
      if (settled.hasTests || !(settled.isAside || ecosystem.needsTests)) projects.push(settled);
    }
  }
  return projects;
}

/** Whether detected projects have all of a folder's manifests, or else all of its tests. */
function isAccountedFor(folder: Folder, projects: DetectedProject[]): boolean {
  const known = projects.flatMap((each) => (each.folder.path === folder.path ? each.ecosystem.markers : []));
  if (folder.matching(other.markers, known).length === 0) return true;
  const sources = new Set(
    projects.flatMap((each) => each.folder.matching(each.ecosystem.sources).map((path) => each.folder.fromRoot(path))),
  );
  return folder.matching(OTHER_TESTS).every((path) => sources.has(folder.fromRoot(path)));
}

async function projectsOf(root: Folder, ecosystem: ProjectKind): Promise<DetectedProject[]> {
  const globs = ecosystem.markers.map((marker) => `**/${marker}`);
  const marked = new Set(root.matching(globs, NEVER_PROJECTS).map((path) => posix.dirname(path)));
  const outside = (folders: string[], files: string[]): string[] =>
    files.filter((path) => !folders.some((folder) => isWithin(path, folder)));
  const unmarked = outside(
    [...marked],
    root.matching(ecosystem.looseTests, [...ASIDES, ...NEVER_PROJECTS.slice(0, 1)]),
  );
  const looseTests = unmarked.length > 0 ? outside(await borrowedFolders(root), unmarked) : [];
  const paths = [...marked].sort((a, b) => depthOf(a) - depthOf(b));
  const found: DetectedProject[] = [];
  const members = new Set<string>();

  for (const path of paths) {
    if (members.has(path)) continue;
    const folder = root.within(path);
    const isNested = found.some((outer) => isWithin(path, outer.folder.path));
    if (isNested && ecosystem.standsAlone && !(await ecosystem.standsAlone(folder))) continue;
    const project = await plannedProject(root, ecosystem, folder);
    found.push(project);
    for (const member of project.plan.covered) members.add(member);
    for (const { folder: member, test } of project.plan.uncovered) {
      members.add(member);
      const plan = { ...project.plan, test, checks: [], format: [] };
      found.push({
        ...project,
        folder: root.within(member),
        plan,
        isAside: isAside(member),
        sourceFiles: 0,
        notes: [],
      });
    }
  }
  return looseTests.length > 0 ? [...(await looseProject(root, ecosystem, found)), ...found] : found;
}

/** A folder with a licence that is not the repository's own holds a copy of another's code, whatever it is called. */
async function borrowedFolders(root: Folder): Promise<string[]> {
  const paths = root.matching(["**/{LICENSE,LICENCE,COPYING}{,.md,.txt}"]);
  const licences = await Promise.all(
    paths.map(async (path) => ({ folder: posix.dirname(path), text: await root.text(path) })),
  );
  const own = licences.filter(({ folder }) => folder === ".").map(({ text }) => text);
  return own.length > 0 ? licences.filter(({ text }) => !own.includes(text)).map(({ folder }) => folder) : [];
}

/** Tests that no manifest is above make the root a project, if there is a way to run them. */
async function looseProject(
  root: Folder,
  ecosystem: ProjectKind,
  marked: DetectedProject[],
): Promise<DetectedProject[]> {
  const rest = root.within(".").without(marked.map(({ folder }) => folder.path));
  const project = await plannedProject(root, ecosystem, rest);
  return [{ ...project, hasTests: project.plan.test !== null }];
}

export async function plannedProject(
  root: Folder,
  ecosystem: ProjectKind,
  folder: Folder,
  job?: CiJob,
): Promise<DetectedProject> {
  const plan = fromRoot(await ecosystem.plan(folder, root, job), folder);
  return {
    ecosystem,
    folder,
    plan,
    standardImage: plan.image,
    workspace: folder.path,
    isAside: isAside(folder.path),
    hasTests: true,
    sourceFiles: folder.matching(ecosystem.sources, ASIDES).length,
    notes: [...folder.notes],
  };
}

async function withOwnFiles(project: DetectedProject, all: DetectedProject[]): Promise<DetectedProject> {
  const { ecosystem, plan } = project;
  const inner = all.filter((each) => each !== project && isWithin(each.folder.path, project.folder.path));
  const folder = project.folder.without(inner.map((each) => each.folder.path));
  // An example made from a template has a test script, and no test.
  const isEmptyAside = project.isAside && !folder.paths.some((path) => /test|spec|\.rs$/i.test(path));
  const runsMembers = plan.covered.length > 0 && plan.test !== null && ecosystem.testsItsMembers;
  const hasTests = project.hasTests && !isEmptyAside && (runsMembers || (await ecosystem.hasTests(folder)));
  return { ...project, folder, hasTests };
}

function isAside(folder: string): boolean {
  return isAsidePath(posix.join(folder, "manifest"));
}

export function depthOf(folder: string): number {
  return folder === "." ? 0 : folder.split("/").length;
}
