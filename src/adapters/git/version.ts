import { tmpdir } from "node:os";
import { git } from "./command.js";

/** Such as "git version 2.39.5"; null when no git can be run. */
export function gitVersion(): Promise<string | null> {
  return git(tmpdir(), ["version"]).catch(() => null);
}
