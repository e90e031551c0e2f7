import { RequestError } from "@octokit/request-error";
import pRetry from "p-retry";
import { ExplainedError, Outage, type OutageOptions } from "../../core/errors.js";
import { GitError } from "../git/command.js";
import type { Account } from "./account.js";

/** Something changed on GitHub between looking and writing, so look again. */
export class Overtaken extends Error {}

/** A fault that may pass, and that says nothing about GitHub's other repositories. */
export class Hiccup extends Error {}

type Caller = Pick<Account, "patienceMs" | "accessAdvice" | "beforeRetry" | "follow">;

type ResponseHeaders = Record<string, string | number | undefined>;

export const ARCHIVED = "the repository is archived, so nothing can be written to it. An admin can unarchive it.";

const MINUTE = 60_000;
/** About three seconds in all. A fault that lasts longer parks the run. */
const RETRIES = { retries: 3, minTimeout: 250, factor: 3 };

const PASSING_GIT_FAULTS = [
  /returned error: (5\d\d|408|429)|RPC failed; (curl|HTTP (5\d\d|408|429))|unable to access '.*': (?!The requested URL)/,
  /early EOF|unexpected disconnect|bytes of (body|length header) |Internal Server Error|fatal error in commit_refs/i,
  /cannot lock ref|stale info/,
  // Each try is given a new token.
  /could not read Username/,
];
/** Refusals that last until somebody changes the repository's or the App's settings, whatever is asked. */
const NO_ACCESS = /not accessible by|was archived|is archived|IP allow list|SAML|access blocked|is disabled/i;

/**
 * Runs a whole step again after a short fault. No single request is ever resent, since a create that failed unclearly
 * may have landed; a step looks before it writes. What lasts is thrown as an Outage. `doing` completes "Fix-Me could not …".
 */
export async function persist<T>(
  account: Caller,
  doing: string,
  step: () => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  async function tryStep(number: number): Promise<T> {
    if (number > 1) await account.beforeRetry?.();
    await account.follow?.();
    return step();
  }
  try {
    return await pRetry(tryStep, {
      ...RETRIES,
      signal,
      async shouldRetry({ error }) {
        const wait = rateLimitWait(error) ?? 0;
        if (!isPassing(error) || wait > account.patienceMs) return false;
        await pause(wait, signal);
        return true;
      },
    });
  } catch (error) {
    signal?.throwIfAborted();
    throw explain(account, doing, error);
  }
}

/** Null where GitHub says no, for a call that the work can do without. */
export function unlessRefused(error: unknown): null {
  if ((error instanceof RequestError || isGraphqlError(error)) && !isPassing(error)) return null;
  throw error;
}

/** Null where the installation has not approved the permission that the call takes. */
export function unlessForbidden(error: unknown): null {
  if (hasStatus(error, 403, 404)) return unlessRefused(error);
  throw error;
}

/** Null where the thing is not there. */
export function unlessMissing(error: unknown): null {
  if (hasStatus(error, 404, 410)) return null;
  throw error;
}

export function hasStatus(error: unknown, ...statuses: number[]): error is RequestError {
  return error instanceof RequestError && statuses.includes(error.status);
}

/** GraphQL answers 200 with its errors. */
function isGraphqlError(error: unknown): error is Error & { headers?: ResponseHeaders } {
  return error instanceof Error && error.name === "GraphqlResponseError";
}

/** Whether trying again may help. Octokit reports a failed connection as a 500. */
export function isPassing(error: unknown): boolean {
  if (error instanceof GitError) return PASSING_GIT_FAULTS.some((fault) => fault.test(error.output));
  if (rateLimitWait(error) !== null) return true;
  if (isGraphqlError(error)) return /something went wrong|timeout|timed out|unavailable|try again/i.test(error.message);
  if (error instanceof RequestError) return error.status >= 500 || error.status === 408;
  return error instanceof Overtaken || error instanceof Hiccup;
}

/** Milliseconds; null when the error is no rate limit. */
function rateLimitWait(error: unknown): number | null {
  if (isGraphqlError(error)) return /rate limit/i.test(error.message) ? (waitIn(error.headers) ?? 10 * MINUTE) : null;
  if (!hasStatus(error, 403, 429)) return null;
  return waitIn(error.response?.headers) ?? (error.status === 429 || /rate limit/i.test(error.message) ? MINUTE : null);
}

function waitIn(headers: ResponseHeaders = {}): number | null {
  const after = Number(headers["retry-after"]);
  if (after >= 0) return after * 1000;
  const reset = Number(headers["x-ratelimit-reset"]);
  return headers["x-ratelimit-remaining"] === "0" && reset > 0 ? Math.max(reset * 1000 - Date.now(), 0) : null;
}

/** A test's clock cannot drive node:timers/promises. */
function pause(ms: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal?.addEventListener("abort", end);
  });
}

/** The original is not kept as the cause, since it holds the whole request and reply. */
function explain({ accessAdvice }: Caller, doing: string, error: unknown): unknown {
  if (!(error instanceof Error)) return error;
  const output = error instanceof GitError ? error.output : error.message;
  const failure = (cause: string): ExplainedError =>
    new ExplainedError(`Fix-Me could not ${doing}: ${cause}`, { output });
  const outage = (cause: string, options: OutageOptions): Outage =>
    new Outage(`Fix-Me could not ${doing}: ${cause}`, { ...options, output });

  const retryAfterMs = rateLimitWait(error);
  if (retryAfterMs !== null) {
    const minutes = Math.max(Math.ceil(retryAfterMs / MINUTE), 1);
    return outage(`GitHub's rate limit is used up for ${minutes} min.`, { of: "installation", retryAfterMs });
  }
  if (error instanceof Overtaken) return outage("it kept changing on GitHub meanwhile.", { of: "repository" });
  if (error instanceof Hiccup) return outage("GitHub kept failing at it.", { of: "repository" });
  if (isPassing(error)) return outage("GitHub could not be reached, or kept failing.", { of: "github" });

  const denied =
    error instanceof GitError
      ? /returned error: 403/.test(output)
      : hasStatus(error, 401, 403) && NO_ACCESS.test(output);
  if (denied) {
    const advice = /archived/i.test(output) ? ARCHIVED : `GitHub denies it access. ${accessAdvice}`;
    return outage(advice, { of: "repository", needsMending: true });
  }
  if (error instanceof GitError) return failure(`git was refused. ${accessAdvice}`);
  if (isGraphqlError(error)) return failure(`GitHub refused the query. ${accessAdvice}`);
  if (!(error instanceof RequestError)) return error;
  const advice = hasStatus(error, 401, 403, 404) ? accessAdvice : "Mend what its answer names, then try again.";
  return failure(`GitHub answered ${error.status}. ${advice}`);
}
