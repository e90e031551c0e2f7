import type { Environment, Formatter, Project, Resolution } from "../core/environment.js";
import { code } from "../core/markdown/safe.js";
import type { ProjectGraph } from "./detect/graph.js";
import type { DetectedProject } from "./detect/projects.js";
import type { ProjectEnvironment } from "./project-environment.js";
import { projectOfCommand } from "./routing.js";
import { shortKey } from "./snapshots.js";
import { spanningSandbox } from "./spanning-sandbox.js";

export interface ReadyProject {
  environment: ProjectEnvironment;
  untested: Project["untested"];
}

interface Parts {
  graph: ProjectGraph;
  main: ProjectEnvironment;
  /** A configured build or check runs with the main project, and may be about any file. */
  mainIsAlwaysAffected: boolean;
  otherFormatters: Formatter[];
  changedIn(tree: string): Promise<string[]>;
  setUpOther(project: DetectedProject): Promise<ReadyProject>;
}

/** The projects that have a patch's dependencies installed. */
type Resolved = ReadonlyMap<DetectedProject, ProjectEnvironment>;

/** Joins the projects' environments into the repository's. */
export function repositoryEnvironment(parts: Parts): Environment {
  const { graph, main } = parts;
  const started = new Map([[graph.main, Promise.resolve<ReadyProject>({ environment: main, untested: null })]]);
  const projects = graph.projects.map(({ folder, plan }, index) => {
    const { build, test } = index === 0 ? main : plan;
    return { folder: folder.path, build, test };
  });

  async function ready(project: DetectedProject, resolved: Resolved, signal: AbortSignal): Promise<ReadyProject> {
    signal.throwIfAborted();
    const pending = started.get(project) ?? parts.setUpOther(project);
    started.set(project, pending);
    // An outage may be over by the next call.
    pending.catch(() => started.delete(project));
    const { environment, untested } = await pending;
    return { environment: resolved.get(project) ?? environment, untested };
  }

  async function affectedBy(paths: string[]): Promise<DetectedProject[]> {
    return [...new Set([...(await graph.affectedBy(paths)), ...(parts.mainIsAlwaysAffected ? [graph.main] : [])])];
  }

  /** `scope` gives the projects that the environment answers for, of those that a tree could affect. */
  function linked(
    { resolve: _, openIdle: __, ...own }: ProjectEnvironment,
    resolved: Resolved,
    scope: (tree: string) => Promise<DetectedProject[]>,
    again: (resolved: Resolved) => Environment,
  ): Environment {
    return {
      ...own,
      projects,
      projectsFor: (paths, signal) => projectsFor(paths, resolved, signal),
      async withDependencies(proposed, signal): Promise<Resolution> {
        const next = new Map(resolved);
        let tree = proposed;
        let isChanged = false;
        for (const project of await scope(proposed)) {
          const result = await (await ready(project, resolved, signal)).environment.resolve(tree, signal);
          if (!result) continue;
          if ("failed" in result) return { kind: "failed", step: result.failed };
          next.set(project, result.environment);
          [tree, isChanged] = [result.tree, true];
        }
        return isChanged ? { kind: "resolved", tree, environment: again(next) } : { kind: "unchanged" };
      },
    };
  }

  function ofProject(project: DetectedProject, own: ProjectEnvironment, resolved: Resolved): Environment {
    const again = (next: Resolved): Environment => ofProject(project, next.get(project) ?? own, next);
    return linked(own, resolved, async () => [project], again);
  }

  async function projectsFor(paths: string[], resolved: Resolved, signal: AbortSignal): Promise<Project[]> {
    const found: Project[] = [];
    for (const project of await affectedBy(paths)) {
      const { environment, untested } = await ready(project, resolved, signal);
      found.push({ folder: project.folder.path, environment: ofProject(project, environment, resolved), untested });
    }
    for (const folder of graph.addedBy(paths)) {
      const own = nothingToRun(main, folder);
      const environment: Environment = linked(
        own,
        resolved,
        async () => [],
        () => environment,
      );
      const untested = `The patch adds a project in ${code(folder)}. Only the base is ever set up, so its tests did not run.`;
      found.push({ folder, environment, untested });
    }
    return found;
  }

  function ofRepository(resolved: Resolved): Environment {
    const own = resolved.get(graph.main) ?? main;
    if (graph.projects.length === 1) return ofProject(graph.main, own, resolved);
    const whole: ProjectEnvironment = {
      ...own,
      // A step of the build may be sent to another project's sandbox.
      buildReuse: undefined,
      format: [...own.format, ...parts.otherFormatters],
      open: async (signal) =>
        spanningSandbox(await own.open(signal), {
          placeOf(command) {
            const project = projectOfCommand(command, graph.projects);
            return project === graph.main ? undefined : project;
          },
          open: async (project) => (await ready(project, resolved, signal)).environment.open(signal),
        }),
    };
    const scope = async (tree: string): Promise<DetectedProject[]> => affectedBy(await parts.changedIn(tree));
    return linked(whole, resolved, scope, ofRepository);
  }

  return ofRepository(new Map());
}

/** For a project that cannot be set up. Its sandboxes are the main project's. */
export function nothingToRun(main: ProjectEnvironment, folder: string): ProjectEnvironment {
  const commands = { setup: [], build: [], test: null, format: [], checks: [] };
  return {
    ...main,
    ...commands,
    key: shortKey([main.key, folder]),
    failedSetup: null,
    notes: [],
    resolve: async () => null,
  };
}
