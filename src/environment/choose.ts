import { z } from "zod";
import type { Environment, RecipeRecord } from "../core/environment.js";
import { parseJson } from "../core/json.js";
import { type RecipeChange, type Repair, recipeChangeSchema } from "../core/repair.js";
import { textOf } from "../core/text.js";
import type { ReadableTree } from "../ecosystems/runners/invocation.js";
import { isRunnableTest, isTestFile } from "../ecosystems/test-files.js";
import { candidateRecipes, type RecipeInputs } from "./candidates.js";
import { StartFailure } from "./commands.js";
import { commandForRest, leftOutBy } from "./left-out-tests.js";
import type { ProjectEnvironment } from "./project-environment.js";
import { allOf, type Recipe, setupCommands } from "./recipe.js";
import { repaired } from "./repair.js";
import { shortKey } from "./snapshots.js";
import { snippetOf } from "./snippet.js";
import { trackedFiles } from "./sources.js";
import {
  failedToSetUp,
  isBetter,
  isComplete,
  isSelfReported,
  isUsable,
  type RecipeTrial,
  type RunSuite,
  reportsFailure,
  type TrialRun,
  trialOf,
  UNTRIED,
} from "./trial.js";

export interface RecipeChoice extends RecipeInputs {
  setUp(recipe: Recipe): Promise<ProjectEnvironment>;
  /** The project as an environment that tests can be run in. */
  alone(project: ProjectEnvironment): Environment;
  /** Without it, a recipe counts once its set-up has worked. */
  runSuite?: RunSuite;
  repair?: Repair;
}

interface Tried extends RecipeTrial {
  recipe: Recipe;
  environment: ProjectEnvironment;
  run: TrialRun | null;
  /** Files that look like tests, and that the project's own command did not report. Some may be only fixtures. */
  leftOut: Set<string>;
  /** How to come by the same recipe again. */
  memory: Memory;
}

const memorySchema = z.object({
  /** The key of one of the candidates. */
  candidate: z.string(),
  repairs: z.array(recipeChangeSchema),
  /** True when nothing better was to be had, so that its flaws are no reason to look again. */
  isSettled: z.boolean(),
});
type Memory = z.infer<typeof memorySchema>;

const REPAIR_ROUNDS = 2;
const UNPROVED = "its JUnit or TAP was not seen to report a failing test";

/** Tries the main project's recipes until one works, then a model's repairs. When none does, it gives the nearest. */
export async function chooseRecipe(
  choice: RecipeChoice,
): Promise<{ environment: ProjectEnvironment; record: RecipeRecord }> {
  const { site, graph, settings, cache } = choice;
  const manifests = new Set(graph.main.plan.manifests);
  const deciding = trackedFiles(site.sources).filter(
    ({ path }) => manifests.has(path) || path.startsWith(".github/workflows/"),
  );
  const key = `recipe/${shortKey([site.sandboxes.kind, settings, deciding])}`;
  const remembered = memorySchema.safeParse(parseJson(textOf(await cache.get(key)))).data;

  const attempts = new Attempts(choice);
  if (!remembered || !(await attempts.recall(remembered))) {
    await attempts.tryCandidates();
    await attempts.tryUsualCommand();
    const wasRepaired = await attempts.tryRepairs();
    const { memory, fault } = attempts.best;
    const isSettled = fault === null || wasRepaired;
    if (isUsable(attempts.best)) await cache.put(key, Buffer.from(JSON.stringify({ ...memory, isSettled })));
  }

  const { best, all } = attempts;
  const passedOver = all.flatMap((each) =>
    each !== best && each.fault ? { source: sourceOf(each.recipe), ...each.fault } : [],
  );
  const record: RecipeRecord = {
    source: sourceOf(best.recipe),
    isRepaired: best.recipe.isRepaired,
    // A project with no tests has nothing to get wrong.
    fault: best.recipe.test === null && !graph.main.hasTests && !best.environment.failedSetup ? null : best.fault,
    isUsable: isUsable(best),
    passedOver,
    snippet: isUsable(best) ? snippetOf(best.recipe, best.environment, settings, attempts.originOf(best)) : null,
  };
  return { environment: best.environment, record };
}

function sourceOf({ source, isRepaired }: Recipe): string {
  return isRepaired ? "a model's repair" : (source ?? "the project's manifests");
}

function keyOf({ source: _, notes: __, checks: ___, ...decisive }: Recipe): string {
  return shortKey(decisive);
}

function providesMore(recipe: Recipe, than: Recipe): boolean {
  const steps = ({ setup, build }: Recipe): string[] => [...setupCommands(setup), ...build];
  return steps(recipe).some((step) => !steps(than).includes(step));
}

