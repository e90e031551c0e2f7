import type { Check, Formatter } from "../../core/environment.js";
import type { Folder } from "../folder.js";
import { habitsOf } from "../habits.js";
import { versionNumber } from "../pinned-version.js";
import { checksOf, preCommitSchema } from "./checks.js";
import type { PythonProject } from "./project.js";
import { REQUIREMENT_FILES } from "./requirements.js";

export interface Tools {
  format: Formatter[];
  checks: Check[];
  /** The packages behind them, each with the version that the repository pins. */
  packages: { name: string; specifier: string }[];
}

export async function toolsOf(folder: Folder, root: Folder, project: PythonProject): Promise<Tools> {
  const { tool } = project.pyproject;
  const habits = await habitsOf([folder, root]);
  const ruffSettings = `${project.metadata}\n${(await folder.sample(["ruff.toml", ".ruff.toml"])).join("\n")}`;
  const ruffFormats = /\bruff[ -]format\b/.test(habits) || /^\[(tool\.ruff\.)?format\]/m.test(ruffSettings);
  const runs = (name: string): boolean =>
    name in tool || new RegExp(`(id: |psf/)${name}\\b|\\b${name} (--|\\.)`).test(habits);
  const formatters = [
    runs("isort") && "isort --filter-files {files}",
    ruffFormats && "ruff format --force-exclude {files}",
    !ruffFormats && runs("black") && "black --quiet {files}",
  ].filter((command) => command !== false);
  const hooks = await root.parse(".pre-commit-config.yaml", "yaml", preCommitSchema);
  const checks = await checksOf(folder, project, habits, hooks);
  const commands = [...formatters, ...checks.map(({ command }) => command)];
  const names = [...new Set(commands.map((command) => command.replace(/ .*/, "")))];
  const { repos } = hooks;
  const listed = [project.metadata, ...(await folder.sample(folder.matching(REQUIREMENT_FILES)))].join("\n");
  const packages = names.map((name) => {
    const hook = repos.find(({ repo }) => new RegExp(`/(mirrors-)?${name}(-pre-commit.*|\\.git)?$`, "i").test(repo));
    // A hook may be pinned to a commit, whose hash is no version.
    const release = hook?.rev?.includes(".") ? versionNumber(hook.rev) : undefined;
    const version = listed.match(new RegExp(`(?:^|["' ])${name} *== *([\\w.]+)`, "m"))?.[1] ?? release;
    return { name, specifier: version ? `${name}==${version}` : name };
  });
  return { format: formatters.map((command) => ({ command, files: ["**/*.py", "**/*.pyi"] })), checks, packages };
}
