import type { Config } from "../../core/config/schema.js";
import type { RecipeRecord } from "../../core/environment.js";
import { bullets, fitted, folded, paragraphs, table } from "../../core/markdown/layout.js";
import { block, code, verbatim } from "../../core/markdown/safe.js";
import type { Checkout } from "../../core/ports/forge.js";
import { count, oneLine, some } from "../../core/text.js";
import type { CommandRun } from "../../judge/clean-room.js";
import { endingOf, withStatus } from "../../judge/compare.js";
import { endingProblem } from "../../judge/decide.js";
import { kindOf } from "../../judge/suite.js";
import type { Survey, SurveyedProject } from "../../judge/survey.js";

export interface Checked {
  checkout: Checkout;
  settings: Config["environment"];
  projects: SurveyedProject[];
  notes: string[];
  recipe?: RecipeRecord;
}

interface Finding {
  result: string;
  /** What to configure, and the output that shows why. */
  advice?: string;
  output?: string;
  /** No patch could be verified while it lasts. */
  blocks?: boolean;
}

export interface CheckedStep extends Finding {
  key: keyof Checked["settings"];
  what: string[];
}

export const FREE = "<sub>No model was called, and nothing was spent.</sub>";

export function renderCheck(
  { checkout, settings, projects, notes, recipe }: Checked,
  shownIn: "comment" | "terminal" = "comment",
): string {
  const fold = shownIn === "comment" ? folded : (title: string, body: string) => `${title}:\n\n${body}`;
  const isAlone = projects.length === 1;
  const reports = projects.map((project) => ({ project, steps: stepsOf(project, isAlone) }));
  const sections = reports.flatMap(({ project, steps }) => {
    const rows = steps.map(({ key, what, result }) => [
      code(key),
      settings[key] === null ? "detected" : "settings",
      what.map((each) => code(each)).join("<br>") || "none",
      result,
    ]);
    const list = steps
      .map(({ key, what, result }) => {
        const lines = (what.length > 0 ? what : ["none"]).map((each) => `  ${oneLine(each, 200)}`);
        return [
          `${key}${settings[key] === null ? "" : " (from the settings)"}${result && `: ${result}`}`,
          ...lines,
        ].join("\n");
      })
      .join("\n");
    const advice = steps.map(({ advice, output }) =>
      paragraphs(advice, output?.trim() && fold("Output", block(output, 4000))),
    );
    const heading = project.folder === "." ? "### At the root" : `### In ${code(project.folder)}`;
    return [
      paragraphs(
        isAlone ? undefined : heading,
        shownIn === "comment" ? table(["Step", "From", "What", "Result"], rows) : list,
      ),
      ...advice,
    ];
  });
  const unsound = reports.filter(({ steps }) => steps.some(({ blocks }) => blocks));
  const where =
    unsound.length > 0 && unsound.length < projects.length
      ? `in ${some([...new Set(unsound.map(({ project }) => code(project.folder)))], 5)}`
      : "here";
  const opening = `**Fix-Me ${unsound.length === 0 ? "can" : "may not be able to"} verify fixes ${where},** going by ${code(checkout.branch)} at ${checkout.commit.slice(0, 7)}.`;
  const isConfigured = settings.setup !== null && settings.test !== null;
  const origin = recipe && !isConfigured ? originOf(recipe) : [];
  const snippet =
    recipe?.snippet &&
    fold("To keep this recipe as it is, add to .github/fix-me.yml", verbatim(recipe.snippet, "yaml"));
  const body = [...origin, ...sections, bullets(notes), snippet ?? ""];
  return shownIn === "comment" ? fitted([opening], body, [FREE]) : paragraphs(opening, ...body);
}

function originOf({ source, passedOver }: RecipeRecord): string[] {
  const others = passedOver.map(
    ({ source, problem, command }) =>
      `With a recipe from ${source}, ${problem}${command && `: ${code(oneLine(command, 200))}`}.`,
  );
  return [`The recipe is from ${source}.${others.length > 0 ? " Others were tried:" : ""}`, bullets(others)];
}

