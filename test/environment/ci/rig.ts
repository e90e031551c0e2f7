import { execFileSync } from "node:child_process";
import { stringify } from "yaml";
import { configSchema } from "../../../src/core/config/schema.js";
import { candidateRecipes } from "../../../src/environment/candidates.js";
import { detectProjects } from "../../../src/environment/detect/detect.js";
import { readOperatorEnvironment } from "../../../src/environment/operator.js";
import { type Recipe, setupCommands } from "../../../src/environment/recipe.js";
import { findSources } from "../../../src/environment/sources.js";
import { makeRepository } from "../../support/git.js";
import { testSandboxes } from "../../support/sandboxes.js";
import { asFiles, type Fixture } from "../detect/plan.js";
import { cacheOf, signal, syntax } from "../rig.js";

const sandboxes = testSandboxes("none");

/** A job on Linux. A step that is a string is a script. */
export function job(steps: (string | object)[], more: object = {}) {
  return { "runs-on": "ubuntu-latest", steps: steps.map((run) => (typeof run === "string" ? { run } : run)), ...more };
}

export function workflow(jobs: object, on: unknown = ["push", "pull_request"], name = "ci") {
  return { [`.github/workflows/${name}.yml`]: stringify({ on, jobs }) };
}

/** Every recipe for a new repository of these files, in order. Throws unless bash can parse each command. */
export async function recipesFor(fixture: Fixture, env: NodeJS.ProcessEnv = {}) {
  const { repository, head: commit, dir } = makeRepository(asFiles(fixture));
  const operator = readOperatorEnvironment(env);
  const checkout = { repository, commit, branch: "main", trustedCommit: commit, submodule: async () => null };
  const { sources } = await findSources(checkout);
  const access = operator.accessFor("acme/shop");
  const recipes: Recipe[] = [];
  for await (const recipe of candidateRecipes({
    site: { repository: "acme/shop", sandboxes, commit, sources, access, setupSeconds: 300, signal },
    graph: await detectProjects(repository, commit),
    settings: configSchema.parse({}).environment,
    operator,
    syntax,
    cache: cacheOf(dir),
  })) {
    const commands = [...recipe.provision, ...setupCommands(recipe.setup), ...recipe.build, recipe.test ?? ""];
    execFileSync("bash", ["-n"], { input: commands.join("\n") });
    recipes.push(recipe);
  }
  return recipes as [Recipe, ...Recipe[]];
}