/** Whether a recipe would only repeat an installation that has just failed. */
function failsToInstall(recipe: Recipe, { recipe: earlier, environment: { failedSetup } }: Tried): boolean {
  const installationOf = ({ image, provision, variables, setup }: Recipe): string =>
    shortKey([image, provision, variables, setup.install]);
  return (
    earlier.setup.install.includes(failedSetup?.command ?? "") && installationOf(recipe) === installationOf(earlier)
  );
}

/** Whether a command for the whole suite has shown that a narrower one leaves out real tests, by passing them. */
function isOutdone(narrow: Tried, by: Tried): boolean {
  const runsMore = by.isSlow || (narrow.isSlow ? isUsable(by) : by.grade > 0 && by.passed > narrow.passed);
  return by.recipe.widerTest === null && runsMore && passesLeftOut(narrow, by);
}

function passesLeftOut({ leftOut }: Tried, { run }: Tried): boolean {
  return run?.cases.some(({ file, status }) => status === "passed" && leftOut.has(file ?? "")) ?? false;
}

class Attempts {
  readonly all: Tried[] = [];
  readonly #candidates = new Map<string, Recipe>();
  readonly #rest: AsyncGenerator<Recipe>;

  constructor(private readonly choice: RecipeChoice) {
    this.#rest = candidateRecipes(choice);
  }

  get best(): Tried {
    return this.all
      .filter((each) => !this.all.some((other) => isOutdone(each, other)))
      .reduce((best, each) => (isBetter(each, best) ? each : best));
  }

  /** The recipe that a repaired one began as. */
  originOf({ recipe, memory }: Tried): Recipe | undefined {
    return recipe.isRepaired ? this.#candidates.get(memory.candidate) : undefined;
  }

  /** Whether what worked at an earlier commit still does. */
  async recall(memory: Memory): Promise<boolean> {
    const { settings, site, repair } = this.choice;
    for await (const [key, candidate] of this.#eachCandidate()) {
      if (key !== memory.candidate) continue;
      const recipe = memory.repairs.reduce(
        (each, proposal) => repaired(each, proposal, settings, site.sandboxes.kind),
        candidate,
      );
      await this.#tryWhole(recipe, memory);
      await this.tryUsualCommand();
      return isUsable(this.best) && (memory.isSettled || !repair);
    }
    return false;
  }

