import type { Environment, FailedStep } from "../core/environment.js";
import type { Testbed } from "./testbed.js";

/** A project that a patch could affect. */
export interface TestedProject {
  folder: string;
  /** As the base has it, and with the dependencies that the patch declares. */
  before: Environment;
  after: Environment;
  /** Why its tests cannot be run, if it has some and they cannot. */
  untested?: string | null;
}

export type ProjectsOfTree =
  /** `tree` has the updated lockfiles. */
  { kind: "ready"; tree: string; projects: TestedProject[] } | { kind: "failed"; step: FailedStep };

/** Sets up each project that a tree could affect, with its dependencies. The project of the first of `tests` is first. */
export async function projectsOf(testbed: Testbed, proposed: string, tests: string[]): Promise<ProjectsOfTree> {
  const { repository, base, signal } = testbed;
  const changed = (await repository.changes(base, proposed)).map(({ path }) => path);
  const projects: TestedProject[] = [];
  let tree = proposed;
  for (const { folder, environment, untested } of await testbed.environment.projectsFor(
    [...tests, ...changed],
    signal,
  )) {
    const resolution = await environment.withDependencies(tree, signal);
    if (resolution.kind === "failed") return resolution;
    if (resolution.kind === "resolved") tree = resolution.tree;
    const after = resolution.kind === "resolved" ? resolution.environment : environment;
    projects.push({ folder, before: environment, after, untested });
  }
  return { kind: "ready", tree, projects };
}
