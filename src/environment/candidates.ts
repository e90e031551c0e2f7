import type { Config } from "../core/config/schema.js";
import type { EnvironmentPlan } from "../core/environment-plan.js";
import { isMendable } from "../core/errors.js";
import type { Cache } from "../core/ports/cache.js";
import type { Syntax } from "../core/ports/syntax.js";
import { code } from "../ecosystems/folder.js";
import { inSandbox } from "./chores.js";
import { asker } from "./ci/ask.js";
import type { CiReader } from "./ci/calls.js";
import { jobFromTasks, jobFromWorkflows, type OwnJob, type Sought } from "./ci/own-job.js";
import { type Additions, plansOf } from "./ci/plans.js";
import { other } from "./detect/general.js";
import type { ProjectGraph } from "./detect/graph.js";
import { PROJECT_KINDS, plannedProject } from "./detect/projects.js";
import type { InstallContext } from "./installation.js";
import type { OperatorEnvironment } from "./operator.js";
import { makeRecipe, OPENHANDS_SETUP, type Recipe, withAdditions } from "./recipe.js";
import { trackedFiles } from "./sources.js";

export interface RecipeInputs {
  site: Omit<InstallContext, "recipe">;
  graph: ProjectGraph;
  settings: Config["environment"];
  operator: OperatorEnvironment;
  syntax: Pick<Syntax, "shellTree" | "shellSteps">;
  cache: Cache;
}

/** The main project's recipes, in the order to try them. Each is worked out only when it is reached. */
export async function* candidateRecipes(inputs: RecipeInputs): AsyncGenerator<Recipe> {
  const { site, graph, settings, operator } = inputs;
  const { main, root } = graph;
  const { kind } = site.sandboxes;
  const guess = await graph.planOf(main);
  const { standardImage } = main;
  const keepsImage = guess.image !== standardImage && (await hasToolchain(inputs, guess.image));
  const notes =
    guess.image === standardImage || keepsImage
      ? []
      : [
          `The devcontainer's image ${code(guess.image)} lacks ${guess.runtime?.name ?? main.ecosystem.name}, so a standard image was used.`,
        ];
  const hasOpenHandsSetup = trackedFiles(site.sources).some(({ path }) => path === OPENHANDS_SETUP);

  function recipeOf(plan: EnvironmentPlan, source: string | null, additions?: Additions): Recipe {
    const wanted = keepsImage ? guess.image : plan.image;
    const own = { ...plan, image: operator.imageFor(wanted), notes: [...plan.notes, ...notes] };
    const recipe = { ...makeRecipe(own, settings, { hasOpenHandsSetup, kind }), source };
    operator.checkImage(settings.image ?? wanted, recipe.image);
    return additions ? withAdditions(recipe, additions, settings, kind) : recipe;
  }

  const guessed = recipeOf({ ...guess, image: standardImage }, null);
  // Whoever wrote the set-up has looked at the project. Only a missing test command is then worth reading CI for.
  if (settings.setup !== null) yield guessed;
  if (settings.setup !== null && settings.test !== null) return;

  const version = /[:-](\d[\d.]*)$/.exec(standardImage)?.[1] ?? "";
  const runtime = standardImage.replace(/:.*/, "").replace("golang", "go").replace("maven", "java");
  const isKnownEcosystem = main.ecosystem !== other;
  const sought: Sought = {
    repository: site.repository,
    folder: main.folder,
    preference: { runtime, version },
    others: {
      folders: graph.projects.filter((each) => each.workspace !== main.workspace).map(({ folder }) => folder.path),
      programs: isKnownEcosystem ? PROJECT_KINDS.flatMap((each) => (each === main.ecosystem ? [] : each.programs)) : [],
    },
  };
  const python = runtime === "python" ? version.split(".").slice(0, 2).join(".") : "3.12";
  const reader: CiReader = { root, syntax: inputs.syntax, python, ask: asker(site, guessed.image, inputs.cache) };

  async function* recipesOf(job: OwnJob | null): AsyncGenerator<Recipe> {
    // Without isolation, servers would take the ports of the machine itself.
    const options = { isKnownEcosystem, runsServices: kind !== "none" };
    const plans = job ? await plansOf(job, (each) => standardPlan(inputs, each), options) : [];
    const wholeSuite = (main.ecosystem.keepsTestCommand ? plans[0]?.plan.test : guess.test) ?? null;
    for (const { plan, additions } of plans) {
      // CI may use an image that the operator does not allow, where the guess does not.
      const allowed = keepsImage || settings.image !== null || operator.allowsImage(plan.image);
      const recipe = recipeOf(allowed ? plan : { ...plan, image: standardImage }, job?.source ?? null, additions);
      if (settings.test !== null || (wholeSuite !== null && wholeSuite === recipe.test)) yield recipe;
      else if (wholeSuite === null) yield { ...recipe, widerTest: recipe.test };
      // Which members a workspace's tests cover is known only of the detected command.
      else if (main.plan.covered.length > 0) yield { ...recipe, test: wholeSuite };
      else yield { ...recipe, widerTest: wholeSuite };
    }
  }

  const job = await jobFromWorkflows(sought, reader);
  yield* recipesOf(job);
  // A package's `test` script is its own task already.
  const hasOwnTask = main.ecosystem.testsItsMembers && guess.test !== null;
  if (!job && !hasOwnTask) yield* recipesOf(await jobFromTasks(sought, reader));
  yield guessed;
  if (job || hasOwnTask) yield* recipesOf(await jobFromTasks(sought, reader));
}

/** The plan of the main project's ecosystem, with its own image. */
async function standardPlan({ graph }: RecipeInputs, job: OwnJob): Promise<EnvironmentPlan> {
  const { main, root } = graph;
  const { plan } = await plannedProject(root, main.ecosystem, root.within(main.folder.path), job);
  return graph.planOf(main, undefined, plan);
}

/** A devcontainer often gets its language, or its build tool, from features, which are not installed. Its version may be out of date too. */
async function hasToolchain({ site, graph, settings, operator }: RecipeInputs, wanted: string): Promise<boolean> {
  const { sandboxes, signal } = site;
  const [program] = graph.main.ecosystem.programs;
  const { runtime } = graph.main.plan;
  if (sandboxes.kind !== "docker" || settings.image !== null || !program) return true;
  const image = operator.imageFor(wanted);
  operator.checkImage(wanted, image);
  try {
    return await inSandbox(sandboxes, { from: { image }, network: false, signal }, async (sandbox) => {
      const check = runtime?.check ?? `command -v ${program} || command -v ${program}3`;
      const found = await sandbox.run(check, { timeoutSeconds: 60 });
      return found.exitCode === 0;
    });
  } catch (error) {
    if (isMendable(error)) return false;
    throw error;
  }
}
