import { setTimeout as sleep } from "node:timers/promises";
import { RequestError } from "@octokit/request-error";
import { Octokit } from "@octokit/rest";
import { withoutToken } from "../git/remote.js";
import type { Host } from "./host.js";

export interface TokenSource {
  get(): Promise<string | null>;
  /** Drops a token that GitHub turned down; false when no other can be had. */
  discard(): boolean;
}

const WRITE_BURST = 15;
export const QUIET = { debug(): void {}, info(): void {}, warn(): void {}, error(): void {} };
/** For Probot's clients. Waiting and trying again is done for whole steps, by `persist`. */
export const SEND_ONCE = { throttle: { enabled: false }, retry: { enabled: false } };

/** A client that has this one token, or none. */
export function tokenClient(host: Host, token: string | null): Octokit {
  return apiClient(host, { get: async () => token, discard: () => false });
}

export function apiClient(host: Host, tokens: TokenSource): Octokit {
  const api = new Octokit({ baseUrl: host.api, userAgent: "fix-me-bot", log: QUIET });
  const turnToWrite = writePace();
  boundRequests(api);
  api.hook.wrap("request", async (request, options) => {
    // A GraphQL query is a POST too.
    if (options.method !== "GET" && !String(options.query).startsWith("query")) await turnToWrite();
    for (let renewed = false; ; renewed = true) {
      const token = await tokens.get();
      if (token) options.headers.authorization = `token ${token}`;
      try {
        return await request(options);
      } catch (error) {
        if (!(error instanceof RequestError)) throw error;
        error.message = withoutToken(error.message, token);
        if (error.status !== 401 || renewed || !tokens.discard()) throw error;
      }
    }
  });
  return api;
}

/** Gives every request a deadline, and the version of the API that this code was written for. */
export function boundRequests({ hook }: Pick<Octokit, "hook">): void {
  hook.before("request", (options) => {
    options.headers["x-github-api-version"] = "2022-11-28";
    options.request = { ...options.request, signal: AbortSignal.timeout(30_000) };
  });
  // Octokit hands over JSON that was cut short as text, in which every field would seem to be missing.
  hook.after("request", ({ status, headers, data }, request) => {
    if (typeof data === "string" && [200, 201].includes(status) && headers["content-type"]?.includes("json"))
      throw new RequestError("GitHub's answer was cut short", 502, { request });
  });
}

/**
 * GitHub allows 80 writes a minute. A burst and then one a second stays under that, and costs a single run nothing,
 * where Octokit's own throttle would hold each new comment for three seconds.
 */
function writePace(): () => Promise<void> {
  let due = Number.NEGATIVE_INFINITY;
  return async () => {
    const now = performance.now();
    due = Math.max(due, now - WRITE_BURST * 1000) + 1000;
    if (due > now) await sleep(due - now);
  };
}
