import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { type Exchange, serveApi } from "./api.js";
import { APP, Credentials, MAINTAINER } from "./credentials.js";
import { GIT_PATH, serveGit } from "./git-http.js";
import { found, Refusal, type Reply } from "./http.js";
import { HostedRepository, type RepositoryOptions } from "./repository.js";
import { installationJson, userJson } from "./shapes/accounts.js";
import { type Delivery, Webhooks } from "./webhooks.js";
import { TemporaryFolders } from "./work-tree.js";

export { APP } from "./credentials.js";
export { type HostedComment, type HostedIssue, type HostedPullRequest, MAINTAINER } from "./issue.js";
export type { HostedRepository } from "./repository.js";
export type { HostedReview, HostedThread } from "./reviews.js";

export interface Faults {
  /** A ruleset shows in the branch's rules; older branch protection shows only when a push is refused. */
  requireSignatures: "ruleset" | "protection" | null;
  noDrafts: boolean;
  /** What every push is refused with. */
  refusePushes: string | null;
  /** A new branch is refused when its workflows differ from the default branch's. */
  comparesWorkflows?: boolean;
  bodyLimit: number;
}

interface Download {
  content: Buffer;
  mediaType: string;
  /** An address that carries its own signature takes no token, and soon expires. */
  signedUntil?: number;
  /** An upload to a private repository, which is found only at the signed address that rendered text gives. */
  isPrivate?: boolean;
}

/** Runs before a request is served. A reply from it is sent in place of the usual one. */
export type Interceptor = (
  request: string,
  serve: () => Promise<Reply>,
) => Promise<Reply | undefined> | Reply | undefined;

/** A GitHub Enterprise Server on loopback, where one installation of the App covers every repository that has not moved. */
export class GitHub {
  readonly credentials = new Credentials();
  readonly webhooks = new Webhooks(this);
  readonly folders = new TemporaryFolders();
  readonly repositories = new Map<string, HostedRepository>();
  readonly formerNames = new Map<string, HostedRepository>();
  readonly faults: Faults = { requireSignatures: null, noDrafts: false, refusePushes: null, bodyLimit: 65_536 };
  /** Every request, as "POST /repos/acme/shop/pulls" or "POST /acme/shop.git/git-receive-pack". */
  readonly requests: string[] = [];
  intercept: Interceptor | null = null;
  /** Is shown each call of the API that a route has answered. */
  observe: ((exchange: Exchange) => void) | null = null;
  /** What is served outside the API, by path. */
  readonly downloads = new Map<string, Download>();
  private readonly server = createServer((request, response) => void this.answer(request, response));
  private lastId = 100;
  private lastMoment = Date.UTC(2024, 0);
  private lastStamp = 0;
  url = "";

  /** What the App needs in its environment. */
  get env(): Record<"APP_ID" | "PRIVATE_KEY" | "WEBHOOK_SECRET" | "GHE_HOST" | "GHE_PROTOCOL", string> {
    return {
      APP_ID: String(APP.id),
      PRIVATE_KEY: this.credentials.privateKey,
      WEBHOOK_SECRET: this.credentials.webhookSecret,
      GHE_HOST: new URL(this.url).host,
      GHE_PROTOCOL: "http",
    };
  }

  /** The requests that change, or try to change, something in a repository. */
  get writes(): string[] {
    return this.requests.filter((request) => !/^GET |\/(access_tokens|git-upload-pack)$/.test(request));
  }

  /** `name` is owner/name. */
  addRepository(name: string, options: RepositoryOptions): HostedRepository {
    const repository = new HostedRepository(this, name, options);
    this.repositories.set(name, repository);
    return repository;
  }

  /** Gives the URL to put in an issue. */
  attach(content: Buffer, mediaType: string, isPrivate = false): string {
    const path = `/user-attachments/assets/${randomUUID()}`;
    this.downloads.set(path, { content, mediaType, isPrivate });
    return this.url + path;
  }

  /** As much of `body_html` as shows its uploads, each at an address that lasts five minutes. */
  render(body: string | null): string {
    return (body ?? "").replace(/\S*\/user-attachments\/assets\/([\w-]+)\S*/g, (_, id) => {
      const { content, mediaType } = found(this.downloads.get(`/user-attachments/assets/${id}`));
      this.downloads.set(`/signed/1-${id}.png`, { content, mediaType, signedUntil: Date.now() + 300_000 });
      return `<img src="${this.url}/signed/1-${id}.png?jwt=a&amp;v=1">`;
    });
  }

