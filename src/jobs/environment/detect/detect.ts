import { posix } from "node:path";
import type { EnvironmentPlan } from "../../../core/environment-plan.js";
import type { Repository } from "../../../core/ports/repository.js";
import { devcontainerImage } from "./devcontainer.js";
import type { Ecosystem, ProjectPlan } from "./ecosystem.js";
import { code, Folder } from "./folder.js";
import { GENERAL_PLAN, generalTest, OTHER_MANIFESTS, OTHER_SOURCES } from "./general.js";
import { go } from "./go.js";
import { maven } from "./maven.js";
import { node } from "./node/node.js";
import { python } from "./python/python.js";
import { rust } from "./rust.js";
import { fromRoot } from "./subfolder.js";

const ECOSYSTEMS: Ecosystem[] = [node, python, go, rust, maven];
const MAX_PROJECTS = 8;
const ASIDES = [
  "**/{.*,doc,docs,website,example,examples,sample,samples,demo,bench,benchmarks,vendor,third_party}/**/*",
];
const FIXTURES = ["**/{test,tests,testing,testdata,fixtures,__tests__,__fixtures__}/**"];

interface Project {
  ecosystem: Ecosystem;
  folder: Folder;
  sourceFiles: number;
}

interface Choice extends Project {
  plan: ProjectPlan;
}

/** Plans the environment of the largest project that has tests. It reads the commit's files and runs nothing. */
export async function detectEnvironment(repository: Repository, commit: string): Promise<EnvironmentPlan> {
  const root = await Folder.root(repository, commit);
  const projects = ECOSYSTEMS.flatMap((ecosystem) => findProjects(root, ecosystem)).sort(
    (a, b) => b.sourceFiles - a.sourceFiles,
  );
  const fallbackTest = await generalTest(root);
  // Such as a C library with a Makefile and a few Python scripts.
  const mostlyOther = root.matching(OTHER_SOURCES, ASIDES).length > 2 * (projects[0]?.sourceFiles ?? 0);
  const chosen = mostlyOther && fallbackTest ? undefined : await choose(root, projects);
  const plan = chosen?.plan ?? GENERAL_PLAN;
  const image = (await devcontainerImage(root)) ?? plan.image;
  const notes = [...root.notes, ...(chosen?.folder.notes ?? []), ...leftOutNote(root, chosen, projects)];
  return { ...plan, image, test: plan.test ?? fallbackTest, notes: [...new Set(notes)] };
}

/** Folders with a manifest, two levels down at most, outermost first; or else the root, if it has loose tests. */
function findProjects(root: Folder, ecosystem: Ecosystem): Project[] {
  const globs = ecosystem.markers.map((marker) => `{,*/,*/*/}${marker}`);
  const marked = new Set(root.matching(globs, [...ASIDES, ...FIXTURES]).map((path) => posix.dirname(path)));
  if (marked.size === 0 && root.matching(ecosystem.looseTests, ASIDES).length > 0) marked.add(".");
  return [...marked]
    .sort((a, b) => posix.resolve("/", a).length - posix.resolve("/", b).length)
    .map((path) => {
      const folder = root.within(path);
      return { ecosystem, folder, sourceFiles: folder.matching(ecosystem.sources, ASIDES).length };
    });
}

async function choose(root: Folder, projects: Project[]): Promise<Choice | undefined> {
  const tried: Choice[] = [];
  for (const project of projects.slice(0, MAX_PROJECTS)) {
    const manifests = project.ecosystem.markers.map((marker) => project.folder.fromRoot(marker));
    // A workspace's member cannot be installed by itself.
    if (tried.some(({ plan }) => manifests.some((path) => plan.manifests.includes(path)))) continue;
    const plan = fromRoot(await project.ecosystem.plan(project.folder, root), project.folder);
    if (plan.test !== null) return { ...project, plan };
    tried.push({ ...project, plan });
  }
  return tried[0];
}

function leftOutNote(root: Folder, chosen: Project | undefined, projects: Project[]): string[] {
  const isWithin = (inner: Project, outer: Project): boolean =>
    inner.ecosystem === outer.ecosystem && !posix.relative(outer.folder.path, inner.folder.path).startsWith("..");
  const others = projects.filter((project) => project.sourceFiles > 0 && !(chosen && isWithin(project, chosen)));
  const outermost = others.filter((project) => !others.some((other) => other !== project && isWithin(project, other)));
  const leftOut = [
    ...outermost.map(nameOf),
    ...root.matching(OTHER_MANIFESTS).map((path) => `the project of ${code(path)}`),
  ].slice(0, MAX_PROJECTS);
  if (leftOut.length === 0) return [];
  return [
    `Detected set-up ${chosen ? `covers ${nameOf(chosen)} and ` : ""}leaves out ${leftOut.join(", ")}. ` +
      "To cover more, set `environment.image`, `setup` and `test` in `.github/fix-me.yml`.",
  ];
}

function nameOf({ ecosystem, folder }: Project): string {
  return `the ${ecosystem.name} project ${folder.path === "." ? "at the root" : `in ${code(folder.path)}`}`;
}
