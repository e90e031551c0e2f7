import { pino } from "pino";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { githubApp } from "../../../src/adapters/github/app.js";
import { sqliteStore } from "../../../src/adapters/store/sqlite.js";
import { resolveConfig } from "../../../src/core/config/file.js";
import type { Config } from "../../../src/core/config/schema.js";
import { Journal } from "../../../src/core/journal/journal.js";
import { spendOf } from "../../../src/core/ledger.js";
import type { HeldRun } from "../../../src/core/ports/held-run.js";
import type { LedgerEntry } from "../../../src/core/ports/ledger-book.js";
import { tuneNextDue } from "../../../src/jobs/tune/scheduler.js";
import type { Task } from "../../../src/jobs/tune/task.js";
import type { TrialOutcome, TrialRunner } from "../../../src/jobs/tune/trial-runner.js";
import { currentVersion, settingsOf } from "../../../src/jobs/tune/values.js";
import { readRules } from "../../../src/jobs/worker/guard/rules.js";
import { endData, startData } from "../../support/events.js";
import { APP, startGitHub } from "../../support/github/index.js";
import { HostedIssue, HostedPullRequest } from "../../support/github/issue.js";

export const NAME = "acme/shop";
export const TARGET = { repository: NAME, installation: APP.installation };
export const measured = (resolved: boolean): TrialOutcome => ({ kind: "measured", resolved, usd: 0.1, seconds: 60 });

/** Leaves only the fixer's model to be raced. Of many open settings, a tuning draws a few by lot. */
export const ONE_CHOICE = {
  pipeline: "two-agent",
  search: { method: "none" },
  agents: { reporter: { steps: 9, prompt: "default", model: "small" }, fixer: { steps: 9, prompt: "default" } },
  tuning: { usd_per_month: 100 },
};

export const labelling = (issue: number) =>
  ({
    ...TARGET,
    kind: "label",
    label: "fix-me",
    delivery: `d${issue}`,
    issue,
    sender: "maintainer",
    at: 0,
    title: "",
    body: "",
  }) as const;

export async function spend(run: HeldRun, path: string, usd: number) {
  const tokens = { inputTokens: 1, outputTokens: 1, cachedTokens: 0 };
  const entry: LedgerEntry = { ...tokens, path, agent: "fixer", model: "small", usd, ms: 1, estimated: false };
  await run.settle((await run.reserve(() => ({ entry }))).id, entry);
}

function task(number: number): Task {
  const issue = { number, title: `Bug ${number} @everyone`, body: "", author: null, comments: [] };
  const hidden = { failToPass: ["a"], passToPass: [], command: null, testPatch: "", realPatch: "" };
  return { id: `#${number}`, commit: "0".repeat(40), issue, hidden };
}

/** The scheduled job with a real store and the GitHub stand-in. Tasks and trials are scripted: only `large` resolves. */
export async function startTuner(settings: object = {}) {
  const github = await startGitHub();
  const store = await sqliteStore(":memory:");
  onTestFinished(async () => void (await Promise.all([github.close(), store.close()])));
  const repository = github.addRepository(NAME, { files: { ".github/fix-me.yml": stringify(settings) } });
  const app = await githubApp(github.env, { dataDir: github.folders.make(), log: pino({ level: "silent" }) });

  const world = {
    tasks: 30,
    minings: 0,
    tried: [] as string[],
    errors: [] as unknown[],
    priced: (_model: string) => true,
    attempt: (_task: Task, config: Config): TrialOutcome | Promise<TrialOutcome> =>
      measured(config.agents.fixer.model === "large"),
  };
  const runner: TrialRunner = {
    defaultModel: "small",
    models: [{ name: "large", temperatures: [], efforts: [] }],
    isPriced: (model) => world.priced(model),
    source: "scripted",
    async findTasks() {
      world.minings++;
      return { tasks: Array.from({ length: world.tasks }, (_, index) => task(index + 1)), skipped: [] };
    },
    async attempt(task, config) {
      world.tried.push(`${task.id} ${JSON.stringify(config.agents)}`);
      return world.attempt(task, config);
    },
  };
  const log = { info() {}, warn() {}, error: ({ err }: { err?: unknown }) => void world.errors.push(err) };
  const options = {
    store: store.tuning,
    rules: readRules({}),
    log,
    archiveFor: app.archive,
    runnerFor: () => runner,
  };
  const poll = () => tuneNextDue(options, new AbortController().signal);
  const inForce = async () => settingsOf(await currentVersion(store.tuning, NAME), []).config;

  return {
    github,
    store,
    repository,
    world,
    poll,
    inForce,
    reports: () => [...repository.issues.values()].filter(({ author }) => author === APP.login),
    async tuneNow() {
      await store.tuning.appoint(TARGET, { schedule: "1 1 1 1 *", dueAt: 0 });
      await poll();
    },

    /** Records a run of so many fixer's steps, on an issue that then stays open, is closed, or has its fix merged. */
    async pastRun(steps: number, fate: "open" | "closed" | "merged") {
      const issue = repository.add(HostedIssue, { title: "A bug" });
      const pull = fate === "merged" ? repository.add(HostedPullRequest, { title: "A fix" }) : null;
      pull?.mergedAs("", [], issue);
      if (fate === "closed") issue.state = "closed";
      const run = await store.begin({ kind: "command-line", repository: NAME, issue: issue.number });
      const journal = new Journal([], run.append);
      await journal.record("start", "start", startData({ config: resolveConfig(await inForce(), settings as Config) }));
      for (let step = 1; step <= steps; step++) await spend(run, `attempt/1/fixer/${step}`, 0.001);
      const { entries } = await run.statement();
      const outcome = pull ? "fixed" : "not_fixed";
      const pullRequest = pull && { number: pull.number, url: "" };
      await journal.record("end", "end", endData({ outcome, spend: spendOf(entries), pullRequest }));
      await run.finish(outcome);
    },
  };
}
