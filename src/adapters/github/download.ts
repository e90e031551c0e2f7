import pRetry from "p-retry";

/** A try that has timed out is the last. */
const RETRIES = { retries: 2, minTimeout: 250, factor: 3, maxRetryTime: 30_000 };

/**
 * Fetches a file that GitHub serves outside its API; null when that keeps failing. No run waits for one, since a
 * firewall may bar its host for good, and anyone can write down an address that always fails.
 */
export function download<Result>(
  url: URL | string,
  init: RequestInit,
  read: (response: Response) => Promise<Result>,
): Promise<Result | null> {
  async function tryOnce(): Promise<Result> {
    const response = await fetch(url, { ...init, signal: AbortSignal.timeout(60_000) });
    if (response.status < 500 && ![408, 429].includes(response.status)) return read(response);
    await response.body?.cancel();
    throw new Error(`A download was answered with ${response.status}`);
  }
  return pRetry(tryOnce, RETRIES).catch(() => null);
}
