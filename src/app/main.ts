#!/usr/bin/env node
import { createRequire } from "node:module";
import { inspect } from "node:util";
import { CommanderError, Option, program } from "commander";
import { useHostProxy } from "../adapters/host-proxy.js";
import { ExplainedError } from "../core/errors.js";

const CANNOT_START = 2;
const { version }: { version: string } = createRequire(import.meta.url)("../../package.json");

// Each command loads its own code, so that asking for help costs none of it.
program
  .name("fix-me")
  .description("Turns an issue into a pull request with measured proof.")
  .version(version)
  .exitOverride();

// The others are often run inside the repository that is being fixed, whose .env is none of Fix-Me's business.
const READ_ENV_FILE = ["serve", "worker", "migrate"];
program.hook("preAction", async (_, command) => {
  // These two deal with a file that is missing or faulty themselves.
  if (["setup", "doctor"].includes(command.name())) return;
  if (!process.env.FIX_ME_ENV_FILE && !READ_ENV_FILE.includes(command.name())) return;
  const warning = await (await import("./env-file.js")).loadEnvFile(process.env);
  if (warning) console.error(`fix-me: ${warning}`);
});
program.hook("preAction", async (_, command) => {
  // The doctor reports a faulty variable itself, among its other findings.
  if (command.name() === "doctor") return;
  const { checkVariables, mistypedVariables } = await import("../core/variables.js");
  // In a developer's shell, names such as PORT may belong to another program. They are checked only if they are read.
  checkVariables(process.env, ["serve", "worker"].includes(command.name()) ? "" : "FIX_ME_");
  for (const warning of mistypedVariables(process.env)) console.error(`fix-me: ${warning}`);
  await useHostProxy(process.env);
});

program
  .command("setup")
  .description("create the GitHub App, and store its credentials in .env")
  .addOption(new Option("--url <url>", "where GitHub can reach this service, such as https://fix-me.example.com"))
  .addOption(new Option("--proxy <url>", "with no such address: a smee channel to relay webhooks").conflicts("url"))
  .option("--org <name>", "the organisation that is to own the App; default: your own account")
  .option("--port <n>", "the loopback port of the one-time page; default: any free one")
  .action(async (options) => (await import("./cli/setup.js")).setupCommand(options));

program
  .command("doctor")
  .description("check this installation, and say how to mend it; exits 0 when nothing failed, else 1")
  .option("--json", "print the findings as one JSON object")
  .action(async (options) => (await import("./cli/doctor.js")).doctorCommand(options));

program
  .command("serve")
  .description("run the GitHub App, with a worker inside")
  .action(async () => (await import("./cli/serve.js")).serveCommand());

program
  .command("worker")
  .description("run a worker alone, on the same database as the App")
  .action(async () => (await import("./cli/worker.js")).workerCommand());

program
  .command("migrate")
  .description("copy SQLite's data to the PostgreSQL of DATABASE_URL")
  .action(async () => (await import("./cli/migrate.js")).migrateCommand());

program
  .command("fix")
  .description("fix one issue; exits 0 for fixed, 1 for any other outcome, 2 when it cannot start")
  .argument("<target>", "a git repository's folder, whose HEAD is used and left untouched, or an issue's URL")
  .option("--issue <file>", "for a folder: Markdown whose first line is the title")
  .option("--config <file>", "settings to use in place of .github/fix-me.yml")
  .option("--out <dir>", "write report.md, cost.md, journal.jsonl, run.html and patch.diff here")
  .option("--pr", "for a URL: push the branch, open the pull request and comment")
  .option("--anyway", "for a URL: write a fix without first trying the open pull requests that claim the issue")
  .option("--replay <journal>", "take the model's replies from a journal.jsonl")
  .option("--json", "print the result as one JSON object")
  .action(async (target, options) => (await import("./cli/fix.js")).fixCommand(target, options));

program
  .command("reproduce")
  .description(
    "write a failing test for one issue, and no fix; exits 0 for reproduced, 1 otherwise, 2 when it cannot start",
  )
  .argument("<target>", "a git repository's folder, whose HEAD is used and left untouched, or an issue's URL")
  .option("--issue <file>", "for a folder: Markdown whose first line is the title")
  .option("--config <file>", "settings to use in place of .github/fix-me.yml")
  .option("--out <dir>", "write report.md, cost.md, journal.jsonl, run.html and, as patch.diff, the test here")
  .option("--pr", "for a URL: comment on the issue, with the test")
  .option("--replay <journal>", "take the model's replies from a journal.jsonl")
  .option("--json", "print the result as one JSON object")
  .action(async (target, options) =>
    (await import("./cli/fix.js")).fixCommand(target, { ...options, reproduceOnly: true }),
  );

