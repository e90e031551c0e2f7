import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { ExplainedError } from "../../../src/core/errors.js";
import { needs } from "../../support/needs.js";
import {
  needsSandbox,
  scratchFolder,
  startSandbox,
  TEST_IMAGE,
  testDockerEnv,
  testSandboxes,
} from "../../support/sandboxes.js";
import { KINDS, outputOf, SOON, sleeper } from "./rig.js";

describe.each(KINDS)("the life of a %s sandbox", (kind) => {
  needsSandbox(kind);
  needs("Linux", "test -r /proc/self/limits");
  const sandboxes = testSandboxes(kind);

  test("the time limit kills the command and its children, and spares an earlier service", async () => {
    const [service, command] = [sleeper(), sleeper()];
    const sandbox = await startSandbox(sandboxes);
    await outputOf(sandbox, `${service.sleep} &`);
    const stubborn = `trap '' TERM; echo begun; ${command.sleep} & ${command.sleep} | cat`;
    expect(await sandbox.run(stubborn, { timeoutSeconds: 2 })).toMatchObject({ exitCode: null, output: "begun\n" });
    await expect.poll(command.alive, SOON).toBe(0);
    expect(service.alive()).toBe(1);
  });

  test("a command returns when its shell exits, and what it left lives until close, however it hides", async () => {
    const { sleep, alive } = sleeper();
    const sandbox = await startSandbox(sandboxes);
    expect(await outputOf(sandbox, `${sleep} & (cd /; setsid env -i ${sleep} &) &>/dev/null; echo done`)).toBe(
      "done\n",
    );
    await expect.poll(alive, SOON).toBe(2);
    await sandbox.close();
    await sandbox.close();
    await expect.poll(alive, SOON).toBe(0);
    expect(existsSync(sandbox.root)).toBe(false);
    await expect(outputOf(sandbox, "true")).rejects.toThrow("closed");
  });

  test("a service that keeps printing neither blocks nor dies nor shows in later output", async () => {
    const sandbox = await startSandbox(sandboxes);
    const service = "until [ -e go ]; do echo idle; sleep 0.01; done; seq 300000 && touch served";
    expect(await outputOf(sandbox, `(${service}) & echo done`)).toContain("done\n");
    expect(await outputOf(sandbox, "touch go; until [ -e served ]; do sleep 0.01; done; echo mine")).toBe("mine\n");
  });

  test("cancelling rejects calls under way, waiting and later with the reason, and ends the processes", async () => {
    const { sleep, alive } = sleeper();
    const cancel = new AbortController();
    const reason = new Error("The label was removed.");
    const sandbox = await startSandbox(sandboxes, { signal: cancel.signal });
    const calls = Promise.allSettled([sandbox.run(sleep, { timeoutSeconds: 600 }), sandbox.readFile("a")]);
    await expect.poll(alive, SOON).toBe(1);
    cancel.abort(reason);
    expect(await calls).toEqual(Array(2).fill({ status: "rejected", reason }));
    await expect(sandbox.snapshot("late")).rejects.toBe(reason);
    await expect(startSandbox(sandboxes, { signal: cancel.signal })).rejects.toBe(reason);
    await expect.poll(alive, SOON).toBe(0);
  });

  test("cancelling during the start rejects with the reason, and leaves no process to keep Fix-Me alive", async () => {
    const processes = () => process.getActiveResourcesInfo().filter((resource) => resource === "ProcessWrap").length;
    const before = processes();
    // On the host, the end races with the shell's first instructions.
    for (let tries = kind === "docker" ? 1 : 30; tries > 0; tries--) {
      const cancel = new AbortController();
      const starting = startSandbox(sandboxes, { signal: cancel.signal });
      cancel.abort(new Error("Stopped."));
      await expect(starting).rejects.toBe(cancel.signal.reason);
    }
    await expect.poll(processes, SOON).toBeLessThanOrEqual(before);
  });

  test("a command that kills the channel's shell gets an explanation, not a hang", async () => {
    const sandbox = await startSandbox(sandboxes);
    const killer = "read -r _ _ _ shell _ </proc/$PPID/stat; sleep 0.2; kill -KILL $shell; sleep 600";
    await expect(sandbox.run(killer, { timeoutSeconds: 600 })).rejects.toThrow(ExplainedError);
    await expect(sandbox.readFile("a")).rejects.toThrow("The sandbox stopped unexpectedly");
  });

  test("nothing outlives a Fix-Me that is killed in the middle of a command", async () => {
    const { sleep, alive } = sleeper();
    const program = `
      import { createSandboxes } from "./src/adapters/sandbox/sandboxes.js";
      const sandboxes = createSandboxes("${kind}", { toolchains: [], dataDir: ${JSON.stringify(scratchFolder())}, env: process.env });
      const { signal } = new AbortController();
      const sandbox = await sandboxes.start({ from: { image: "${TEST_IMAGE}" }, network: false, signal });
      process.stdout.write(sandbox.root);
      await sandbox.run("setsid ${sleep} & ${sleep}", { timeoutSeconds: 600 });`;
    const env = { ...process.env, ...testDockerEnv() };
    const app = spawn(process.execPath, ["--import", "tsx", "--input-type=module", "-e", program], { env });
    onTestFinished(() => void app.kill("SIGKILL"));
    const [root] = await once(app.stdout, "data");
    await expect.poll(alive, SOON).toBe(2);
    app.kill("SIGKILL");
    await expect.poll(() => ({ alive: alive(), files: existsSync(root) }), SOON).toEqual({ alive: 0, files: false });
  });
});
