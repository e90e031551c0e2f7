import { destination, type Logger, pino } from "pino";
import { type GitHubApp, githubApp } from "../adapters/github/app.js";
import { ExplainedError } from "../core/errors.js";
import type { Consumer, Queue } from "../core/ports/queue.js";
import { variable } from "../core/variables.js";
import { startChores } from "../jobs/housekeeping/chores.js";
import { commandsOf } from "../jobs/kind.js";
import { KINDS } from "../jobs/kinds.js";
import type { Services } from "../jobs/run/services.js";
import { announce } from "../jobs/run/waiting/announce.js";
import { readAllowedModels } from "../jobs/tune/allowed-models.js";
import { startScheduler } from "../jobs/tune/scheduler.js";
import { openTrialRunner } from "../jobs/tune/trial-runner.js";
import { giveUp } from "../jobs/worker/give-up.js";
import { guarded } from "../jobs/worker/guard/guarded.js";
import { intake } from "../jobs/worker/intake.js";
import type { WorkerDeps } from "../jobs/worker/job-deps.js";
import { work } from "../jobs/worker/work.js";
import { type Jobs, startWorker } from "../jobs/worker/worker.js";
import { dataFolder } from "./data-folder.js";
import { sweepsFor } from "./housekeeping.js";
import { secretsOf } from "./secrets.js";
import { openQueue, openStore } from "./wiring.js";

/** What `serve` and `worker` have in common. */
export interface OpenService extends WorkerDeps {
  app: GitHubApp;
  queue: Queue;
  jobs: Jobs;
  /** Starts the worker, the tuning schedule and the sweeps. */
  start(jobs: Jobs): void;
  /** Has one more thing stopped before the store closes. */
  stopOnClose(consumer: Consumer): void;
  close(): Promise<void>;
}

export function refuseNoSandbox(env: NodeJS.ProcessEnv): void {
  if (variable(env, "FIX_ME_SANDBOX") !== "none") return;
  throw new ExplainedError(
    "FIX_ME_SANDBOX is none, which would run strangers' code on this machine. Set it to docker or bubblewrap.",
  );
}

export function serviceLog(env: NodeJS.ProcessEnv): Logger {
  // A log on a full disk loses lines. Unheard, its error would end the process, which then hangs while flushing it.
  const output = destination({ sync: true, maxLength: 2 ** 20 }).on("error", () => {});
  return pino({ level: variable(env, "LOG_LEVEL"), hooks: { streamWrite: secretsOf(env).hide } }, output);
}

export async function openJobDeps(env: NodeJS.ProcessEnv, log: Logger, services: Services): Promise<OpenService> {
  const concurrency = variable(env, "FIX_ME_CONCURRENCY");
  const models = readAllowedModels(env);
  const app = await githubApp(env, { dataDir: dataFolder(env), log, serves: services.rules.serves });
  const store = await openStore(env);
  const queue = await openQueue(env, store, log).catch(async (error: unknown) => {
    await store.close();
    throw error;
  });
  const { rules, secrets } = services;
  const deps: WorkerDeps = {
    store,
    services,
    commands: commandsOf(KINDS),
    unguardedForgeFor: (place, beforeRetry) => app.forge(place, beforeRetry),
  };
  const consumers: Consumer[] = [];

  return {
    ...deps,
    app,
    queue,
    jobs: {
      intake: intake(deps, KINDS),
      work: work(deps, KINDS),
      giveUp: giveUp(deps, KINDS),
      announce: announce(deps),
    },
    stopOnClose: (consumer) => void consumers.push(consumer),
    start(jobs) {
      consumers.push(
        startChores(sweepsFor(env, store, services), log),
        startWorker({ store, queue, jobs, patience: services.patience, log, concurrency }),
        startScheduler(queue, {
          store: store.tuning,
          rules,
          log,
          archiveFor: (target, signal) => guarded(app.archive(target, signal), { secrets }),
          runnerFor: (options) => openTrialRunner({ ...options, services, store, models }),
        }),
      );
    },
    async close() {
      await Promise.all(consumers.map((each) => each.stop()));
      await queue.close();
      await store.close();
    },
  };
}
