import type { Config } from "../core/config/schema.js";
import type { Check, Formatter } from "../core/environment.js";
import type { DependencyResolver, EnvironmentPlan, Runtime } from "../core/environment-plan.js";
import type { SandboxKind } from "../core/ports/sandbox.js";
import { INSTALLED_FROM, onlyInstalls } from "../ecosystems/packages.js";
import { RUNTIME_HOME } from "../ecosystems/runtime.js";
import type { Additions } from "./ci/plans.js";
import type { OrderedVariables } from "./commands.js";
import { PACKAGE_VARIABLES, unpackPackages } from "./system-packages.js";

export interface Setup {
  origin: "detected" | "configured" | "repaired";
  /** Detected commands, and written ones that only call a package manager. The manifests decide their result. */
  install: string[];
  /** Commands that a person or a model wrote, which may read anything. */
  custom: string[];
  /** Steps of a workflow, and a model's additions. They come last, and get no secrets. */
  unprivileged: string[];
  /** Written commands that only build the source. They run for each commit, and before each judging. */
  compile: string[];
  /** Detected commands for each commit. */
  refresh: string[];
  notes: string[];
}

/** The detected plan with the repository's settings laid over it. */
export interface Recipe {
  /** Where the project itself says to do this, as Markdown. Null for a guess. */
  source: string | null;
  isRepaired: boolean;
  image: string;
  /** Only for a sandbox without images. */
  runtime: Runtime | null;
  /** Debian packages. Only Docker installs them. */
  packages: string[];
  /** Commands that come before set-up, and give it the runtime and the packages. */
  provision: string[];
  setup: Setup;
  manifests: string[];
  variables: OrderedVariables;
  /** Further variables for all that comes after set-up. */
  testVariables: OrderedVariables;
  warmUp: string[];
  start: string[];
  build: string[];
  buildIsDetected: boolean;
  unaffectedBy: Record<string, string[]>;
  test: string | null;
  /** Set where `test` may run only part of the suite: the detected command for all of it, or else `test` again. */
  widerTest: string | null;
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

export function makeRecipe(
  plan: EnvironmentPlan,
  settings: Config["environment"],
  { hasOpenHandsSetup, kind }: { hasOpenHandsSetup: boolean; kind: SandboxKind },
): Recipe {
  const configured = listOf(settings.setup);
  const tests = listOf(settings.test);
  const detectedVariables = Object.entries(plan.env);
  const runtime = kind === "docker" ? null : (plan.runtime ?? null);
  const recipe: Recipe = {
    source: null,
    isRepaired: false,
    image: settings.image ?? plan.image,
    runtime,
    packages: [],
    provision: runtime ? [ensureRuntime(runtime)] : [],
    setup: configured
      ? writtenSetup("configured", configured)
      : {
          origin: "detected",
          install: plan.setup,
          custom: hasOpenHandsSetup ? [`bash ${OPENHANDS_SETUP}`] : [],
          unprivileged: [],
          compile: [],
          refresh: plan.refresh,
          notes: [],
        },
    manifests: configured ? [...plan.manifests, ...INSTALLED_FROM] : plan.manifests,
    testVariables: [],
    variables: [
      ...(runtime ? RUNTIME_VARIABLES : []),
      ...(configured ? withoutVirtualenv(detectedVariables) : detectedVariables),
      ...Object.entries(settings.env),
    ],
    warmUp: plan.warmUp,
    start: listOf(settings.start) ?? [],
    build: listOf(settings.build) ?? plan.build,
    buildIsDetected: settings.build === null,
    unaffectedBy: plan.unaffectedBy ?? {},
    test: tests ? allOf(tests) : plan.test,
    widerTest: null,
    format: listOf(settings.format)?.map((command) => ({ command, files: ["**"] })) ?? asDetected(plan.format),
    checks: listOf(settings.checks)?.map((command) => ({ command, files: ["**"] })) ?? plan.checks,
    resolvers: plan.resolvers,
    hosts: settings.hosts,
    notes: plan.notes,
  };
  return withPackages(recipe, settings.packages ?? [], kind);
}

export function asDetected(formatters: Formatter[]): Formatter[] {
  return formatters.map((formatter) => ({ ...formatter, isDetected: true }));
}

const RUNTIME_VARIABLES: OrderedVariables = [["PATH", `${RUNTIME_HOME}/bin:$PATH`]];

/** A runtime that cannot be had does not stop set-up, since the machine's own may do. */
function ensureRuntime({ check, sources }: Runtime): string {
  const tries = sources.map((source) => `{ rm -rf "${RUNTIME_HOME}"; (cd && ${source}); }`);
  return [check, ...tries, `rm -rf "${RUNTIME_HOME}"`].join(" || ");
}

export function withPackages(recipe: Recipe, names: string[], kind: SandboxKind): Recipe {
  if (names.length === 0) return recipe;
  const packages = [...new Set([...recipe.packages, ...names])];
  if (kind !== "docker") return { ...recipe, packages };
  const variables = recipe.packages.length > 0 ? recipe.variables : [...PACKAGE_VARIABLES, ...recipe.variables];
  return { ...recipe, packages, provision: [unpackPackages(packages)], variables };
}

/** The recipe with what the project's CI adds, except where the settings speak. */
export function withAdditions(
  recipe: Recipe,
  { packages, fetch, start, env }: Additions,
  settings: Config["environment"],
  kind: SandboxKind,
): Recipe {
  const isOwnSetup = settings.setup === null;
  const added: Recipe = {
    ...recipe,
    setup: { ...recipe.setup, unprivileged: isOwnSetup ? fetch : [] },
    start: isOwnSetup && settings.start === null ? start : recipe.start,
    testVariables: Object.entries(env).filter(([name]) => !(name in settings.env)),
  };
  return withPackages(added, isOwnSetup && settings.packages === null ? packages : [], kind);
}

export function setupCommands({ install, custom, unprivileged, compile }: Setup): string[] {
  return [...install, ...custom, ...unprivileged, ...compile];
}

/**
 * For a project beside the main one, for which the settings were written. It keeps its detected commands. Where it
 * `shares` the main one's image, it gets the configured set-up, services and build too, which may be for all.
 */
export function makeOtherRecipe(
  plan: EnvironmentPlan,
  settings: Config["environment"],
  shares: boolean,
  kind: SandboxKind,
): Recipe {
  const configured = listOf(settings.setup);
  const isSetUp = shares && configured !== null;
  const recipe = makeRecipe(
    configured?.length === 0 ? { ...plan, setup: [] } : plan,
    {
      ...settings,
      image: shares ? settings.image : null,
      packages: shares ? settings.packages : null,
      setup: null,
      start: shares ? settings.start : null,
      build: isSetUp || listOf(settings.build)?.length === 0 ? settings.build : null,
      format: settings.format === null ? null : [],
      checks: settings.checks === null ? null : [],
    },
    { hasOpenHandsSetup: false, kind },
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
  return { origin, install, custom, unprivileged: [], compile, refresh: [], notes };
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
function withoutVirtualenv(variables: OrderedVariables): OrderedVariables {
  const kept = variables.filter(([name]) => !["VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"].includes(name));
  return kept.length === variables.length ? kept : [["PATH", "$ROOT/.venv/bin:$PATH"], ...kept];
}

function listOf(commands: string | string[] | null): string[] | null {
  return typeof commands === "string" ? [commands] : commands;
}

/** One command that runs them all, and fails if any did. */
export function allOf(commands: string[]): string | null {
  if (commands.length < 2) return commands[0] ?? null;
  return ["failed=0", ...commands.map((command) => `(\n${command}\n) || failed=1`), '[ "$failed" = 0 ]'].join("\n");
}
