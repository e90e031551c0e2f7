import { z } from "zod";
import type { Formatter } from "../../../../core/environment.js";
import type { Folder } from "../folder.js";
import { habitsOf } from "../habits.js";
import { versionNumber } from "../pinned-version.js";
import { iniSection, type PythonProject } from "./project.js";
import { REQUIREMENT_FILES } from "./requirements.js";

export interface Tools {
  format: Formatter[];
  checks: string[];
  /** The packages behind them, each with the version that the repository pins. */
  packages: { name: string; specifier: string }[];
}

const preCommitSchema = z.object({
  repos: z.array(z.object({ repo: z.string(), rev: z.coerce.string().optional() })).catch([]),
});

export async function toolsOf(folder: Folder, root: Folder, project: PythonProject): Promise<Tools> {
  const { tool } = project.pyproject;
  const habits = await habitsOf([folder, root]);
  const ini = `${project.setupCfg}\n${project.tox}`;
  const ruffSettings = `${project.metadata}\n${(await folder.sample(["ruff.toml", ".ruff.toml"])).join("\n")}`;
  const ruffFormats = /\bruff[ -]format\b/.test(habits) || /^\[(tool\.ruff\.)?format\]/m.test(ruffSettings);
  const mypyFiles = /^files *=/m.test(`${project.metadata}\n${await folder.text("mypy.ini")}`);
  const runs = (name: string): boolean =>
    name in tool || new RegExp(`(id: |psf/)${name}\\b|\\b${name} (--|\\.)`).test(habits);
  const formatters = [
    runs("isort") && "isort --filter-files {files}",
    ruffFormats && "ruff format --force-exclude {files}",
    !ruffFormats && runs("black") && "black --quiet {files}",
  ].filter((command) => command !== false);
  const checks = [
    ("ruff" in tool || folder.hasAny("{,.}ruff.toml") || /\bruff check\b|id: ruff(-check)?$/m.test(habits)) &&
      "ruff check --no-fix",
    (folder.has(".flake8") || iniSection(ini, "flake8") !== "") && "flake8",
    ("mypy" in tool || folder.hasAny("{,.}mypy.ini") || iniSection(ini, "mypy") !== "") &&
      (mypyFiles ? "mypy" : `mypy ${folder.hasAny("src/**/*.py") ? "src" : "."}`),
  ].filter((command) => command !== false);
  const names = [...new Set([...formatters, ...checks].map((command) => command.replace(/ .*/, "")))];
  const { repos } = await root.parse(".pre-commit-config.yaml", "yaml", preCommitSchema);
  const listed = [project.metadata, ...(await folder.sample(folder.matching(REQUIREMENT_FILES)))].join("\n");
  const packages = names.map((name) => {
    const hook = repos.find(({ repo }) => new RegExp(`/(mirrors-)?${name}(-pre-commit.*|\\.git)?$`, "i").test(repo));
    const version = listed.match(new RegExp(`(?:^|["' ])${name} *== *([\\w.]+)`, "m"))?.[1] ?? versionNumber(hook?.rev);
    return { name, specifier: version ? `${name}==${version}` : name };
  });
  return { format: formatters.map((command) => ({ command, files: ["**/*.py", "**/*.pyi"] })), checks, packages };
}
