import type { Config } from "../core/config/schema.js";
import type { Environment, RecipeRecord } from "../core/environment.js";
import { isMendable } from "../core/errors.js";
import { code, prose, verbatim } from "../core/markdown/safe.js";
import type { Cache } from "../core/ports/cache.js";
import type { Checkout } from "../core/ports/forge.js";
import type { Sandboxes } from "../core/ports/sandbox.js";
import type { Syntax } from "../core/ports/syntax.js";
import type { Repair } from "../core/repair.js";
import { chooseRecipe } from "./choose.js";
import { detectProjects } from "./detect/detect.js";
import type { DetectedProject } from "./detect/projects.js";
import type { OperatorEnvironment } from "./operator.js";
import { type ProjectEnvironment, setUpProject } from "./project-environment.js";
import { asDetected, makeOtherRecipe, type Recipe } from "./recipe.js";
import { nothingToRun, type ReadyProject, repositoryEnvironment } from "./repository-environment.js";
import { findSources } from "./sources.js";
import type { RunSuite } from "./trial.js";

export interface PrepareOptions {
  /** The repository: `owner/name`, or a folder. */
  name: string;
  checkout: Checkout;
  settings: Config["environment"];
  sandboxes: Sandboxes;
  operator: OperatorEnvironment;
  syntax: Pick<Syntax, "shellTree" | "shellSteps">;
  /** The repository's own. */
  cache: Cache;
  /** Without it, a recipe counts once its set-up has worked. */
  runSuite?: RunSuite;
  repair?: Repair;
  /** Fire it when the run ends: until then, the run's snapshots are kept from eviction. */
  signal: AbortSignal;
}

const COVER_IT = "To cover it, set `environment.image`, `setup` and `test` in `.github/fix-me.yml`.";

/** Sets up the repository's main project. Each of the others is set up when it is first needed. */
export async function prepareEnvironment(options: PrepareOptions): Promise<Environment> {
  const { name, checkout, settings, sandboxes, operator, signal } = options;
  const { repository, commit } = checkout;
  const detected = await detectProjects(repository, commit);
  // A configured test command speaks for the whole repository.
  const graph = settings.test === null ? detected : detected.asOne();
  const { sources, notes } = await findSources(checkout);
  const access = operator.accessFor(checkout.fullName ?? name);

  const { setupSeconds, snapshotBytes } = operator;
  const site = { repository: name, sandboxes, commit, sources, access, setupSeconds, signal };

  function setUp(project: DetectedProject, recipe: Recipe): Promise<ProjectEnvironment> {
    const label = `${project.ecosystem.name} ${project.folder.path}`;
    return setUpProject({ ...site, recipe }, { repository, label, snapshotBytes });
  }

  const { environment: main, record } = await chooseRecipe({
    ...options,
    site,
    graph: detected,
    setUp: (recipe) => setUp(graph.main, recipe),
    alone: (project) => joined(project, detected.asOne()),
  });

  async function setUpOther(project: DetectedProject): Promise<ReadyProject> {
    const folder = project.folder.path;
    const named = folder === "." ? "The project at the root" : `The project in ${code(folder)}`;
    const shares = sandboxes.kind !== "docker" || project.ecosystem === graph.main.ecosystem;
    const planned = await graph.planOf(project, shares && settings.setup !== null ? graph.main : undefined);
    // A devcontainer's image that the main project passed over is no better for this one.
    const own =
      operator.imageFor(planned.image) === main.image ? planned : { ...planned, image: project.standardImage };
    const recipe = makeOtherRecipe({ ...own, image: operator.imageFor(own.image) }, settings, shares, sandboxes.kind);
    const untested =
      project.hasTests && own.test === null
        ? `${named} has tests, and no command for them was found. ${COVER_IT}`
        : null;
    try {
      operator.checkImage((shares && settings.image) || own.image, recipe.image);
      return { environment: await setUp(project, recipe), untested };
    } catch (error) {
      if (!isMendable(error)) throw error;
      const reason = `${named} could not be set up. ${prose(error.message, 1000)}`;
      return { environment: nothingToRun(main, folder), untested: project.hasTests ? reason : null };
    }
  }

  function joined(project: ProjectEnvironment, projects: typeof graph): Environment {
    return repositoryEnvironment({
      graph: projects,
      main: project,
      mainIsAlwaysAffected: [settings.build ?? [], settings.checks ?? []].flat().length > 0,
      otherFormatters:
        settings.format === null ? projects.projects.slice(1).flatMap((each) => asDetected(each.plan.format)) : [],
      changedIn: async (tree) => (await repository.changes(commit, tree)).map(({ path }) => path),
      setUpOther,
    });
  }

  return { ...joined({ ...main, notes: [...main.notes, ...repairNote(record), ...notes] }, graph), recipe: record };
}

function repairNote({ isRepaired, snippet }: RecipeRecord): string[] {
  if (!isRepaired || !snippet) return [];
  return [
    `The detected recipe did not work, and a model repaired it. To keep the repair, review this and add it to \`.github/fix-me.yml\`:\n\n${verbatim(snippet, "yaml")}`,
  ];
}