program
  .command("verify")
  .description("judge a change by its tests, with no model; exits 0 for proved, 1 otherwise, 2 when it cannot start")
  .argument("[target]", "a git repository's folder, which is left untouched, or a pull request's URL", ".")
  .option(
    "--base <ref>",
    "what to compare with; default: the tracked or main branch, or HEAD if only uncommitted work is new",
  )
  .option("--head <ref>", "what to judge; default: the work tree, with uncommitted and untracked files")
  .option("--config <file>", "settings to use in place of the base's .github/fix-me.yml")
  .option("--out <dir>", "write report.md, cost.md, journal.jsonl and run.html here")
  .option("--json", "print the result as one JSON object")
  .action(async (target, options) => (await import("./cli/verify.js")).verifyCommand(target, options));

program
  .command("check")
  .description("try the set-up and the existing tests, with no model; exits 0 when fixes can be verified, else 1")
  .argument("<dir>", "a git repository's folder, whose HEAD is used and left untouched")
  .option("--config <file>", "settings to use in place of .github/fix-me.yml")
  .option("--json", "print the result as one JSON object")
  .action(async (dir, options) => (await import("./cli/check.js")).checkCommand(dir, options));

program
  .command("action")
  .description("in GitHub Actions: fix the issue that was just labelled, or verify the pull request")
  .requiredOption("--out <dir>", "write the run's files here")
  .action(async (options) => (await import("./cli/action.js")).actionCommand(options));

program
  .command("config")
  .description("check a settings file and print the effective settings")
  .argument("[file]", "default: .github/fix-me.yml, if there is one")
  .option("--repo <owner/name>", "whose tuned values to include; default: the clone's that holds the file")
  .option("--json", "print JSON instead of YAML")
  .action(async (file, options) => (await import("./cli/config.js")).configCommand(file, options));

program
  .command("locate")
  .description("rank the files that an issue is likely about, with no model")
  .argument("<dir>", "a git repository's folder")
  .requiredOption("--issue <file>", "Markdown whose first line is the title")
  .option("--json", "print the ranking as one JSON object")
  .action(async (dir, options) => (await import("./cli/locate.js")).locateCommand(dir, options));

program
  .command("affected")
  .description("list the test files that a patch may break, likeliest first, with no model and no sandbox")
  .argument("<dir>", "a git repository's folder, whose HEAD is used and left untouched")
  .requiredOption("--patch <file>", "a diff against HEAD, as git diff writes it")
  .option("--json", "print the ranking as one JSON object")
  .action(async (dir, options) => (await import("./cli/affected.js")).affectedCommand(dir, options));

program
  .command("eval")
  .description("run and grade a file of issues in SWE-bench's format; run it again to go on where it stopped")
  .argument("<file>", "JSON Lines or JSON")
  .requiredOption("--out <dir>", "write predictions.jsonl and a folder for each instance here")
  .option("--repos <dir>", "holds each git repository at owner+name; default: fetch them from GitHub")
  .option("--config <file>", "settings to use in place of each repository's .github/fix-me.yml")
  .option("--only <id...>", "run only these instances")
  .option("--jobs <n>", "how many instances run at once", "1")
  .option("--no-grade", "do not run the hidden tests")
  .option("--json", "print the summary as one JSON object")
  .action(async (file, options) => (await import("./cli/eval.js")).evalCommand(file, options));

program
  .command("tune")
  .description("tune a repository's settings now; exits 0 with or without a change, 1 when it stops short")
  .argument("<target>", "OWNER/NAME, a repository's URL, or a git repository's folder")
  .option("--tasks <file>", "for a folder: its past issues, in the format that eval takes")
  .option("--config <file>", "settings to use in place of .github/fix-me.yml")
  .option("--dry-run", "show the tasks and the estimated cost; spend and change nothing")
  .addOption(new Option("--report", "write the report to its issue on GitHub").conflicts("dryRun"))
  .addOption(new Option("--revert", "go back to the previous tuned values").conflicts(["dryRun", "report", "config"]))
  .option("--json", "print the result as one JSON object")
  .action(async (target, options) => (await import("./cli/tune.js")).tuneCommand(target, options));

program
  .command("export")
  .description("write a run's report, cost, journal and patch to a folder")
  .argument("<run>", "the run's id")
  .requiredOption("--out <dir>", "the folder")
  .action(async (run, options) => (await import("./cli/export.js")).exportCommand(run, options));

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) {
    const { withoutSecrets } = await import("./cli/without-secrets.js");
    const text =
      error instanceof ExplainedError
        ? ["fix-me:", error.message, error.output && `\n${error.output}`].filter(Boolean).join(" ")
        : inspect(error);
    console.error(withoutSecrets(text));
  }
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : CANNOT_START;
}
