import type { EnvironmentPlan } from "../../core/environment-plan.js";
import type { Repository } from "../../core/ports/repository.js";
import { Folder } from "../../ecosystems/folder.js";
import { devcontainerImage } from "./devcontainer.js";
import { generalTest, OTHER_SOURCES, other } from "./general.js";
import { ProjectGraph } from "./graph.js";
import { ASIDES, type DetectedProject, findProjects, plannedProject } from "./projects.js";

/** Finds a commit's projects and plans each. It reads the commit's files and runs nothing. */
export async function detectProjects(repository: Repository, commit: string): Promise<ProjectGraph> {
  const root = await Folder.root(repository, commit);
  const found = await findProjects(root);
  const fallbackTest = await generalTest(root);
  const chosen = await chooseMain(root, found, fallbackTest !== null);
  const image = await devcontainerImage(root);
  const withImage = (project: DetectedProject, test: string | null): DetectedProject => ({
    ...project,
    plan: { ...project.plan, test, image: (project.ecosystem === chosen.ecosystem && image) || project.plan.image },
  });
  const main = withImage(chosen, chosen.plan.test ?? fallbackTest);
  const rest = found
    .filter((project) => project !== chosen)
    .map((project) => withImage(project, project.hasTests ? project.plan.test : null));
  const notes = new Set([...root.notes, ...[main, ...rest].flatMap((each) => (each.isAside ? [] : each.notes))]);
  return new ProjectGraph(
    root,
    { ...main, hasTests: chosen.hasTests || main.plan.test !== chosen.plan.test, notes: [...notes] },
    rest,
  );
}

/** The plan of the main project. */
export async function detectEnvironment(repository: Repository, commit: string): Promise<EnvironmentPlan> {
  const graph = await detectProjects(repository, commit);
  return graph.planOf(graph.main);
}

/** The largest project that has tests. It is set up first, and the repository's settings are written for it. */
async function chooseMain(root: Folder, projects: DetectedProject[], hasScript: boolean): Promise<DetectedProject> {
  const candidates = projects
    .filter(({ isAside, ecosystem }) => !isAside && ecosystem !== other)
    .sort((a, b) => b.sourceFiles - a.sourceFiles);
  // Such as a C library with a Makefile and a few Python scripts.
  const mostlyOther = root.matching(OTHER_SOURCES, ASIDES).length > 2 * (candidates[0]?.sourceFiles ?? 0);
  const runnable = candidates.filter(({ plan }) => plan.test !== null);
  const best = runnable.find(({ hasTests }) => hasTests) ?? runnable[0] ?? candidates[0];
  if (best && !(mostlyOther && hasScript)) return best;
  const atRoot = projects.find(({ ecosystem, folder }) => ecosystem === other && folder.path === ".");
  return atRoot ?? { ...(await plannedProject(root, other, root)), hasTests: hasScript };
}
