import { randomInt } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { expect } from "vitest";
import type { Sandbox } from "../../../src/core/ports/sandbox.js";

export const KINDS = ["none", "bubblewrap", "docker"] as const;
export const SOON = { timeout: 30_000 };

/** The output of a command that must succeed. */
export async function outputOf(sandbox: Sandbox, command: string, env?: Record<string, string>) {
  const result = await sandbox.run(command, { timeoutSeconds: 100, env, outputLimit: 1e6 });
  expect(result).toMatchObject({ exitCode: 0 });
  return result.output;
}

/** A `sleep` command whose processes can be counted from the host. */
export function sleeper() {
  const seconds = `600.${randomInt(1e9)}`;
  const isOurs = (pid: string) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8") === `sleep\0${seconds}\0`;
    } catch {
      return false;
    }
  };
  return {
    sleep: `sleep ${seconds}`,
    alive: () => readdirSync("/proc").filter((pid) => /^\d/.test(pid) && isOurs(pid)).length,
  };
}
