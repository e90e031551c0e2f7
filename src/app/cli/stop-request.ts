import { onStopSignal } from "./signals.js";

/** Shorter than the 30 seconds after which most supervisors kill. */
const DEADLINE_MS = 25_000;

/** Resolves at SIGTERM. A job that is waiting for GitHub then has a while to end; after that, its lease hands it over. */
export async function stopRequest(): Promise<void> {
  await new Promise<void>(onStopSignal);
  setTimeout(() => process.exit(), DEADLINE_MS).unref();
}
