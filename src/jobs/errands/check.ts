import { Baselines, type WholeBaseline } from "../../agents/judge/baseline.js";
import type { Config } from "../../core/config/schema.js";
import type { Environment } from "../../core/environment.js";
import { ExplainedError } from "../../core/errors.js";
import { Journal } from "../../core/journal.js";
import { bullets, fitted, folded, paragraphs, table } from "../../core/markdown/layout.js";
import { block, code, prose } from "../../core/markdown/safe.js";
import type { Checkout, Forge } from "../../core/ports/forge.js";
import { Interrupted } from "../../core/run.js";
import { count, some } from "../../core/text.js";
import { prepareEnvironment } from "../environment/prepare.js";
import type { Lease } from "../lease.js";
import type { Services } from "../services.js";

interface Finding {
  result: string;
  /** What to configure, and the output that shows why. */
  advice?: string;
  output?: string;
}

const FREE = "<sub>No model was called, and nothing was spent.</sub>";

/** `/fix-me check`: all that a run does before it needs a model. Gives the reply. */
export async function check(services: Services, lease: Lease, forge: Forge, config: Config): Promise<string> {
  const { signal } = lease;
  const name = lease.run.trigger.repository;
  lease.limitMinutes(config.budget.minutes);
  try {
    const checkout = await forge.checkout(config.base_branch, signal);
    const { sandboxes, operator } = services;
    const settings = config.environment;
    const environment = await prepareEnvironment({ name, checkout, settings, sandboxes, operator, signal });
    const baselines = new Baselines({
      config,
      // What it measures is cached for the runs to come, and is no run's record.
      journal: new Journal([], async () => {}),
      signal,
      repository: checkout.repository,
      base: checkout.commit,
      environment,
      cache: services.cacheFor(name),
    });
    return renderCheck(checkout, environment, await baselines.whole(), config);
  } catch (error) {
    return paragraphs(...whyStopped(signal.aborted ? signal.reason : error), FREE);
  }
}

function whyStopped(error: unknown): (string | undefined)[] {
  if (error instanceof ExplainedError)
    return [
      "**Fix-Me's check failed.**",
      prose(error.message, 3000),
      error.output?.trim() && block(error.output, 4000),
    ];
  if (!(error instanceof Interrupted) || error.interruption.kind === "handed-over") throw error;
  return error.interruption.kind === "cancelled"
    ? [`**Fix-Me's check was cancelled,** because ${error.interruption.reason}.`]
    : ["**Fix-Me's check ran out of time,** and so would a run. Raise `budget.minutes` in `.github/fix-me.yml`."];
}

function renderCheck(
  { branch, commit }: Checkout,
  environment: Environment,
  baseline: WholeBaseline,
  config: Config,
): string {
  const { image, failedSetup, build, test, format, notes } = environment;
  const setup: Finding = failedSetup
    ? { result: "❌ failed", advice: "Set `environment.setup`.", output: failedSetup.output }
    : { result: "✅ passed" };
  const steps: [key: keyof Config["environment"], command: string | null | undefined, Finding][] = [
    ["image", image, { result: "" }],
    ["setup", failedSetup?.command, setup],
    ...baseline.checks.map(({ command, passed, timedOut, output }): (typeof steps)[number] => {
      const key = build.includes(command) ? "build" : "checks";
      const advice = `${code(command)} does not pass on the base, so it cannot vouch for a patch. Mend it, or set \`environment.${key}\`.`;
      return [
        key,
        command,
        passed ? { result: "✅ passed" } : { result: timedOut ? "❌ timed out" : "❌ failed", advice, output },
      ];
    }),
    ["test", test, findingOf(baseline.suite)],
    ...format.map(({ command }): (typeof steps)[number] => ["format", command, { result: "not run" }]),
  ];
  const rows = steps.map(([key, command, { result }]) => [
    `\`${key}\``,
    config.environment[key] === null ? (key === "test" && !command ? "not found" : "detected") : "settings",
    command ? code(command) : "",
    result,
  ]);
  const verdict = baseline.suite.kind === "named" ? "can verify fixes here" : "may not be able to verify fixes here";
  return fitted(
    [
      `**Fix-Me ${verdict},** going by ${code(branch)} at ${commit.slice(0, 7)}.`,
      table(["Step", "From", "What", "Result"], rows),
    ],
    [
      ...steps.map(([, , { advice, output }]) =>
        paragraphs(advice, output?.trim() && folded("Output", block(output, 4000))),
      ),
      bullets(notes),
    ],
    [FREE],
  );
}

function findingOf(suite: WholeBaseline["suite"]): Finding {
  switch (suite.kind) {
    case "missing":
      return { result: "❌ none ran", advice: suite.reason, output: suite.output };
    case "too-slow": {
      const advice =
        "The tests are too slow to run whole, so a run would use only those related to its patch. Raise `budget.minutes`, or set `environment.test` to a quicker command.";
      return { result: "⚠️ too slow", advice };
    }
    case "exit-status": {
      const advice =
        "The tests give only an exit status, so a patch would be unverified. Set `environment.test` to a runner that names its tests.";
      return { result: suite.passed ? "⚠️ exit status 0" : "❌ failed", advice };
    }
    case "named": {
      const named = (status: string): string[] =>
        suite.cases.filter((each) => each.status === status).map(({ id }) => code(id));
      const counts = ["failed", "flaky", "skipped"].flatMap((status) =>
        named(status).length > 0 ? `${named(status).length} ${status}` : [],
      );
      const unsound = [
        ...named("failed"),
        ...named("flaky"),
        ...suite.unloadable.map((file) => `${code(file ?? "a file")} (does not load)`),
      ];
      const result = [
        `${unsound.length > 0 ? "⚠️" : "✅"} ${count(named("passed").length, "test")} passed`,
        ...counts,
      ].join(", ");
      return {
        result,
        ...(unsound.length > 0 && {
          advice: `These do not pass without a patch, and will not count against one: ${some(unsound, 10)}.`,
        }),
      };
    }
  }
}