  async tryCandidates(): Promise<void> {
    for await (const [candidate, recipe] of this.#eachCandidate()) {
      // A recipe that works is given up only for a fuller one from the same source.
      const working = this.all.find(({ fault, leftOut }) => fault === null && leftOut.size === 0);
      if (working && (isComplete(working) || working.recipe.source !== recipe.source)) return;
      if (working && !providesMore(recipe, working.recipe)) continue;
      if (this.all.some((each) => failsToInstall(recipe, each))) continue;
      const isNew = !this.all.some((each) => keyOf(each.recipe) === candidate);
      if (isNew && isComplete(await this.#tryWhole(recipe, { candidate, repairs: [], isSettled: false }))) return;
    }
  }

  /** When nothing works, CI's set-up may still serve for the detected command: part of CI's own may need what cannot be had. */
  async tryUsualCommand(): Promise<void> {
    const { recipe, memory, passed } = this.best;
    const usual = { ...recipe, test: recipe.widerTest, widerTest: null };
    const isNew = !this.all.some((each) => keyOf(each.recipe) === keyOf(usual));
    if (!isUsable(this.best) && passed > 0 && usual.test !== null && usual.test !== recipe.test && isNew)
      await this.#try(usual, memory);
  }

  /** Whether a model was asked. */
  async tryRepairs(): Promise<boolean> {
    const { repair, settings, site } = this.choice;
    let latest = this.best;
    if (!repair || !this.#mayBeRepaired(latest)) return false;
    for (let round = 1; latest.fault && round <= REPAIR_ROUNDS; round++) {
      const { recipe, environment, fault, memory } = latest;
      const { build, test } = environment;
      const open = (): ReturnType<typeof environment.open> => environment.openIdle(site.signal);
      const proposal = await repair({ failed: fault, setup: setupCommands(recipe.setup), build, test, round, open });
      if (!proposal) break;
      const changed = repaired(recipe, proposal, settings, site.sandboxes.kind);
      latest = await this.#try(changed, { ...memory, repairs: [...memory.repairs, proposal] });
      await this.#doubt(latest, proposal);
    }
    return true;
  }

  #mayBeRepaired({ fault, recipe, environment, run }: Tried): boolean {
    const { settings, graph } = this.choice;
    if (!fault) return false;
    if (environment.failedSetup) return true;
    if (recipe.test === null) return graph.main.hasTests;
    return settings.test === null || (settings.setup === null && run?.exitCode !== 0);
  }

  /** A model could make any suite pass by leaving tests out, or by printing a report. */
  async #doubt(tried: Tried, { failing_test: failing }: RecipeChange): Promise<void> {
    const { run, recipe, environment } = tried;
    if (!run || !isUsable(tried) || recipe.test === this.originOf(tried)?.test) return;
    const refuse = (problem: string): void =>
      void Object.assign(tried, { grade: -1, fault: { problem, command: recipe.test ?? "", output: run.output } });
    const { signal } = this.choice.site;
    if (run.exitCode !== null && this.all.some(({ passed, recipe }) => !recipe.isRepaired && passed > tried.passed))
      refuse("fewer tests pass than before the repair");
    else if (isSelfReported(run) && !(failing && (await reportsFailure(environment, { failing, base: run, signal }))))
      refuse(UNPROVED);
  }

  async *#eachCandidate(): AsyncGenerator<[string, Recipe]> {
    yield* [...this.#candidates];
    for (let next = await this.#rest.next(); !next.done; next = await this.#rest.next()) {
      const key = keyOf(next.value);
      if (this.#candidates.has(key)) continue;
      this.#candidates.set(key, next.value);
      yield [key, next.value];
    }
  }

  /**
   * If the recipe seems to leave tests out, its set-up is tried with the command for the whole suite too. If that does
   * not run them either, those that can run are added to the recipe's own command. Gives the last trial.
   */
  async #tryWhole(recipe: Recipe, memory: Memory): Promise<Tried> {
    const narrow = await this.#try(recipe, memory);
    const { test, widerTest } = recipe;
    if (narrow.leftOut.size === 0 || test === null || widerTest === null) return narrow;
    const tryWith = (command: string | null): Promise<Tried> =>
      this.#try({ ...recipe, test: command, widerTest: null }, memory);

    const isOnlySlow = narrow.isSlow && narrow.passed > 0;
    const wide = widerTest === test || isOnlySlow ? narrow : await tryWith(widerTest);
    const areOnlyFixtures = !wide.isSlow && !passesLeftOut(narrow, wide);
    if (wide !== narrow && isUsable(wide) && (isOutdone(narrow, wide) || areOnlyFixtures)) return wide;

    const { runSuite, alone, setUp } = this.choice;
    const rest = await commandForRest({ command: widerTest, runners: narrow.run?.runners ?? [] }, [...narrow.leftOut], {
      tree: this.#tree,
      run: async (command) => (await runSuite?.(alone(await setUp({ ...recipe, test: command })))) ?? null,
    });
    // They go first, so that even the trial of a slow suite sees them.
    return rest === null ? wide : tryWith(allOf([rest, test]));
  }

  async #try(recipe: Recipe, memory: Memory): Promise<Tried> {
    const environment = await this.choice.setUp(recipe);
    const trial = await this.#measure(environment);
    const tried = { recipe, environment, memory, ...trial, leftOut: new Set(await this.#leftOutBy(recipe, trial)) };
    // A repair that does not work is never used, however near it came.
    if (recipe.isRepaired && !isUsable(tried)) tried.grade = -1;
    this.all.push(tried);
    return tried;
  }

  async #leftOutBy(
    { test, widerTest }: Recipe,
    { run, ...trial }: RecipeTrial & Pick<Tried, "run">,
  ): Promise<string[]> {
    if (test === null || widerTest === null || !run || !isUsable(trial)) return [];
    const { folder, ecosystem } = this.choice.graph.main;
    const sources = folder.matching(ecosystem.sources).map((path) => folder.fromRoot(path));
    return leftOutBy({ command: test, run }, sources.filter(isRunnableTest), this.#tree);
  }

  get #tree(): ReadableTree {
    const { graph, syntax } = this.choice;
    return { paths: graph.root.paths, text: (path) => graph.root.text(path), syntax };
  }

  async #measure(environment: ProjectEnvironment): Promise<RecipeTrial & Pick<Tried, "run">> {
    const { runSuite, alone, settings, site } = this.choice;
    if (environment.failedSetup) return { ...failedToSetUp(environment.failedSetup), run: null };
    // With both configured there is nothing to choose, and the baseline is taken while the agents begin.
    if (!runSuite || (settings.setup !== null && settings.test !== null)) return { ...UNTRIED, run: null };
    try {
      const run = await runSuite(alone(environment));
      const hasNoTests =
        run?.cases.length === 0 &&
        run.builds.every(({ passed }) => passed) &&
        !trackedFiles(site.sources).some(({ path }) => isTestFile(path));
      // A runner that finds no test where there is none may still prove a patch that brings the first.
      return { ...(hasNoTests && run.exitCode === 0 ? UNTRIED : trialOf(environment.test, run)), run };
    } catch (error) {
      if (!(error instanceof StartFailure) || settings.start !== null) throw error;
      return { fault: { ...error.step, problem: "a service does not start" }, passed: 0, grade: -1, run: null };
    }
  }
}
