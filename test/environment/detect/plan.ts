import { execFileSync } from "node:child_process";
import { detectEnvironment } from "../../../src/environment/detect/detect.js";
import { makeRepository } from "../../support/git.js";

/** An object is written as JSON. */
export type Fixture = Record<string, string | object>;

export function asFiles(fixture: Fixture) {
  const entries = Object.entries(fixture);
  return Object.fromEntries(
    entries.map(([path, value]) => [path, typeof value === "string" ? value : JSON.stringify(value)]),
  );
}

/** The plan for a new repository of these files. Throws unless bash can parse every command in it. */
export async function planFor(fixture: Fixture) {
  const { repository, head } = makeRepository(asFiles(fixture));
  const plan = await detectEnvironment(repository, head);
  const others = [...plan.format, ...plan.checks, ...plan.resolvers].map(({ command }) => command);
  const commands = [...plan.setup, ...plan.refresh, ...plan.warmUp, ...plan.build, plan.test ?? "", ...others];
  execFileSync("bash", ["-n"], { input: commands.join("\n") });
  return plan;
}
