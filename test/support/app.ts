import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { serviceLog } from "../../src/app/job-deps.js";
import { serve, startService } from "../../src/app/serve.js";
import { createServices } from "../../src/app/wiring.js";
import type { Services } from "../../src/jobs/run/services.js";
import { startGitHub } from "./github/index.js";
import type { RepositoryOptions } from "./github/repository.js";
import { type FakeReply, type SeenRequest, startProvider } from "./provider.js";
import { CART, CART_ISSUE, CART_SCRIPT } from "./samples.js";
import { scratchFolder, testDockerEnv } from "./sandboxes.js";
import { type Script, scripted } from "./script.js";

export interface AppOptions {
  repository?: Partial<RepositoryOptions>;
  /** The text of .github/fix-me.yml. `challenge` and `evidence` are turned off unless it names them. */
  config?: string;
  issue?: { title: string; body: string | null; author?: string };
  script?: Script;
  /** Answers first; what it leaves undefined goes to the script. */
  respond?(request: SeenRequest): FakeReply | undefined | Promise<FakeReply | undefined>;
  env?: NodeJS.ProcessEnv;
  /** In place of some of the real ones. */
  services?: Partial<Services>;
  /** Runs the built service as a process of its own, behind these words of a command. */
  apart?: string[];
}

const MAIN = join(import.meta.dirname, "../../dist/app/main.js");

/** The real App, in bubblewrap, between the GitHub stand-in and a scripted model, with one open issue. */
export async function startApp(options: AppOptions = {}) {
  const github = await startGitHub();
  const script = scripted({ ...CART_SCRIPT, ...options.script });
  const provider = await startProvider(async (request) => (await options.respond?.(request)) ?? script(request));
  const config = options.config ?? "search:\n  method: none\n";
  const withoutEvidence = /^\s*\{|^evidence:/m.test(config) ? config : `${config}\nevidence:\n  minutes: 0\n`;
  const unchallenged = /^\s*\{|^challenge:/m.test(config) ? "" : "\nchallenge:\n  rounds: 0\n";
  const settings = { ".github/fix-me.yml": withoutEvidence + unchallenged };
  const repository = github.addRepository("acme/cart", { files: { ...CART, ...settings }, ...options.repository });
  const local = {
    HOST: "127.0.0.1",
    PORT: "0",
    LOG_LEVEL: "silent",
    FIX_ME_SANDBOX: "bubblewrap",
    FIX_ME_DATA: scratchFolder(),
  };
  const env = { ...process.env, ...testDockerEnv(), ...github.env, ...provider.env, ...local, ...options.env };

  let log = "";
  async function serveApart(wrapper: string[]) {
    const [program, ...words] = [...wrapper, process.execPath, MAIN, "serve"];
    const child = spawn(program, words, { env: { ...env, LOG_LEVEL: "trace" }, cwd: scratchFolder() });
    const [closed, from] = [once(child, "close"), log.length];
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (log += chunk));
    const url = await github.until(() => /Listening for webhooks at (http:..[\d.:]+)/.exec(log.slice(from))?.[1]);
    env.PORT = new URL(url).port;
    return {
      url,
      async stop(signal: NodeJS.Signals = "SIGTERM") {
        child.kill(signal);
        await closed;
      },
    };
  }

  async function serveHere() {
    if (!options.services) return serve(env);
    const logger = serviceLog(env);
    return startService(env, logger, { ...(await createServices(env, logger)), ...options.services });
  }

  const start = async () => {
    const started = await (options.apart ? serveApart(options.apart) : serveHere());
    github.deliverTo(`${started.url}/api/github/webhooks`);
    return started;
  };
  let service = await start();
  onTestFinished(async () => {
    await service.stop();
    await Promise.all([github.close(), provider.close()]);
  });

  const issue = await repository.openIssue(options.issue ?? CART_ISSUE);
  return {
    github,
    provider,
    repository,
    issue,
    env,
    url: () => service.url,
    /** All that a service apart has printed. */
    log: () => log,
    async restart(signal?: NodeJS.Signals) {
      await service.stop(signal);
      service = await start();
    },
    /** Waits for Fix-Me's comment on the issue to say this, and gives its text. */
    says: (words: RegExp, on = issue) => github.until(() => on.comments.find(({ body }) => words.test(body))?.body),
  };
}
