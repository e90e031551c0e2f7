import { spawnSync } from "node:child_process";
import { beforeEach } from "vitest";

/** Inside a `describe`: skips its tests, with the reason, unless the shell command `probe` succeeds on this machine. */
export function needs(what: string, probe: string) {
  const present = spawnSync("bash", ["-c", probe], { stdio: "ignore" }).status === 0;
  beforeEach((context) => context.skip(!present, `needs ${what}`));
  return present;
}
