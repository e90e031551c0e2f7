import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { Octokit } from "@octokit/rest";
import { createEmulator } from "emulate";
import { onTestFinished } from "vitest";
import { APP, MAINTAINER } from "./credentials.js";
import { GIT_PATH } from "./git-http.js";
import { type HostedRepository, startGitHub } from "./index.js";
import { gitCommitJson } from "./shapes/commits.js";
import { type Files, runGitBytes } from "./work-tree.js";

const NAME = { owner: MAINTAINER, repo: "cart" };
const HOOK = "/hook";
const RELAYED = /^(accept|authorization|content-(type|encoding)|git-protocol|x-github-.*|x-hub-.*)$/;

/**
 * The `emulate` server with one private repository, behind a front that makes up for what it lacks. The front takes
 * /api/v3 off, gives deliveries ids that cannot collide, and serves git from the stand-in to holders of the emulator's
 * own tokens. In the API's requests and replies it changes nothing but `clone_url`.
 */
export async function startEmulator(files: Files) {
  const gitHost = await startGitHub();
  const repository = gitHost.addRepository(`${NAME.owner}/${NAME.repo}`, { files, private: true });
  const gitToken = gitHost.credentials.installationToken(null).token;
  const minted: string[] = [];
  let webhookUrl = "";

  async function answer(request: IncomingMessage): Promise<Response> {
    const address = request.url ?? "/";
    if (address === HOOK) return relay(request, webhookUrl, { "x-github-delivery": randomUUID() });
    if (GIT_PATH.test(address.replace(/\?.*/, ""))) {
      const [, token = ""] = atob(request.headers.authorization?.split(" ")[1] ?? "").split(":");
      if (!minted.includes(token)) return new Response(null, { status: 401 });
      const reply = await relay(request, gitHost.url + address, { authorization: `token ${gitToken}` });
      if (request.method === "POST" && address.endsWith("receive-pack")) await copyBranches(repository, api);
      return reply;
    }
    const path = address.replace(/^\/api\/v3/, "");
    const reply = await relay(request, `http://127.0.0.1:${port}${path}`);
    const text = await reply.text();
    if (path.endsWith("/access_tokens") && reply.ok) minted.push(JSON.parse(text).token);
    return new Response(text.replaceAll(`"clone_url":"${emulator.url}`, `"clone_url":"http://${host}`) || null, reply);
  }

  const front = createServer(async (request, response) => {
    const reply = await answer(request).catch((error) => new Response(String(error), { status: 500 }));
    const headers = [...reply.headers].filter(([name]) => ["content-type", "link"].includes(name));
    response.writeHead(reply.status, headers.flat()).end(Buffer.from(await reply.arrayBuffer()));
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${(front.address() as AddressInfo).port}`;

  const { permissions, events, privateKey, webhookSecret } = gitHost.credentials;
  const app = {
    ...{ app_id: APP.id, slug: APP.slug, name: "Fix-Me", permissions, events, private_key: privateKey },
    ...{ webhook_url: `http://${host}${HOOK}`, webhook_secret: webhookSecret },
    installations: [{ installation_id: APP.installation, account: NAME.owner, repository_selection: "all" }],
  };
  const repos = [{ owner: NAME.owner, name: NAME.repo, private: true, auto_init: false }];
  const seed = {
    tokens: { person: { login: MAINTAINER, scopes: ["repo"] } },
    github: { users: [{ login: MAINTAINER }], repos, apps: [app] },
  };
  const emulator = await createEmulator({ service: "github", hostname: "127.0.0.1", port: 0, seed });
  const { port } = new URL(emulator.url);
  const api = new Octokit({ baseUrl: `http://127.0.0.1:${port}`, auth: "person" });
  onTestFinished(async () => {
    front.close().closeAllConnections();
    await Promise.all([emulator.close(), gitHost.close()]);
  });
  await copyBranches(repository, api);

  return {
    /** The emulator's API, as the repository's owner. */
    api,
    name: NAME,
    env: { ...gitHost.env, GHE_HOST: host },
    deliverTo(url: string) {
      webhookUrl = url;
    },
  };
}

async function relay(request: IncomingMessage, url: string, extra: Record<string, string> = {}): Promise<Response> {
  const kept = Object.entries(request.headers).filter(([name]) => RELAYED.test(name));
  const headers = { ...Object.fromEntries(kept), ...extra } as Record<string, string>;
  return fetch(url, { method: request.method, headers, body: request.method === "GET" ? null : await buffer(request) });
}

/** The emulator has no git server, so each new branch's one new commit is rebuilt in it through its API. */
async function copyBranches(repository: HostedRepository, { rest: { git, repos } }: Octokit): Promise<void> {
  const known = (await repos.listBranches(NAME)).data.map(({ name }) => name);
  for (const [branch, commit] of Object.entries(repository.branches).filter(([name]) => !known.includes(name))) {
    const entries = [...repository.git("ls-tree", "-r", commit).matchAll(/ (\w{40})\t(.+)/g)].map(
      ([, id = "", path]) => ({
        path,
        mode: "100644" as const,
        type: "blob" as const,
        content: runGitBytes(repository.dir, ["cat-file", "blob", id]).toString(),
      }),
    );
    const tree = (await git.createTree({ ...NAME, tree: entries })).data.sha;
    const { message, author, committer, parents } = gitCommitJson(repository, commit);
    const fields = { message: `${message}\n`, author, committer, parents: parents.map(({ sha }) => sha), tree };
    const { sha } = (await git.createCommit({ ...NAME, ...fields })).data;
    if (sha !== commit) throw new Error(`The emulator made ${sha} of ${commit}.`);
    await git.createRef({ ...NAME, ref: `refs/heads/${branch}`, sha });
  }
}
