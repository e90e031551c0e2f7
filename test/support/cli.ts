import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { scratchFolder, testDockerEnv } from "./sandboxes.js";

/** Starts the built `fix-me` command as its user would. */
export function startCli(args: string[], env: NodeJS.ProcessEnv = {}, cwd = scratchFolder()) {
  const child = spawn(process.execPath, [join(import.meta.dirname, "../../dist/app/main.js"), ...args], {
    cwd,
    env: { ...process.env, ...testDockerEnv(), FIX_ME_SANDBOX: "none", FIX_ME_DATA: scratchFolder(), ...env },
  });
  const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { child, ended: ended.then(([stdout, stderr, [status]]) => ({ stdout, stderr, status })) };
}

export const runCli = (...input: Parameters<typeof startCli>) => startCli(...input).ended;
