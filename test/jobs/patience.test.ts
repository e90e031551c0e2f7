import { expect, onTestFinished, test, vi } from "vitest";
import { Outage } from "../../src/core/errors.js";
import { parkingDelay, readPatience } from "../../src/core/patience.js";
import type { HeldRun } from "../../src/core/ports/held-run.js";
import { Lease } from "../../src/jobs/worker/lease.js";
import { EVENT } from "../adapters/store/rig.js";

const MINUTE = 60_000;

test.each([
  ["provider", undefined, 0, 5000],
  ["provider", undefined, 45_000, 15_000],
  ["provider", undefined, 600 * MINUTE, 5 * MINUTE],
  ["settings", undefined, 600 * MINUTE, 30_000],
  ["provider", 90 * MINUTE, 0, 90 * MINUTE],
  ["provider", 1e12, 0, 72 * 60 * MINUTE],
] as const)("for %s, asked for %s ms, after %i ms, a run waits %i ms", (of, retryAfterMs, waitedMs, delay) => {
  expect(parkingDelay(readPatience({}), new Outage("Down.", { of, retryAfterMs }), waitedMs)).toBe(delay);
});

test("the time that an outage takes is given back to the run's minutes", () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const lease = new Lease({ workedMs: MINUTE, parked: null, renew: async () => null } as unknown as HeldRun);
  onTestFinished(() => lease.end());
  lease.limitMinutes(10);
  vi.advanceTimersByTime(MINUTE);
  lease.advance(EVENT);
  for (let tries = 0; tries < 3; tries++) {
    vi.advanceTimersByTime(5 * MINUTE);
    lease.advance({ ...EVENT, kind: "fault" });
    lease.forgive();
  }
  expect([lease.workedMs, lease.lostMs, lease.signal.aborted]).toEqual([2 * MINUTE, 15 * MINUTE, false]);
  vi.advanceTimersByTime(8 * MINUTE);
  expect(lease.signal.aborted).toBe(true);
});
