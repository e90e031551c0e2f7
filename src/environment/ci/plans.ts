import { DEBIAN_PACKAGE } from "../../core/environment.js";
import type { EnvironmentPlan } from "../../core/environment-plan.js";
import { everyOne } from "../../core/shell.js";
import { type Call, callsOfKind, commandFrom, valuesOf } from "../../ecosystems/ci-job.js";
import { joinSearchPaths } from "../../ecosystems/ecosystem.js";
import { CI_RULES } from "../../ecosystems/ecosystems.js";
import { wholeCheck } from "../../ecosystems/file-by-file.js";
import { code } from "../../ecosystems/folder.js";
import { isMirrorVariable } from "../../ecosystems/packages.js";
import { isProxyVariable } from "../mirrors.js";
import type { OwnJob } from "./own-job.js";
import { asLocal } from "./services.js";

/** What a project's CI adds to the plan of its ecosystem. */
export interface Additions {
  packages: string[];
  /** Steps of the workflow that need the network. */
  fetch: string[];
  start: string[];
  /** Variables for all that comes after set-up. */
  env: Record<string, string>;
}

export interface OwnPlan {
  plan: EnvironmentPlan;
  additions: Additions;
}

/** Variables that steer CI's own tools, its colours and its caches, or that set-up must decide. */
const NOT_FOR_TESTS = [
  /^(CI|HOME|TMPDIR|LD_PRELOAD|BASH_ENV|(GITHUB|RUNNER|ACTIONS)\w*|\w*COLORS?)$/,
  ...CI_RULES.flatMap(({ ownVariables = [] }) => ownVariables),
];
const FOR_SETUP = CI_RULES.flatMap(({ setupVariables = [] }) => setupVariables);

function forTests(env: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).filter(
      // Warnings differ with the compiler's version, which need not be CI's.
      ([name, value]) =>
        /^[A-Za-z_]\w*$/.test(name) &&
        !NOT_FOR_TESTS.some((pattern) => pattern.test(name)) &&
        !isMirrorVariable(name) &&
        !isProxyVariable(name) &&
        !/-D ?warnings/.test(value),
    ),
  );
}

/**
 * The job as plans, in the order to try them. The first leaves out downloads and builds that the ecosystem sees no
 * need for, since a build is repeated for every patch. The second runs them all, and the tests as they are written.
 */
export async function plansOf(
  job: OwnJob,
  planFor: (job: OwnJob) => Promise<EnvironmentPlan>,
  { isKnownEcosystem, runsServices }: { isKnownEcosystem: boolean; runsServices: boolean },
): Promise<OwnPlan[]> {
  const [first = {}, ...others] = callsOfKind(job, "test").map((call) => forTests(call.env));
  const shared = Object.entries(first).filter(([name, value]) => others.every((each) => each[name] === value));
  const env = Object.fromEntries(shared);
  const calls = job.calls.map((call): Call => {
    const own = Object.entries(forTests(call.env)).filter(
      ([name, value]) => call.kind === "fetch" || env[name] !== value,
    );
    return { ...call, env: Object.fromEntries(own) };
  });
  const base = await planFor({ ...job, calls });
  if (env.PYTHONPATH) env.PYTHONPATH = joinSearchPaths(env.PYTHONPATH, base.env.PYTHONPATH);

  const commands = (...kinds: Call["kind"][]): string[] =>
    calls.filter(({ kind }) => kinds.includes(kind)).map((call) => commandFrom(".", call, repeatable(call.command)));
  const services = job.services.map((service) => ({ ...service, local: runsServices ? asLocal(service) : null }));
  const local = services.flatMap((service) => service.local ?? []);
  const missing = services.filter((service) => !service.local).map(({ image }) => code(image));
  const notes =
    missing.length > 0
      ? [`CI's services ${missing.join(", ")} were not started. If tests need them, set \`environment.start\`.`]
      : [];
  const named = callsOfKind(job, "system").flatMap((call) =>
    valuesOf(call).slice(valuesOf(call).indexOf("install") + 1),
  );
  const packages = [...named.map((name) => name.replace(/=.*/, "")), ...local.flatMap((each) => each.packages)];

  function planWith(steps: string[], fetch: string[], test: string | null, build: string[]): OwnPlan {
    return {
      plan: {
        ...base,
        env: {
          ...base.env,
          ...Object.fromEntries(shared.filter(([name, value]) => value && FOR_SETUP.includes(name))),
        },
        setup: [...base.setup, ...local.flatMap(({ setup }) => setup)],
        // The ecosystem's own build may need what these steps generate.
        refresh: steps.length > 0 ? [] : base.refresh,
        warmUp: steps.length > 0 ? [...steps, ...base.refresh, ...base.warmUp] : base.warmUp,
        build: [...new Set([...steps, ...build])],
        test,
        checks: isKnownEcosystem
          ? base.checks
          : (job.checks ?? []).map((call) => wholeCheck(commandFrom(".", { ...call, env: {} }))),
        notes: [...base.notes, ...notes],
      },
      additions: {
        packages: [...new Set(packages.filter((name) => DEBIAN_PACKAGE.test(name)))],
        fetch,
        start: [...local.flatMap(({ start }) => start), ...commands("start")],
        env,
      },
    };
  }

  const installs = isKnownEcosystem ? commands("fetch") : commands("install", "fetch");
  const whole = planWith(commands("prepare", "build"), installs, everyOne(commands("test")), base.build);
  if (!isKnownEcosystem || base.test === null) return [whole];
  const lean = planWith(commands("prepare"), [], base.test, base.build);
  const gist = ({ plan, additions }: OwnPlan): string =>
    [plan.test?.replace(/python3? (-m )?/g, ""), ...plan.build, ...additions.fetch].join("\n");
  return gist(lean) === gist(whole) ? [lean] : [lean, whole];
}

/** CI runs a step once, on a new machine. Here it runs again before each judging. */
function repeatable(command: string): string {
  return command.replace(/^mkdir (?!-p)/, "mkdir -p ").replace(/^ln -s /, "ln -sfn ");
}
