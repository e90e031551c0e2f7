import { everyOne } from "../../core/shell.js";
import { type Call, type CiJob, callsOfKind, commandFrom, valuesOf } from "../ci-job.js";
import type { PackageScript } from "../ci-rules.js";
import type { ProjectPlan } from "../ecosystem.js";
import type { Folder } from "../folder.js";
import { type Package, readPackage } from "./package.js";
import { kindOf, type PackageScriptStep, stepsOf, withoutWatching } from "./scripts.js";
import { testsOf } from "./tests.js";

const MANAGERS = /^(npm|pnpm|yarn|bun)$/;
const QUIET = /^(-s|--silent|--if-present|--ignore-scripts|--)$/;
/** A script that only runs another with coverage. */
const MEASURES = /^(?:nyc|c8|istanbul)\b.* (?:npm|pnpm|yarn)(?: run)? ([\w:-]+)$/;
/** Folders of built code that some projects commit. */
const COMMITTED_BUILD = "{dist,build,lib}/**/*.{js,cjs,mjs}";

/** The script of this folder's package.json that a command runs, or the installed program that it starts. */
export async function packageScriptOf(words: string[], folder: Folder): Promise<PackageScript | null> {
  if (!MANAGERS.test(words[0] ?? "") && words.slice(0, 2).join(" ") !== "node --run") return null;
  const pkg = await readPackage(folder, ".");
  const name = scriptName(words, pkg);
  if (name === null) return null;
  const steps = stepsOf(pkg, name);
  const kinds = steps.map(kindOf);
  const commands = steps.map(({ command }) => command);
  const isSideline = /\b(perf|bench\w*|size|docs?)\b/.test(name);
  if (isSideline || (kinds.includes("browser") && !kinds.includes("runner")))
    return { name, commands, kind: "ignored" };
  if (kinds.includes("runner") || name === "test") return { name, commands, kind: "test" };
  if (/^(build|compile)/.test(name)) return { name, commands, kind: "build" };
  return { name, commands, kind: kinds.includes("check") && !kinds.includes("other") ? "check" : null };
}

function scriptName([, ...words]: string[], pkg: Package): string | null {
  const [name = ""] = words.filter((word) => !QUIET.test(word) && !/^(run|run-script|--run)$/.test(word));
  if (name === "t") return "test";
  if (!Object.hasOwn(pkg.scripts, name)) return null;
  return MEASURES.exec(pkg.scripts[name] ?? "")?.[1] ?? name;
}

function scriptCalledBy(call: Call, folder: Folder, pkg: Package): string | null {
  return call.folder === folder.path && MANAGERS.test(call.words[0]?.value ?? "")
    ? scriptName(valuesOf(call), pkg)
    : null;
}

/** The plan's tests and build, as the project's CI has them. */
export function asInCi(
  detected: Pick<ProjectPlan, "test" | "build">,
  { job, folder, pkg, manager }: { job: CiJob; folder: Folder; pkg: Package; manager: string },
): Pick<ProjectPlan, "test" | "build"> {
  const calls = callsOfKind(job, "test");
  const names = calls.map((call) => scriptCalledBy(call, folder, pkg));
  const runs = (name: string): string[] =>
    stepsOf(pkg, name).flatMap((step) => (kindOf(step) === "runner" ? runnerLine(step.command) : []));
  const usual = runs("test");
  const parts = calls.flatMap((call, index) => {
    const name = names[index];
    const lines = name ? runs(name) : [runnerLine(call.command)];
    const words = valuesOf(call);
    const hasArguments =
      name && words.slice(words.indexOf(name) + 1).some((word) => !QUIET.test(word)) && words.includes(name);
    const own = name && !hasArguments ? testsOf(folder, pkg, manager, [name]) : null;
    const isUsual = !hasArguments && (name === "test" || (lines.length > 0 && lines.join() === usual.join()));
    if (isUsual && detected.test) return { command: commandFrom(folder.path, call, detected.test), build: [] };
    if (name && /cov/.test(name) && names.includes("test")) return [];
    return {
      command: commandFrom(folder.path, call, own?.command ?? withoutWatching(call.command)),
      build: own?.build ?? [],
    };
  });
  // Tests that load committed output would go on passing without the build, and never see a patch.
  const buildsMatter = folder.hasAny(COMMITTED_BUILD) && folder.hasAny("src/**") && detected.build.length === 0;
  const builds = buildsMatter ? callsOfKind(job, "build").map((call) => commandFrom(folder.path, call)) : [];
  const ownBuild = stepsOf(pkg, "build").map(({ command }) => command);
  const mayBuild = (step: PackageScriptStep): boolean =>
    kindOf(step) === "build" ||
    ownBuild.includes(step.command) ||
    (kindOf(step) === "other" && /\bbuild\b/.test(step.command));
  // Tests that seem to import the built package may be given its source by an alias. CI shows that by not building.
  const isNeverBuilt =
    callsOfKind(job, "build", "prepare").length === 0 &&
    !["install", "postinstall", "prepare", "prepublish"].some((hook) =>
      stepsOf(pkg, hook).some((step) => !/husky|hooks?\b|lefthook/.test(step.command)),
    ) &&
    !names.some((name) => name && stepsOf(pkg, name).some(mayBuild));
  const needed = isNeverBuilt ? [] : detected.build;
  return {
    test: everyOne([...new Set(parts.map(({ command }) => command))]),
    build: [...new Set([...needed, ...builds, ...parts.flatMap(({ build }) => build)])],
  };
}

/** A runner's call, less what does not change which tests run. */
function runnerLine(command: string): string {
  return command.replace(/^(nyc|c8)( -\S+)* | --(coverage\S*|ci|run|reporters?=\S+)| run\b/g, "");
}

/** The package's scripts that its CI runs, and the linters that CI calls itself. */
export function checkedInCi(job: CiJob, folder: Folder, pkg: Package): { scripts: string[]; commands: string[] } {
  const calls = [...(job.checks ?? []), ...callsOfKind(job, "test")];
  const scriptOf = (call: Call): string | null => scriptCalledBy(call, folder, pkg);
  return {
    scripts: calls.flatMap((call) => scriptOf(call) ?? []),
    commands: (job.checks ?? []).flatMap((call) =>
      scriptOf(call) === null && call.folder === folder.path && call.words.length > 0 ? call.command : [],
    ),
  };
}
