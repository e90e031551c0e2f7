import type { WholeBaseline } from "../../agents/judge/baseline.js";
import type { CommandRun } from "../../agents/judge/clean-room.js";
import type { Config } from "../../core/config/schema.js";
import type { Environment } from "../../core/environment.js";
import { bullets, fitted, folded, paragraphs, table } from "../../core/markdown/layout.js";
import { block, code } from "../../core/markdown/safe.js";
import type { Checkout } from "../../core/ports/forge.js";
import { count, some } from "../../core/text.js";

export interface Checked {
  checkout: Checkout;
  settings: Config["environment"];
  setup: string[];
  environment: Environment;
  baseline: WholeBaseline;
}

interface Finding {
  result: string;
  /** What to configure, and the output that shows why. */
  advice?: string;
  output?: string;
}

interface Step extends Finding {
  key: keyof Checked["settings"];
  what: string[];
}

export const FREE = "<sub>No model was called, and nothing was spent.</sub>";

export function renderCheck(checked: Checked): string {
  const { checkout, settings, environment, baseline } = checked;
  const steps = stepsOf(checked);
  const rows = steps.map(({ key, what, result }) => [
    code(key),
    settings[key] === null ? "detected" : "settings",
    what.map((each) => code(each)).join("<br>") || "none",
    result,
  ]);
  const advice = steps.map(({ advice, output }) =>
    paragraphs(advice, output?.trim() && folded("Output", block(output, 4000))),
  );
  const isSound = baseline.suite.kind === "named" && !environment.failedSetup;
  const opening = `**Fix-Me ${isSound ? "can" : "may not be able to"} verify fixes here,** going by ${code(checkout.branch)} at ${checkout.commit.slice(0, 7)}.`;
  return fitted(
    [opening],
    [table(["Step", "From", "What", "Result"], rows), ...advice, bullets(environment.notes)],
    [FREE],
  );
}

function stepsOf({ setup, environment, baseline }: Checked): Step[] {
  const { image, failedSetup, build, test, format } = environment;
  const setupFinding: Finding = failedSetup
    ? {
        result: "❌ failed",
        advice: `${code(failedSetup.command)} failed. Set \`environment.setup\` in \`.github/fix-me.yml\`, or a run will pay a model to repair it.`,
        output: failedSetup.output,
      }
    : { result: "✅ passed" };
  return [
    { key: "image", what: [image], result: "" },
    { key: "setup", what: setup, ...setupFinding },
    ...baseline.checks.map((run) => stepOf(build.includes(run.command) ? "build" : "checks", run)),
    { key: "test", what: test ? [test] : [], ...findingOf(baseline.suite) },
    ...format.map(({ command }): Step => ({ key: "format", what: [command], result: "not run" })),
  ];
}

function stepOf(key: Step["key"], { command, passed, timedOut, output }: CommandRun): Step {
  if (passed) return { key, what: [command], result: "✅ passed" };
  const advice = `${code(command)} does not pass on the base, so it cannot vouch for a patch. Mend it, or set \`environment.${key}\`.`;
  return { key, what: [command], result: timedOut ? "❌ timed out" : "❌ failed", advice, output };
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
