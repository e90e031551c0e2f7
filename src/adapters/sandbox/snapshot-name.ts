import { ExplainedError } from "../../core/errors.js";

/** A name becomes a file's name and part of an image's tag. */
export function checkSnapshotName(name: string): string {
  if (/^[a-z0-9-]{1,120}$/.test(name)) return name;
  throw new Error(`A snapshot's name is 1 to 120 of [a-z0-9-], not ${JSON.stringify(name)}.`);
}

export function missingSnapshot(name: string): ExplainedError {
  return new ExplainedError(`The saved environment ${name} is gone. Run again, and it will be set up afresh.`);
}
