import type { Project } from "../core/environment.js";
import { type Baseline, Baselines } from "./baseline.js";
import { checkOnBase } from "./checks.js";
import type { CommandRun } from "./clean-room.js";
import type { Testbed } from "./testbed.js";
import { limitAfter } from "./time.js";

/** How a project's build, checks and tests do with no patch. */
export interface Survey {
  builds: CommandRun[];
  checks: CommandRun[];
  /** Null when there is no test command. */
  suite: Baseline | null;
  /** Tests that did something else in a second run. */
  flaky: string[];
}

/** Runs everything on the base, for a maintainer to see. What it measures is cached for the runs to come. */
export async function survey(testbed: Testbed): Promise<Survey> {
  const { environment } = testbed;
  const baselines = new Baselines(testbed);
  const suite = await baselines.suite();
  const checks: CommandRun[] = [];
  for (const check of environment.checks) {
    const run = await checkOnBase(testbed, baselines, environment, check, []);
    if (run) checks.push({ ...run, command: check.command });
  }
  const isQuick = suite !== null && suite.exitCode !== null && suite.cases.length > 0;
  const second = isQuick ? await baselines.again(environment, suite.command, limitAfter(suite)) : null;
  const statuses = new Map(second?.cases.map(({ id, status }) => [id, status]));
  const flaky = suite?.cases.flatMap(({ id, status }) => ((statuses.get(id) ?? status) === status ? [] : id)) ?? [];
  return { builds: await baselines.builds(environment), checks, suite, flaky };
}

export interface SurveyedProject extends Project {
  baseline: Survey;
}

/** Sets up and surveys every project of the repository, the main one first. */
export async function surveyProjects(testbed: Testbed): Promise<SurveyedProject[]> {
  const folders = testbed.environment.projects.map(({ folder }) => folder);
  const surveyed: SurveyedProject[] = [];
  for (const project of await testbed.environment.projectsFor(folders, testbed.signal)) {
    surveyed.push({ ...project, baseline: await survey({ ...testbed, environment: project.environment }) });
  }
  return surveyed;
}
