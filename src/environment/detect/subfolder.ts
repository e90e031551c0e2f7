import { shellWord } from "../../core/shell.js";
import type { ProjectPlan } from "../../ecosystems/ecosystem.js";
import type { Folder } from "../../ecosystems/folder.js";

/** The plan of a project in `folder`, with its paths and commands starting from the repository's root. */
export function fromRoot(plan: ProjectPlan, folder: Folder): ProjectPlan {
  if (folder.path === ".") return plan;
  const enter = `cd ${shellWord(`./${folder.path}`)}`;
  const run = (command: string): string =>
    /[;|\n]/.test(command) ? `${enter} && { ${command}; }` : `${enter} && ${command}`;
  const paths = (list: string[]): string[] => list.map((path) => folder.fromRoot(path));
  const globPrefix = folder.path.replace(/[^\w/.-]/g, "\\$&");
  return {
    ...plan,
    setup: plan.setup.map(run),
    manifests: paths(plan.manifests),
    refresh: plan.refresh.map(run),
    warmUp: plan.warmUp.map(run),
    build: plan.build.map(run),
    unaffectedBy: Object.fromEntries(
      Object.entries(plan.unaffectedBy ?? {}).map(([command, folders]) => [run(command), paths(folders)]),
    ),
    test: plan.test && run(plan.test),
    format: plan.format.map(({ command, files }) => ({
      command: command.includes("{files}") ? command : run(command),
      files: files.map((glob) => `${globPrefix}/${glob}`),
    })),
    checks: plan.checks.map(({ command, files, unaffectedBy }) => ({
      ...(unaffectedBy && { unaffectedBy: paths(unaffectedBy) }),
      // A linter finds its settings from the folder that it runs in, and the files are named from the root.
      command: command.includes("{files}")
        ? `set -- {files}; ${run(command.replace("{files}", () => `"\${@#${shellWord(`./${folder.path}/`)}}"`))}`
        : run(command),
      files: files.map((glob) => `${globPrefix}/${glob}`),
    })),
    covered: paths(plan.covered),
    uncovered: plan.uncovered.map(({ folder: member, test }) => ({
      folder: folder.fromRoot(member),
      test: test && run(test),
    })),
    buildForOthers: plan.buildForOthers.map(run),
    resolvers: plan.resolvers.map((resolver) => ({
      manifests: paths(resolver.manifests),
      lockfiles: paths(resolver.lockfiles),
      command: run(resolver.command),
    })),
  };
}
