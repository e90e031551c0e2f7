/** How long tests may take in one run. */
export interface TestTime {
  /** A suite that ends within this is run whole for every patch. A check gets half of it. */
  quickSeconds: number;
  /** What the run has left for tests. */
  secondsLeft(): number;
}

/** A quick suite may run several times, and should leave most of the minutes to the agents. */
const QUICK_SHARE = 1 / 15;
const LEAST_QUICK_SECONDS = 10;
/** Kept back to wind up, so that a patch in hand is not lost to the clock. */
const RESERVED_SHARE = 1 / 10;
const RESERVED_SECONDS = { least: 10, most: 120 };

/** For a run that may work for `minutes`, and has worked for `workedMs()`. */
export function testTime(minutes: number, workedMs: () => number): TestTime {
  const seconds = minutes * 60;
  const reserved = Math.min(RESERVED_SECONDS.most, Math.max(RESERVED_SECONDS.least, seconds * RESERVED_SHARE));
  return {
    quickSeconds: Math.max(LEAST_QUICK_SECONDS, Math.round(seconds * QUICK_SHARE)),
    secondsLeft: () => Math.max(0, seconds - reserved - workedMs() / 1000),
  };
}

/** The time limit for repeating a run. It is generous, so that a busy machine is not mistaken for a patch that hangs. */
export function limitAfter({ ms }: { ms: number }): number {
  return Math.ceil((4 * ms) / 1000) + 30;
}

/** Whether a run that took this long is likely to fit again. */
export function fitsAgain(time: TestTime, { ms }: { ms: number }): boolean {
  return (1.25 * ms) / 1000 < time.secondsLeft();
}

/** A time limit, cut to what the run has left. A run that is out of time still gets a short try, from what was kept back. */
export function limitWithin(time: TestTime, seconds: number): number {
  return Math.min(seconds, Math.max(time.secondsLeft(), time.quickSeconds / 2));
}

/** The same time, less a fair share for each project that comes later, up to what a quick suite can need. */
export function leavingFor(laterProjects: number, time: TestTime): TestTime {
  const kept = laterProjects * Math.min(time.secondsLeft() / (laterProjects + 1), 3 * time.quickSeconds);
  return { ...time, secondsLeft: () => Math.max(0, time.secondsLeft() - kept) };
}
