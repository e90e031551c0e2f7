import type { Log } from "../../jobs/run/services.js";

/** Warnings and errors, as lines among a command's progress. */
export function logTo(progress: { line(text: string): void }): Log {
  const write = ({ err }: { err?: unknown }, message: string): void => {
    progress.line(err instanceof Error ? `${message}: ${err.stack}` : message);
  };
  return { info: () => {}, warn: write, error: write };
}
