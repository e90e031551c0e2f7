import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { localForge } from "../../src/adapters/git/local-forge.js";
import { createServices, openStore } from "../../src/app/wiring.js";
import { parseConfigFile, resolveConfig } from "../../src/core/config/file.js";
import type { JournalEvent } from "../../src/core/journal/events.js";
import { resolve } from "../../src/jobs/fix/fix.js";
import type { IssueJob } from "../../src/jobs/run/job.js";
import type { Services } from "../../src/jobs/run/services.js";
import { guardedForge } from "../../src/jobs/worker/guard/guarded.js";
import { Lease } from "../../src/jobs/worker/lease.js";
import { makeRepository, type TestRepository } from "./git.js";
import type { Files } from "./github/work-tree.js";
import { type FakeReply, type SeenRequest, startProvider } from "./provider.js";
import { CART, CART_ISSUE, CART_SCRIPT } from "./samples.js";
import { scratchFolder, testDockerEnv } from "./sandboxes.js";
import { roleOf, type Script, scripted } from "./script.js";

export interface RunOptions {
  files?: Files;
  /** In place of `files`, to run twice on one repository. */
  repository?: TestRepository;
  issue?: { title: string; body: string };
  /** Over `search.method: none`, `challenge.rounds: 0` and `evidence.minutes: 0`. */
  config?: object;
  /** Over the script that fixes the cart. */
  script?: Script;
  /** Answers first; what it leaves undefined goes to the script. */
  respond?(request: SeenRequest, lease: Lease): FakeReply | undefined | Promise<FakeReply | undefined>;
  env?: NodeJS.ProcessEnv;
  services?: Partial<Services>;
  /** The journal of a run that was cut short, to resume from. */
  past?: JournalEvent[];
  steering?: IssueJob["steering"];
}

const quiet = { info() {}, warn() {}, error: ({ err }: { err?: unknown }) => console.error(err) };

/** A whole run on a local repository. The model is scripted; git, the sandbox, the tests and the store are real. */
export async function runFix(options: RunOptions = {}) {
  const repository = options.repository ?? makeRepository(options.files ?? CART);
  const script = scripted({ ...CART_SCRIPT, ...options.script });
  const provider = await startProvider(async (request) => (await options.respond?.(request, lease)) ?? script(request));
  onTestFinished(provider.close);
  const dataDir = options.env?.FIX_ME_DATA ?? scratchFolder();
  const env = {
    ...process.env,
    ...testDockerEnv(),
    ...provider.env,
    FIX_ME_SANDBOX: "none",
    FIX_ME_DATA: dataDir,
    ...options.env,
  };

  const issue = { number: null, author: null, comments: [], ...(options.issue ?? CART_ISSUE) };
  const { forge, name } = await localForge({ dir: repository.dir, issue, dataDir });
  const config = resolveConfig(
    { search: { method: "none" }, challenge: { rounds: 0 }, evidence: { minutes: 0 } },
    parseConfigFile({ name: "fix-me.yml", text: stringify(options.config ?? {}) }),
  );
  const services = { ...(await createServices(env, quiet)), ...options.services };
  const store = await openStore(env);
  const run = await store.begin({ kind: "command-line", repository: name, issue: null });
  const lease = new Lease(run);
  try {
    const result = await resolve(services, {
      lease,
      past: options.past ?? [],
      forge: guardedForge(forge, services),
      config,
      issue,
      steering: options.steering,
    });
    await run.finish(result.outcome);
    const diff = Buffer.from(result.patch ?? "", "base64");
    return {
      ...result,
      repository,
      diff,
      /** The paths that the patch changes. */
      changed: await changedBy(repository, diff),
      events: await store.events(run.id),
      requests: provider.requests,
      requestsOf: (role: string) => provider.requests.filter((request) => roleOf(request) === role),
    };
  } finally {
    lease.end();
    await store.close();
  }
}

async function changedBy({ repository, head }: TestRepository, diff: Buffer) {
  const applied = await repository.apply(head, diff);
  if (applied.kind === "refused") throw new Error(applied.reason);
  return (await repository.changes(head, applied.tree)).map(({ path }) => path);
}
