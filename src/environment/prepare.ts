import type { Config } from "../core/config/schema.js";
import type { Environment } from "../core/environment.js";
import { isMendable } from "../core/errors.js";
import { code, prose } from "../core/markdown/safe.js";
import type { Checkout } from "../core/ports/forge.js";
import type { Sandboxes } from "../core/ports/sandbox.js";
import { detectProjects } from "./detect/detect.js";
import type { DetectedProject } from "./detect/projects.js";
import type { Repair } from "./installation.js";
import type { OperatorEnvironment } from "./operator.js";
import { type ProjectEnvironment, setUpProject } from "./project-environment.js";
import { makeOtherRecipe, makeRecipe, OPENHANDS_SETUP, type Recipe } from "./recipe.js";
import { nothingToRun, type ReadyProject, repositoryEnvironment } from "./repository-environment.js";
import { findSources, trackedFiles } from "./sources.js";

export interface PrepareOptions {
  /** The repository: `owner/name`, or a folder. */
  name: string;
  checkout: Checkout;
  settings: Config["environment"];
  sandboxes: Sandboxes;
  operator: OperatorEnvironment;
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

  function setUp(project: DetectedProject, recipe: Recipe, repair?: Repair): Promise<ProjectEnvironment> {
    const { setupSeconds, snapshotBytes } = operator;
    const site = { repository: name, sandboxes, commit, sources, recipe, access, setupSeconds, signal };
    const label = `${project.ecosystem.name} ${project.folder.path}`;
    return setUpProject(site, { repository, label, snapshotBytes, testIsConfigured: settings.test !== null, repair });
  }

  const plan = await detected.planOf(detected.main);
  const hasOpenHandsSetup = trackedFiles(sources).some(({ path }) => path === OPENHANDS_SETUP);
  const recipe = makeRecipe({ ...plan, image: operator.imageFor(plan.image) }, settings, hasOpenHandsSetup);
  operator.checkImage(settings.image ?? plan.image, recipe.image);
  const main = await setUp(graph.main, recipe, options.repair);

  async function setUpOther(project: DetectedProject): Promise<ReadyProject> {
    const folder = project.folder.path;
    const named = folder === "." ? "The project at the root" : `The project in ${code(folder)}`;
    const shares = sandboxes.kind !== "docker" || project.ecosystem === graph.main.ecosystem;
    const own = await graph.planOf(project, shares && settings.setup !== null ? graph.main : undefined);
    const recipe = makeOtherRecipe({ ...own, image: operator.imageFor(own.image) }, settings, shares);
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

  return repositoryEnvironment({
    graph,
    main: { ...main, notes: [...main.notes, ...notes] },
    mainIsAlwaysAffected: [settings.build ?? [], settings.checks ?? []].flat().length > 0,
    otherFormatters: settings.format === null ? graph.projects.slice(1).flatMap((each) => each.plan.format) : [],
    changedIn: async (tree) => (await repository.changes(commit, tree)).map(({ path }) => path),
    setUpOther,
  });
}
