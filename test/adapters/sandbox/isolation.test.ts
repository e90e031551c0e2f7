import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { createSandboxes } from "../../../src/adapters/sandbox/sandboxes.js";
import { TOOLCHAINS } from "../../../src/ecosystems/ecosystems.js";
import { needsSandbox, scratchFolder, startSandbox, testSandboxes } from "../../support/sandboxes.js";
import { outputOf } from "./rig.js";

describe.each(["bubblewrap", "docker"] as const)("what a %s sandbox can reach", (kind) => {
  needsSandbox(kind);
  const dataDir = scratchFolder();
  const sandboxes = testSandboxes(kind, { LLM_API_KEY: "s3cret" }, dataDir);

  test("a server on the host answers only a sandbox with network, at a port that the operator named", async () => {
    const server = createServer((socket) => socket.end("hello")).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const { port } = server.address() as AddressInfo;
    const call = `cat 2>&- </dev/tcp/localhost/${port} || printf unreachable`;
    const opened = testSandboxes(kind, { FIX_ME_SETUP_ALLOW: `127.0.0.1:${port}` });
    expect(await outputOf(await startSandbox(opened, { network: true }), call)).toBe("hello");
    expect(await outputOf(await startSandbox(opened), call)).toBe("unreachable");
  });

  test("the host's files are out of reach, even through a link", async () => {
    const file = join(dataDir, "app.pem");
    writeFileSync(file, "s3cret");
    const linker = await startSandbox(sandboxes);
    await outputOf(linker, 'ln -s "$FILE" link', { FILE: file });
    await linker.snapshot("linked");
    const sandbox = await startSandbox(sandboxes, { from: { snapshot: "linked" } });
    expect([await sandbox.readFile(file), await sandbox.readFile("link")]).toEqual([null, null]);
    await sandbox.writeFile(file, Buffer.from("changed"));
    expect(readFileSync(file, "utf8")).toBe("s3cret");
    await expect(sandbox.writeFile("/usr/bin/planted", Buffer.from("x"))).rejects.toThrow("cannot be written");
  });

  test("commands run as a named user without privileges, and find no secret in any process", async () => {
    const sandbox = await startSandbox(sandboxes);
    const identity = await outputOf(sandbox, "id -un; id -u; grep -E 'CapBnd|NoNewPrivs' /proc/self/status");
    expect(identity).toMatch(/^sandbox\n10001\nCapBnd:\s0+\nNoNewPrivs:\s1\n$/);
    expect(await outputOf(sandbox, "cat /proc/[0-9]*/{environ,cmdline}; true")).not.toContain("s3cret");
  });

  test("a command cannot take more memory than the operator allows, and the sandbox lives on", async () => {
    const sandbox = await startSandbox(testSandboxes(kind, { FIX_ME_SANDBOX_MEMORY: "64m" }));
    const take = async (size: string) =>
      (await sandbox.run(`dd if=/dev/zero of=/dev/null count=1 bs=${size}`, { timeoutSeconds: 60 })).exitCode;
    expect(await take("200M")).toBeGreaterThan(0);
    expect(await take("10M")).toBe(0);
  });

  test("the probe passes", async () => {
    await expect(sandboxes.probe()).resolves.toBeInstanceOf(Array);
  });
});

test.each([
  ["FIX_ME_SANDBOX_MEMORY", "4"],
  ["FIX_ME_SANDBOX_DISK", "lots"],
  ["FIX_ME_SANDBOX_CPUS", "0"],
  ["FIX_ME_SANDBOX_PIDS", "1; id"],
])("an operator who sets %s to %j is told what it takes", (name, value) => {
  const create = () =>
    createSandboxes("bubblewrap", { toolchains: TOOLCHAINS, dataDir: scratchFolder(), env: { [name]: value } });
  expect(create).toThrow(`${name} is "${value}". Set it to a`);
});
