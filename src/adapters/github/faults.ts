import { RequestError } from "@octokit/request-error";
import pRetry from "p-retry";
import { ExplainedError } from "../../core/errors.js";
import { GitError } from "../git/command.js";
import type { Account } from "./account.js";

/** Something changed on GitHub between looking and writing, so look again. */
export class Overtaken extends Error {}

type Caller = Pick<Account, "host" | "patienceMs" | "accessAdvice" | "beforeRetry">;

const RETRIES = { retries: 4, minTimeout: 500, factor: 3 };

// A refused token is among these because each try is given a new one.
const PASSING_GIT_FAULT =
  /returned error: (5\d\d|429)|RPC failed; (curl|HTTP 5)|unable to access '.*': (?!The requested URL|.*certificate)|early EOF|cannot lock ref|stale info|could not read Username/;

/**
 * Runs a whole step again after an outage or a rate limit. No single request is ever resent, since a create that
 * failed unclearly may have landed; a step looks before it writes. `doing` completes "Fix-Me could not …".
 */
export async function persist<T>(
  account: Caller,
  doing: string,
  step: () => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  async function tryStep(number: number): Promise<T> {
    if (number > 1) await account.beforeRetry?.();
    return step();
  }
  try {
    return await pRetry(tryStep, {
      ...RETRIES,
      signal,
      async shouldRetry({ error, attemptNumber }) {
        const wait = rateLimitWait(error, attemptNumber) ?? 0;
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
  if (error instanceof RequestError && !isPassing(error)) return null;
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

/** Whether trying again may help. Octokit reports a failed connection as a 500. */
export function isPassing(error: unknown): boolean {
  if (error instanceof GitError) return PASSING_GIT_FAULT.test(error.output);
  if (error instanceof RequestError) return hasStatus(error, 500, 502, 503, 504) || rateLimitWait(error, 1) !== null;
  return error instanceof Overtaken;
}

/** Milliseconds; null when the error is no rate limit. */
function rateLimitWait(error: unknown, tries: number): number | null {
  if (!hasStatus(error, 403, 429)) return null;
  const headers = error.response?.headers ?? {};
  const after = Number(headers["retry-after"]);
  if (after >= 0) return after * 1000;
  const reset = Number(headers["x-ratelimit-reset"]);
  if (headers["x-ratelimit-remaining"] === "0" && reset > 0) return Math.max(reset * 1000 - Date.now(), 0);
  return error.status === 429 || /rate limit/i.test(error.message) ? 60_000 * tries : null;
}

/** A test's clock cannot drive node:timers/promises, and a rate limit lasts up to an hour. */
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
function explain({ accessAdvice, host }: Caller, doing: string, error: unknown): unknown {
  const failure = (cause: string, output: string): ExplainedError =>
    new ExplainedError(`Fix-Me could not ${doing}: ${cause}`, { output });
  const outage = `${host.web.host} could not be reached, or kept failing. Try again once it is back.`;
  if (error instanceof Overtaken) return failure("it kept changing on GitHub meanwhile. Try again.", error.message);
  if (error instanceof GitError) {
    return failure(isPassing(error) ? outage : `git was refused. ${accessAdvice}`, error.output);
  }
  if (!(error instanceof RequestError)) return error;
  const wait = rateLimitWait(error, 1);
  if (wait !== null) {
    const minutes = Math.max(Math.ceil(wait / 60_000), 1);
    return failure(`GitHub's rate limit is used up. Try again in ${minutes} min.`, error.message);
  }
  if (isPassing(error)) return failure(outage, error.message);
  const advice = hasStatus(error, 401, 403, 404) ? accessAdvice : "Mend what its answer names, then try again.";
  return failure(`GitHub answered ${error.status}. ${advice}`, error.message);
}
