import type { Config } from "../core/config/schema.js";
import type { Check, Formatter } from "../core/environment.js";
import type { DependencyResolver, EnvironmentPlan } from "../core/environment-plan.js";
import { INSTALLED_FROM, onlyInstalls } from "../ecosystems/packages.js";
import type { Variables } from "./commands.js";

export interface Setup {
  origin: "detected" | "configured" | "repaired";
  /** Detected commands, and written ones that only call a package manager. The manifests decide their result. */
  install: string[];
  /** Commands that a person or a model wrote, which may read anything. */
  custom: string[];
  /** Written commands that only build the source. They run for each commit, and before each judging. */
  compile: string[];
  /** Detected commands for each commit. */
  refresh: string[];
  notes: string[];
}

/** The detected plan with the repository's settings laid over it. */
export interface Recipe {
  image: string;
  setup: Setup;
  manifests: string[];
  variables: Variables;
  warmUp: string[];
  start: string[];
  build: string[];
  buildIsDetected: boolean;
  test: string | null;
  format: Formatter[];
  checks: Check[];
  resolvers: DependencyResolver[];
  /** Where a maintainer lets a patch's new dependencies come from. */
  hosts: string[];
  notes: string[];
}

export const OPENHANDS_SETUP = ".openhands/setup.sh";

const COMPILES =
  /^((npm|pnpm|yarn)( -r)?( run)? (build|compile)[\w:-]*|(npx )?tsc( [\w./ -]+)?|make( -j ?\d*| all| build)*|python3? setup\.py build_ext[\w -]*)$/;
const COPYING_PIP =
  /(\bpip3? install(?: [^\n;&|]*?)?)(?<! -e| --editable| -f| --find-links| -t| --target) (["']?\.\/?(?:\[[\w, -]+\])?["']?)(?=$|[\s;&|])/g;

export function makeRecipe(plan: EnvironmentPlan, settings: Config["environment"], hasOpenHandsSetup: boolean): Recipe {
  const configured = listOf(settings.setup);
  const tests = listOf(settings.test);
  const detectedVariables = Object.entries(plan.env);
  return {
    image: settings.image ?? plan.image,
    setup: configured
      ? writtenSetup("configured", configured)
      : {
          origin: "detected",
          install: plan.setup,
          custom: hasOpenHandsSetup ? [`bash ${OPENHANDS_SETUP}`] : [],
          compile: [],
          refresh: plan.refresh,
          notes: [],
        },
    manifests: configured ? [...plan.manifests, ...INSTALLED_FROM] : plan.manifests,
    variables: [
      ...(configured ? withoutVirtualenv(detectedVariables) : detectedVariables),
      ...Object.entries(settings.env),
    ],
    warmUp: plan.warmUp,
    start: listOf(settings.start) ?? [],
    build: listOf(settings.build) ?? plan.build,
    buildIsDetected: settings.build === null,
    test: tests ? allOf(tests) : plan.test,
    format: listOf(settings.format)?.map((command) => ({ command, files: ["**"] })) ?? plan.format,
    checks: listOf(settings.checks)?.map((command) => ({ command, files: ["**"] })) ?? plan.checks,
    resolvers: plan.resolvers,
    hosts: settings.hosts,
    notes: plan.notes,
  };
}

/**
 * For a project beside the main one, for which the settings were written. It keeps its detected commands. Where it
 * `shares` the main one's image, it gets the configured set-up, services and build too, which may be for all.
 */
export function makeOtherRecipe(plan: EnvironmentPlan, settings: Config["environment"], shares: boolean): Recipe {
  const configured = listOf(settings.setup);
  const isSetUp = shares && configured !== null;
  const recipe = makeRecipe(
    configured?.length === 0 ? { ...plan, setup: [] } : plan,
    {
      ...settings,
      image: shares ? settings.image : null,
      setup: null,
      start: shares ? settings.start : null,
      build: isSetUp || listOf(settings.build)?.length === 0 ? settings.build : null,
      format: settings.format === null ? null : [],
      checks: settings.checks === null ? null : [],
    },
    false,
  );
  return isSetUp ? { ...recipe, setup: { ...recipe.setup, custom: configured } } : recipe;
}

export function writtenSetup(origin: "configured" | "repaired", written: string[]): Setup {
  const editable = written.map((command) => command.replace(COPYING_PIP, "$1 -e $2"));
  const custom = editable.flatMap(plainSteps);
  const compile: string[] = [];
  while (COMPILES.test(custom.at(-1) ?? "")) compile.unshift(...custom.splice(-1));
  const install: string[] = [];
  while (onlyInstalls(custom[0] ?? "")) install.push(...custom.splice(0, 1));
  const notes = editable.some((command, index) => command !== written[index])
    ? ["Set-up's `pip install .` was run with `-e`, so that tests import the work tree and not a copy of it."]
    : [];
  return { origin, install, custom, compile, refresh: [], notes };
}

/** Parts `a && b` where no step can change the shell for the next. */
function plainSteps(command: string): string[] {
  const steps = command.split(/&&|\n/).map((step) => step.trim());
  const plain = steps.every((step) => /^(npm|npx|pnpm|yarn|corepack|pip3?|python3?|uv|make) ?[\w ./:=@-]*$/.test(step));
  return plain ? steps : [command];
}

/**
 * A missing folder on the PATH does no harm, but a variable that names a missing virtualenv does. Configured set-up
 * that makes one most likely makes `.venv`.
 */
function withoutVirtualenv(variables: Variables): Variables {
  const kept = variables.filter(([name]) => !["VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"].includes(name));
  return kept.length === variables.length ? kept : [["PATH", "$ROOT/.venv/bin:$PATH"], ...kept];
}

function listOf(commands: string | string[] | null): string[] | null {
  return typeof commands === "string" ? [commands] : commands;
}

/** One command that runs them all, and fails if any did. */
function allOf(commands: string[]): string | null {
  if (commands.length < 2) return commands[0] ?? null;
  return ["failed=0", ...commands.map((command) => `(\n${command}\n) || failed=1`), '[ "$failed" = 0 ]'].join("\n");
}
