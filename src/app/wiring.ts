import { existsSync } from "node:fs";
import { readEndpoint } from "../adapters/models/endpoint.js";
import { openaiModel } from "../adapters/models/model.js";
import { pricing } from "../adapters/models/pricing.js";
import { tableQueue } from "../adapters/queue/table.js";
import { replayModel } from "../adapters/replay/model.js";
import { createSandboxes } from "../adapters/sandbox/sandboxes.js";
import { readSqlite, sqliteStore } from "../adapters/store/sqlite.js";
import { treeSitterSyntax } from "../adapters/syntax/tree-sitter.js";
import { hostDocuments } from "../adapters/web/documents.js";
import { messageOf } from "../core/errors.js";
import type { JournalEvent } from "../core/journal/events.js";
import { readPatience } from "../core/patience.js";
import type { Queue } from "../core/ports/queue.js";
import type { Store } from "../core/ports/store.js";
import { variable } from "../core/variables.js";
import { GRAMMARS, TOOLCHAINS } from "../ecosystems/ecosystems.js";
import { readOperatorEnvironment } from "../environment/operator.js";
import type { Log, RunServices, Services, TestbedServices } from "../jobs/run/services.js";
import { readRules } from "../jobs/worker/guard/rules.js";
import { testTime } from "../judge/time.js";
import { cacheFor, databaseFile, databaseUrl, dataFolder } from "./data-folder.js";
import { searchAids } from "./search-aids.js";
import { secretsOf } from "./secrets.js";

/** pg and BullMQ are loaded only when DATABASE_URL is set. */
export async function openStore(env: NodeJS.ProcessEnv): Promise<Store> {
  const maxQueue = variable(env, "FIX_ME_MAX_QUEUE");
  const url = databaseUrl(env);
  if (url) return (await import("../adapters/store/postgres.js")).postgresStore(url, maxQueue);
  dataFolder(env);
  return sqliteStore(databaseFile(env), maxQueue);
}

export async function openQueue(env: NodeJS.ProcessEnv, store: Store, log: Log): Promise<Queue> {
  const url = databaseUrl(env);
  // Only the message: pg hangs its whole client, settings and all, on some errors.
  const onError = (error: unknown): void => log.error({ cause: messageOf(error) }, "The queue could not be read");
  if (url) return (await import("../adapters/queue/bullmq.js")).bullQueue(url, store, onError);
  return tableQueue(store, onError);
}

/** Says in a few words what `openStore` would open, or throws what it would. Nothing is made or migrated. */
export async function inspectStore(env: NodeJS.ProcessEnv): Promise<string> {
  const url = databaseUrl(env);
  if (url) return (await import("../adapters/store/postgres.js")).inspectPostgres(url);
  const file = databaseFile(env);
  if (!existsSync(file)) return `SQLite at ${file}, not made yet`;
  await (await readSqlite(file)).destroy();
  return `SQLite at ${file}`;
}

/** All that judging needs, which is no model and no key. It proves that the sandbox works. */
export async function createJudgeServices(env: NodeJS.ProcessEnv, log: Log): Promise<RunServices & TestbedServices> {
  const dataDir = dataFolder(env);
  const rules = readRules(env);
  const operator = readOperatorEnvironment(env);
  const sandboxes = createSandboxes(variable(env, "FIX_ME_SANDBOX"), { toolchains: TOOLCHAINS, dataDir, env });
  for (const warning of await sandboxes.probe()) log.warn({}, warning);
  return {
    replayed: false,
    sandboxes,
    operator,
    rules,
    patience: readPatience(env),
    secrets: secretsOf(env),
    syntax: treeSitterSyntax(GRAMMARS),
    testTime,
    cacheFor: (repository) => cacheFor(dataDir, repository),
    log,
  };
}

/** Picks all the adapters, and checks their settings before anything is accepted or spent. */
export async function createServices(env: NodeJS.ProcessEnv, log: Log, recording?: JournalEvent[]): Promise<Services> {
  const replay = recording && replayModel(recording, pricing(env));
  const model = replay ?? readRules(env).restrict(openaiModel(readEndpoint(env)));
  return {
    ...(await createJudgeServices(env, log)),
    model,
    defaultModel: replay?.name ?? variable(env, "LLM_MODEL") ?? null,
    replayed: replay !== undefined,
    documents: hostDocuments(recording, env),
    aids: searchAids({ env, dataDir: dataFolder(env), recording }),
  };
}
