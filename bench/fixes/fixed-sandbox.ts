import { localForge } from "../../src/adapters/git/local-forge.js";
import { createJudgeServices } from "../../src/app/wiring.js";
import { resolveConfig } from "../../src/core/config/file.js";
import type { Environment } from "../../src/core/environment.js";
import { Journal } from "../../src/core/journal/journal.js";
import type { Sandbox } from "../../src/core/ports/sandbox.js";
import { openTestbed } from "../../src/jobs/run/testbed.js";
import { inCleanRoom } from "../../src/judge/clean-room.js";
import type { RealFix } from "./real-fix.js";
import { type Build, variablesOf } from "./replay.js";

type Work<Result> = (sandbox: Sandbox, testCommand: string, environment: Environment) => Promise<Result>;

/** Gives `work` a sandbox that holds the whole real fix, built, and the project's test command. */
export function inFixedSandbox<Result>(build: Build, fix: RealFix, work: Work<Result>): Promise<Result> {
  return inSandboxWith(fix.inline ? [fix.source] : [fix.tests, fix.source], build, fix, work);
}

/** The same for the base with these patches. */
export async function inSandboxWith<Result>(
  patches: Buffer[],
  build: Build,
  fix: RealFix,
  work: Work<Result>,
): Promise<Result> {
  const services = await createJudgeServices(variablesOf(build), {
    info() {},
    warn() {},
    error: console.error,
  });
  const issue = { title: "", body: "", number: null, author: null, comments: [] };
  const { forge, name } = await localForge({ dir: fix.dir, issue, dataDir: build.data });
  const done = new AbortController();
  const { signal } = done;
  try {
    const checkout = await forge.checkout(null, signal);
    const request = { name, checkout, config: resolveConfig(), journal: new Journal([], async () => {}), signal };
    const whole = (await openTestbed(services, { ...request, workedMs: () => 0 })).environment;
    const [project] = await whole.projectsFor(fix.testFiles, signal);
    const { environment } = project ?? { environment: whole };
    const { test } = environment;
    if (test === null) throw new Error(`No test command was found for ${fix.repo}.`);
    const patch = Buffer.concat(patches).toString("base64");
    return await inCleanRoom({ environment, signal }, patch, (sandbox) => work(sandbox, test, environment));
  } finally {
    done.abort();
  }
}
