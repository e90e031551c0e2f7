import { describe, expect, onTestFinished, test, vi } from "vitest";
import { DiskShare } from "../../../src/adapters/sandbox/disk-share.js";
import { needsSandbox, startSandbox, testSandboxes } from "../../support/sandboxes.js";
import { outputOf } from "./rig.js";

const MIB = 2 ** 20;

describe.each(["bubblewrap", "docker"] as const)("a %s sandbox past its share of the disk", (kind) => {
  needsSandbox(kind);

  test.each([
    ["one file", 'head -c 20M /dev/zero >"$TMPDIR/big"'],
    ["many files", "for i in 1 2 3 4; do head -c 3M /dev/zero >big$i; done; sleep 600"],
  ])("in %s is stopped, told so, and can clear up", async (_, command) => {
    const sandbox = await startSandbox(testSandboxes(kind, { FIX_ME_SANDBOX_DISK: "8m" }));
    const { exitCode, output } = await sandbox.run(command, { timeoutSeconds: 120 });
    expect(exitCode).toBeGreaterThan(0);
    expect(output).toMatch(/its share of the disk is 8 MiB, so it was stopped.*FIX_ME_SANDBOX_DISK/);
    expect(await outputOf(sandbox, 'rm -f big* "$TMPDIR/big"; echo cleared')).toBe("cleared\n");
  });
});

/** A share of 1,000 MiB on a simulated disk, during a command that never ends. */
function simulate(freeMib: number) {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const disk = { free: freeMib * MIB, used: 0, walks: 0 };
  const watcher = { stopCommand: vi.fn(), stopSandbox: vi.fn() };
  const used = async () => {
    disk.walks++;
    return disk.used;
  };
  const share = new DiskShare(1000 * MIB, { periodMs: 1, free: async () => disk.free, used }, watcher);
  void share.during(() => new Promise(() => {}));
  const write = async (mib: number, isOwn = true) => {
    disk.free -= mib * MIB;
    if (isOwn) disk.used += mib * MIB;
    await vi.advanceTimersByTimeAsync(5);
  };
  return { disk, share, watcher, write };
}

test("a sandbox that goes on writing after it was stopped is ended", async () => {
  const { disk, watcher, write } = simulate(100_000);
  for (const mib of [300, 300, 300]) await write(mib);
  expect([disk.walks, watcher.stopCommand.mock.calls]).toEqual([1, []]);
  await write(300);
  expect([watcher.stopCommand.mock.calls.length, watcher.stopSandbox.mock.calls]).toEqual([1, []]);
  await write(300);
  expect(String(watcher.stopSandbox.mock.lastCall)).toContain("It went on writing");
});

test("a sandbox may not take more than it leaves free", async () => {
  const { watcher, write } = simulate(500);
  await write(200);
  expect(watcher.stopCommand).not.toHaveBeenCalled();
  await write(100);
  expect(watcher.stopCommand).toHaveBeenCalledOnce();
});

test("a sandbox is not looked into while it is being saved", async () => {
  const { disk, share, write } = simulate(100_000);
  await share.unwatched(async () => {
    await write(2000);
    expect(disk.walks).toBe(0);
  });
  await write(0);
  expect(disk.walks).toBeGreaterThan(0);
});

test("a disk that others filled is an outage, and not the sandbox's fault", async () => {
  const { watcher, write } = simulate(5000);
  await write(100);
  await write(4900, false);
  expect(watcher.stopCommand).not.toHaveBeenCalled();
  expect(watcher.stopSandbox.mock.lastCall).toMatchObject([{ of: "disk" }]);
});
