import type { IncomingMessage, ServerResponse } from "node:http";
import { createNodeMiddleware } from "@octokit/webhooks";
import type { Logger } from "pino";
import { Probot, ProbotOctokit } from "probot";
import { remembered } from "../../core/memo.js";
import type { Archive } from "../../core/ports/archive.js";
import type { Collaboration } from "../../core/ports/collaboration.js";
import type { Deliveries } from "../../core/ports/deliveries.js";
import { type InRepository, nameOf } from "../../core/run.js";
import { boundedBody } from "../bounded-body.js";
import type { Account } from "./account.js";
import { appCredentials } from "./app-credentials.js";
import { githubArchive } from "./archive.js";
import { boundRequests, SEND_ONCE } from "./client.js";
import { githubCollaboration } from "./collaboration.js";
import { githubDeliveries } from "./deliveries.js";
import { follow, type Installations } from "./follow.js";
import { hostOf } from "./host.js";
import { installationAccount, loginOf } from "./installation.js";
import { type GitHubProject, openProject } from "./project.js";

type Target = InRepository & { installation: number };

interface AppOptions extends Partial<Pick<Installations, "serves">> {
  dataDir: string;
  log: Logger;
}

export interface GitHubApp {
  probot: Probot;
  /** False, with the response untouched, when the path is not the webhook's. */
  handleWebhook(request: IncomingMessage, response: ServerResponse): Promise<boolean>;
  /** Take a new forge for each run. */
  forge(target: Target & { issue: number; sender?: string }, beforeRetry?: Account["beforeRetry"]): Collaboration;
  archive(target: Target, signal: AbortSignal): Archive;
  deliveries: Deliveries;
  /** The login of the App's bot; null when GitHub will not say. */
  login(): Promise<string | null>;
}

/** Many times the largest event that the App subscribes to. */
export const MAX_WEBHOOK_BYTES = 5 * 1024 * 1024;

const PlainOctokit = ProbotOctokit.defaults((options: object) => ({ ...options, ...SEND_ONCE }));

export async function githubApp(env: NodeJS.ProcessEnv, options: AppOptions): Promise<GitHubApp> {
  const credentials = appCredentials(env);
  const host = hostOf(env);
  const probot = new Probot({ ...credentials, baseUrl: host.api, log: options.log, Octokit: PlainOctokit });
  const app = { id: credentials.appId, host, api: await probot.auth() };
  boundRequests(app.api);
  // Probot's own answers 202 after 9 s, and GitHub would then list an event that was never stored as delivered.
  const middleware = createNodeMiddleware(probot.webhooks, {
    path: probot.webhookPath,
    log: options.log,
    timeout: 600_000,
  });
  // Runs of one installation share its token and its pace of writing.
  const accounts = new Map<number, Account>();
  function accountOf(installation: number): Account {
    const account = accounts.get(installation) ?? installationAccount(app, installation);
    accounts.set(installation, account);
    return account;
  }

  const installations = { app, accountOf, serves: options.serves ?? (() => true) };
  function projectAt(target: Target, own: Partial<Account>): GitHubProject {
    const { installation, repository, github } = target;
    const account = { ...accountOf(installation), ...own };
    const project = openProject(account, nameOf(target), options.dataDir, repository);
    if (github) account.follow = () => follow(project, github.id, installations);
    return project;
  }

  return {
    probot,
    async handleWebhook(request, response) {
      if (request.url?.replace(/\/*(\?.*)?$/, "") !== probot.webhookPath) return false;
      const body = await readWebhook(request);
      if (body) await middleware(Object.assign(request, { body: body.toString() }), response);
      else response.writeHead(413, { connection: "close" }).end(`A webhook may have ${MAX_WEBHOOK_BYTES} bytes.\n`);
      return true;
    },
    forge: (target, beforeRetry) =>
      githubCollaboration(projectAt(target, { beforeRetry, starter: target.sender }), target.issue),
    login: remembered(() => loginOf(app)),
    deliveries: githubDeliveries(app, accountOf, options),
    archive(target, signal) {
      // What is left of a rate limit, and the first of the next, belong to maintainers' runs.
      return githubArchive(projectAt(target, { patienceMs: 120_000 }), signal);
    },
  };
}

/** Null when it is too large, or its sender hung up. Probot would buffer any amount before checking the signature. */
async function readWebhook(request: IncomingMessage): Promise<Buffer | null> {
  if (Number(request.headers["content-length"]) > MAX_WEBHOOK_BYTES) return null;
  return boundedBody(request.iterator({ destroyOnReturn: false }), MAX_WEBHOOK_BYTES).catch(() => null);
}
