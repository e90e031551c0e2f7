import { withStatus } from "../../judge/compare.js";
import type { SurveyedProject } from "../../judge/survey.js";
import { type Checked, stepsOf } from "./report.js";

/** A check's result for programs, as `fix-me check --json` prints it. */
export function summaryOf({ checkout, projects, notes, recipe }: Checked) {
  const each = projects.map((project) => projectSummary(project, projects.length === 1));
  return {
    outcome: each.every(({ ready }) => ready) ? "ready" : "not_ready",
    commit: checkout.commit,
    recipe: recipe && {
      source: recipe.source,
      problem: recipe.fault?.problem ?? null,
      passed_over: recipe.passedOver,
      snippet: recipe.snippet,
    },
    projects: each,
    notes,
  };
}

function projectSummary(project: SurveyedProject, isAlone: boolean) {
  const { folder, environment, baseline } = project;
  const { suite, flaky } = baseline;
  const steps = stepsOf(project, isAlone);
  const results = (runs: { command: string; passed: boolean }[]) =>
    runs.map(({ command, passed }) => ({ command, passed }));
  return {
    folder,
    ready: !steps.some(({ blocks }) => blocks),
    image: environment.image,
    setup: environment.setup,
    setup_seconds: environment.setupMs === undefined ? null : Math.round(environment.setupMs / 1000),
    failed_setup: environment.failedSetup,
    build: results(baseline.builds),
    checks: results(baseline.checks),
    format: environment.format.map(({ command }) => command),
    test: environment.test,
    tests: suite && {
      runners: suite.runners,
      passed: withStatus(suite, "passed").length,
      failed: withStatus(suite, "failed").length,
      skipped: withStatus(suite, "skipped").length,
      load_errors: suite.loadErrors.length,
      flaky,
      finished: suite.finished,
      exit_code: suite.exitCode,
      seconds: suite.ms / 1000,
    },
    advice: steps.flatMap(({ advice }) => advice ?? []),
  };
}
