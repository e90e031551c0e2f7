import { spawn, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Channel } from "../../../src/adapters/sandbox/channel.js";
import { BOOT_COMMAND, CHANNEL_PROGRAM } from "../../../src/adapters/sandbox/channel-program.js";
import { Shells } from "../../../src/adapters/sandbox/shells.js";
import { needs } from "../../support/needs.js";
import { scratchFolder } from "../../support/sandboxes.js";

function childOf(parent?: number) {
  const { stdout } = spawnSync("bash", ["-c", `grep -ls '^PPid:.${parent}$' /proc/[0-9]*/status`], {
    encoding: "utf8",
  });
  const pid = Number(/\d+/.exec(stdout)?.[0]);
  expect(pid).toBeGreaterThan(1);
  return pid;
}

describe("a shell that waits for its command", () => {
  needs("Linux's /proc", "[ -r /proc/self/status ]");

  test("if it is killed, that command fails and runs nowhere else", async () => {
    const cwd = scratchFolder();
    const far = spawn("bash", BOOT_COMMAND.slice(1), { cwd });
    onTestFinished(() => void far.stdin.end());
    const channel = new Channel(far);
    const shells = new Shells(channel);
    channel.send(CHANNEL_PROGRAM);
    shells.standBy();
    const waiting = await vi.waitFor(() => childOf(childOf(far.pid)), 30_000);
    process.kill(waiting, "SIGKILL");
    await vi.waitFor(() => expect(existsSync(`/proc/${waiting}`)).toBe(false), 30_000);

    expect(await shells.execute(["", "touch ran"], 30, () => {})).toBe(137);
    await shells.clear();
    expect(await shells.execute(["", "exit 3"], 30, () => {})).toBe(3);
    expect(existsSync(join(cwd, "ran"))).toBe(false);
  });
});
