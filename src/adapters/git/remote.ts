import pLimit, { type LimitFunction } from "p-limit";
import { isOnThisMachine, proxyVariables } from "../host-proxy.js";
import { commitOf, GitError, git, lines } from "./command.js";
import { HELD, SHARED } from "./mirror.js";

/** A repository on a server, and the host's mirror of it. */
export interface Remote {
  url: string;
  token: string | null;
  mirror: string;
}

/** One fetch at a time for each mirror, or thirty new issues would download one history thirty times. */
const fetches = new Map<string, LimitFunction>();

export async function branchTips(
  remote: Remote,
  branches: string[],
  signal?: AbortSignal,
): Promise<Map<string, string>> {
  const refs = branches.map((branch) => `refs/heads/${branch}`);
  const listing = await talk(remote, ["ls-remote", "--heads", "--", remote.url, ...refs], signal);
  return new Map(lines(listing).map((line) => [line.slice(41).replace("refs/heads/", ""), line.slice(0, 40)]));
}

/** Brings a commit, its ancestors and their tags into the mirror. */
export function fetchCommit(remote: Remote, commit: string, signal?: AbortSignal): Promise<void> {
  const inTurn = fetches.get(remote.mirror) ?? pLimit(1);
  fetches.set(remote.mirror, inTurn);
  return inTurn(async () => {
    const ref = `${HELD}/${commit}`;
    if (await commitOf(remote.mirror, ref)) return;
    await talk(remote, ["fetch", "--quiet", "--no-write-fetch-head", "--", remote.url, `+${commit}:${ref}`], signal);
  });
}

/** Moves the branch only while it stands at `over`; null means that it must not exist. A null `commit` deletes it. */
export async function push(remote: Remote, commit: string | null, branch: string, over: string | null): Promise<void> {
  const ref = `refs/heads/${branch}`;
  await talk(remote, ["push", `--force-with-lease=${ref}:${over ?? ""}`, "--", remote.url, `${commit ?? ""}:${ref}`]);
}

/** Throws if the token may not push at all. Nothing is sent. */
export async function rehearsePush(remote: Remote, commit: string, branch: string): Promise<void> {
  await talk(remote, ["push", "--dry-run", "--force", "--", remote.url, `${commit}:refs/heads/${branch}`]);
}

/** Hides a token in what a server said, in both the forms that are sent. */
export function withoutToken(message: string, token: string | null): string {
  return token ? message.replaceAll(token, "[token]").replaceAll(basic(token), "[token]") : message;
}

function basic(token: string): string {
  return Buffer.from(`x-access-token:${token}`).toString("base64");
}

async function talk({ url, mirror, token }: Remote, args: string[], signal?: AbortSignal): Promise<string> {
  const { GIT_SSL_CAINFO } = process.env;
  const config = {
    ...SHARED,
    // git would send the header on to wherever it is redirected.
    "http.followRedirects": "false",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "120",
    ...(GIT_SSL_CAINFO && { "http.sslCAInfo": GIT_SSL_CAINFO }),
    ...(token && { "http.extraHeader": `Authorization: Basic ${basic(token)}` }),
  };
  const env = isOnThisMachine(url) ? { no_proxy: "*" } : proxyVariables(process.env);
  try {
    return await git(mirror, args, { config, env, signal });
  } catch (error) {
    throw error instanceof GitError ? new GitError(args, withoutToken(error.output, token)) : error;
  }
}
