import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { pino } from "pino";
import { expect, onTestFinished } from "vitest";
import { type GitHubApp, githubApp } from "../../../src/adapters/github/app.js";
import { ExplainedError } from "../../../src/core/errors.js";
import type { Forge } from "../../../src/core/ports/forge.js";
import { APP, type GitHub, startGitHub } from "../../support/github/index.js";
import type { Files } from "../../support/github/work-tree.js";

export const BRANCH = "fix-me/issue-1";
export const log = pino({ level: "silent" });
export const { signal } = new AbortController();
export const PULL = { branch: BRANCH, base: "trunk", title: "Fix it", body: "Fixes #1", draft: false, reviewer: null };

/** The App, installed on a repository that has one issue. */
export async function installed({ isPrivate = true, onTestFinished: atEnd = onTestFinished } = {}) {
  const github = await startGitHub();
  atEnd(() => github.close());
  const files = { "cart.js": "bug\n", old: "old\n" };
  const repo = github.addRepository("acme/shop", { files, defaultBranch: "trunk", private: isPrivate });
  const issue = await repo.openIssue({ title: "The cart crashes", author: "reporter" });
  const dataDir = github.folders.make();
  const app = await githubApp(github.env, { dataDir, log });
  const newRun = () => app.forge({ installation: APP.installation, repository: repo.name, issue: issue.number });
  return { github, repo, issue, dataDir, app, newRun, forge: newRun() };
}

/** Checks out, and gives the request that would publish these changes. */
export async function fixOn(forge: Forge, files: Files = { "cart.js": "fixed\n" }) {
  const { repository, commit } = await forge.checkout(null, signal);
  const contents = Object.entries(files).map(
    ([path, text]) => [path, text === null ? null : Buffer.from(text)] as const,
  );
  const tree = await repository.write(commit, new Map(contents));
  return { name: BRANCH, parent: commit, tree, message: "Fix the cart\n\nIt was empty.", signOff: false };
}

/** All that a user would be shown of a failure. */
export async function explanation(failing: Promise<unknown>) {
  const error = await failing.catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ExplainedError);
  const { message, output = "" } = error as ExplainedError;
  return `${message}\n${output}`;
}

/** The first such request that GitHub carries out is answered with a 502. */
export function loseAnswer(github: GitHub, request: RegExp) {
  github.intercept = async (line, serve) => {
    if (!request.test(line)) return undefined;
    const reply = await serve();
    if (Buffer.isBuffer(reply.body) && reply.body.includes("ng refs/")) return reply;
    github.intercept = null;
    return { status: 502 };
  };
}

/** Gives the webhook's address. */
export async function serve(app: GitHubApp) {
  const server = createServer(async (incoming, response) => {
    if (!(await app.handleWebhook(incoming, response))) response.writeHead(418).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/api/github/webhooks`;
}