export function stepsOf(project: SurveyedProject, isAlone: boolean): CheckedStep[] {
  const { environment, baseline } = project;
  const { image, setup, failedSetup, test, format } = environment;
  const setupFinding: Finding = failedSetup
    ? {
        result: "❌ failed",
        advice: `${code(failedSetup.command)} failed. Set \`environment.setup\` in \`.github/fix-me.yml\`${isAlone ? ", or a run will pay a model to repair it" : ""}.`,
        output: failedSetup.output,
        blocks: true,
      }
    : { result: "✅ passed" };
  return [
    { key: "image", what: [image], result: "" },
    { key: "setup", what: setup, ...setupFinding },
    ...baseline.builds.map((run) => ({ ...stepOf("build", run), blocks: !run.passed })),
    ...baseline.checks.map((run) => stepOf("checks", run)),
    {
      key: "test",
      what: test ? [test] : [],
      ...(test || (isAlone && !project.untested) ? findingOf(baseline) : withoutCommand(project)),
    },
    ...format.map(({ command }): CheckedStep => ({ key: "format", what: [command], result: "not run" })),
  ];
}

function withoutCommand({ untested }: SurveyedProject): Finding {
  return untested ? { result: "❌ none ran", advice: untested, blocks: true } : { result: "it has no tests" };
}

function stepOf(key: CheckedStep["key"], { command, passed, timedOut, output }: CommandRun): CheckedStep {
  if (passed) return { key, what: [command], result: "✅ passed" };
  const advice = `${code(command)} does not pass on the base, so it cannot vouch for a patch. Mend it, or set \`environment.${key}\`.`;
  return { key, what: [command], result: timedOut ? "❌ timed out" : "❌ failed", advice, output };
}

function findingOf({ suite, flaky }: Survey): Finding {
  const setCommand = "Set `environment.test` in `.github/fix-me.yml`.";
  if (!suite)
    return {
      result: "❌ none ran",
      advice: `No command that runs the existing tests was found. ${setCommand}`,
      blocks: true,
    };
  const { command, exitCode, output } = suite;
  if (exitCode === null) {
    const advice =
      "The tests are too slow to run whole for every patch, so a run starts with those likeliest to break. If all that its patch could affect do not fit in `budget.minutes`, it opens a draft, which your own CI can then vouch for.";
    return { result: "⚠️ slow", advice };
  }
  if (kindOf(suite) === "exit-status") {
    const advice =
      "The tests give only an exit status, so a patch would be unverified. Set `environment.test` to a runner that names its tests.";
    return { result: exitCode === 0 ? "⚠️ exit status 0" : "❌ failed", advice, blocks: true };
  }

  const named = (status: "passed" | "failed" | "skipped"): string[] =>
    withStatus(suite, status).flatMap(({ id }) => (flaky.includes(id) ? [] : id));
  if (named("passed").length === 0) {
    const advice = `No test passes with ${code(command)}, so a patch would be unverified. If the tests need a service, set \`environment.start\`; otherwise, \`environment.test\`.`;
    return { result: "❌ none passed", advice, output, blocks: true };
  }
  const others = Object.entries({ failed: named("failed"), flaky, skipped: named("skipped") });
  const counts = [
    `${count(named("passed").length, "test")} passed`,
    ...others.flatMap(([status, ids]) => (ids.length > 0 ? `${ids.length} ${status}` : [])),
  ].join(", ");
  const problem = endingProblem(endingOf(suite), "Without a patch", command);
  if (problem)
    return {
      result: `❌ ${counts}`,
      advice: `${problem.text} Until that is mended, a patch would be unverified.`,
      output,
      blocks: true,
    };

  const unsound = [
    ...[...named("failed"), ...flaky].map((id) => code(id)),
    ...suite.loadErrors.map(({ file }) => `${code(file ?? "a file")} (does not load)`),
  ];
  if (unsound.length === 0) return { result: `✅ ${counts}` };
  return {
    result: `⚠️ ${counts}`,
    advice: `These do not pass without a patch, and will not count against one: ${some(unsound, 10)}.`,
  };
}
