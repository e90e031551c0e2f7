import { localForge } from "../../src/adapters/git/local-forge.js";
import { createJudgeServices } from "../../src/app/wiring.js";
import { resolveConfig } from "../../src/core/config/file.js";
import { Journal } from "../../src/core/journal/journal.js";
import type { Sandbox } from "../../src/core/ports/sandbox.js";
import { openTestbed } from "../../src/jobs/run/testbed.js";
import { inCleanRoom } from "../../src/judge/clean-room.js";
import type { RealFix } from "./real-fix.js";
import { type Build, variablesOf } from "./replay.js";

/** Gives `work` a sandbox that holds the whole real fix, built, and the project's detected test command. */
export async function inFixedSandbox<Result>(
  build: Build,
  fix: RealFix,
  work: (sandbox: Sandbox, testCommand: string) => Promise<Result>,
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
    const patch = Buffer.concat(fix.inline ? [fix.source] : [fix.tests, fix.source]).toString("base64");
    return await inCleanRoom({ environment, signal }, patch, (sandbox) => work(sandbox, test));
  } finally {
    done.abort();
  }
}
