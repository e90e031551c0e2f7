import { localForge } from "../../adapters/git/local-forge.js";
import { parseConfigFile } from "../../core/config/file.js";
import { ExplainedError, isMendable } from "../../core/errors.js";
import { Journal } from "../../core/journal/journal.js";
import { type Checked, renderCheck } from "../../jobs/check/report.js";
import { summaryOf } from "../../jobs/check/summary.js";
import { openTestbed } from "../../jobs/run/testbed.js";
import { settingsOf, UNTUNED } from "../../jobs/tune/values.js";
import { surveyProjects } from "../../judge/survey.js";
import { dataFolder } from "../data-folder.js";
import { createJudgeServices } from "../wiring.js";
import { beforeRun } from "./before-run.js";
import { readConfigFile } from "./inputs.js";
import { logTo } from "./log.js";
import { ProgressLine } from "./progress.js";
import { onStopSignal } from "./signals.js";

const NO_ISSUE = { title: "", body: "", number: null, author: null, comments: [] };

export async function checkCommand(dir: string, options: { config?: string; json?: boolean }): Promise<void> {
  const { env } = process;
  const { forge, name } = await localForge({ dir, issue: NO_ISSUE, dataDir: dataFolder(env) });
  const files = options.config ? [await readConfigFile(options.config)] : await forge.readConfigFiles();
  const written = settingsOf(UNTUNED, files.map(parseConfigFile)).config;
  const progress = new ProgressLine(process.stderr);
  const done = new AbortController();
  const { signal } = done;
  try {
    const services = await createJudgeServices(env, logTo(progress));
    const config = services.rules.bind(written);
    const checkout = await forge.checkout(config.base_branch, signal);
    onStopSignal(() => done.abort(new ExplainedError("The check was interrupted.")));

    async function survey(): Promise<Checked> {
      // What it measures is cached for the runs to come, and is no run's record.
      const journal = new Journal([], async () => {});
      progress.line("• setting up the environment, and trying it");
      const testbed = await openTestbed(services, { name, checkout, config, journal, signal, workedMs: () => 0 });
      progress.line("• running the checks, and the tests a second time");
      const { notes, recipe } = testbed.environment;
      return { checkout, settings: config.environment, projects: await surveyProjects(testbed), notes, recipe };
    }

    const checked = await beforeRun(survey).catch((error: unknown) => {
      if (signal.aborted || !isMendable(error)) throw error;
      return error;
    });
    progress.end();
    if (checked instanceof ExplainedError) {
      const { message, output } = checked;
      const failure = { outcome: "error", commit: checkout.commit, message, output };
      console.log(
        services.secrets.hide(options.json ? JSON.stringify(failure) : [message, output ?? ""].join("\n\n").trim()),
      );
      process.exitCode = 1;
      return;
    }
    const summary = summaryOf(checked);
    console.log(services.secrets.hide(options.json ? JSON.stringify(summary) : renderCheck(checked, "terminal")));
    process.exitCode = summary.outcome === "ready" ? 0 : 1;
  } finally {
    progress.end();
    done.abort();
  }
}
