import { constants } from "node:os";

/** The first Ctrl-C or SIGTERM calls `stop`, which cleans up. A second Ctrl-C ends the process at once. */
export function onStopSignal(stop: () => void): void {
  let firstAt: number | undefined;
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(signal, () => {
      // Under npm or npx one keypress arrives twice: from the terminal, and passed on.
      if (firstAt !== undefined && performance.now() - firstAt > 500) process.exit(128 + constants.signals[signal]);
      if (firstAt !== undefined) return;
      firstAt = performance.now();
      stop();
    });
  }
}
