const HEARTBEAT_MS = 1000;

/**
 * Renews a lease every second, one renewal at a time, until the function that it returns is called. `renew` must itself
 * act on a lost lease. A renewal that fails is only late: the next write finds out whether the lease outlived it.
 */
export function startHeartbeat(renew: () => Promise<unknown>): () => void {
  let isBeating = false;
  const timer = setInterval(async () => {
    if (isBeating) return;
    isBeating = true;
    await renew().catch(() => {});
    isBeating = false;
  }, HEARTBEAT_MS);
  return () => clearInterval(timer);
}