  /** `url` is the App's whole webhook address, which ends in /api/github/webhooks. */
  deliverTo(url: string): void {
    this.webhooks.url = url;
  }

  /** The installation's owner suspends it, or removes it. */
  endInstallation(action: "suspend" | "deleted"): Promise<Delivery> {
    this.credentials.suspended = true;
    this.credentials.expireTokens();
    return this.webhooks.deliver("installation", {
      action,
      installation: installationJson(this),
      sender: userJson(MAINTAINER),
    });
  }

  removeFromInstallation(repository: HostedRepository): Promise<Delivery> {
    return this.changeInstallation("removed", repository);
  }

  changeInstallation(action: "added" | "removed", repository: HostedRepository): Promise<Delivery> {
    const { id, node_id, name, full_name } = repository.json() as Record<string, unknown>;
    return this.webhooks.deliver("installation_repositories", {
      action,
      installation: installationJson(this),
      repository_selection: "selected",
      repositories_added: [],
      repositories_removed: [],
      [`repositories_${action}`]: [{ id, node_id, name, full_name, private: repository.isPrivate }],
      requester: null,
      sender: userJson(MAINTAINER),
    });
  }

  /** Waits for `look` to give something, such as the first pull request. */
  async until<T>(look: () => T | null | undefined | false, seconds = 240): Promise<T> {
    const deadline = performance.now() + seconds * 1000;
    while (performance.now() < deadline) {
      const seen = look();
      if (seen) return seen;
      await sleep(20);
    }
    throw new Error(`Waited ${seconds} s for ${look}. The writes were:\n${this.writes.join("\n")}`);
  }

  /** The stand-in's own clock, on which each thing happens a minute after the last. */
  now(): number {
    this.lastMoment += 60_000;
    return this.lastMoment;
  }

  /** The real time, for what the App compares with its own clock. No two are the same. */
  stamp(): string {
    this.lastStamp = Math.max(Date.now(), this.lastStamp + 1);
    return new Date(this.lastStamp).toISOString();
  }

  nextId(): number {
    return ++this.lastId;
  }

  async listen(): Promise<void> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  async close(): Promise<void> {
    this.server.close().closeAllConnections();
    await once(this.server, "close");
    this.folders.remove();
  }

  private redirect(url: URL, { method }: IncomingMessage): Reply | null {
    const name = /^(?:\/api\/v3\/repos)?\/([^/]+\/[^/]+?)(?:\.git)?(?:\/|$)/.exec(url.pathname)?.[1] ?? "";
    const moved = !this.repositories.has(name) && this.formerNames.get(name);
    if (!moved) return null;
    return { status: method === "GET" ? 301 : 307, headers: { location: url.href.replace(name, moved.name) } };
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = new URL(request.url ?? "/", this.url);
    const path = url.pathname.replace(/^\/api(\/v3|(?=\/graphql$))/, "");
    const serve = async (): Promise<Reply> => {
      const moved = this.redirect(url, request);
      if (moved) return moved;
      if (path !== url.pathname) return serveApi(this, url, path, request);
      return GIT_PATH.test(path) ? serveGit(this, url, request) : download(found(this.downloads.get(path)), request);
    };
    try {
      const line = `${request.method} ${decodeURIComponent(path)}`;
      this.requests.push(line);
      send(response, (await this.intercept?.(line, serve)) ?? (await serve()));
    } catch (error) {
      send(response, (error instanceof Refusal ? error : new Refusal(500, String(error))).reply);
    }
  }
}

function download({ content, mediaType, signedUntil, isPrivate }: Download, { headers }: IncomingMessage): Reply {
  if (isPrivate) throw new Refusal(404, "Not Found");
  if (signedUntil && (headers.authorization || Date.now() > signedUntil)) {
    throw new Refusal(403, "Server failed to authenticate the request.");
  }
  return { status: 200, body: content, headers: { "content-type": mediaType } };
}

function send(response: ServerResponse, { status, body, headers }: Reply): void {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(body instanceof Uint8Array ? body : JSON.stringify(body));
}

export async function startGitHub(): Promise<GitHub> {
  const github = new GitHub();
  await github.listen();
  return github;
}
