import { spawnSync } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { REMOVE_FOLDER } from "../../src/adapters/sandbox/host-folder.js";
import { createSandboxes } from "../../src/adapters/sandbox/sandboxes.js";
import type { Sandbox, Sandboxes, SandboxKind, StartOptions } from "../../src/core/ports/sandbox.js";
import { TOOLCHAINS } from "../../src/ecosystems/ecosystems.js";
import { needs } from "./needs.js";

/** Built by .ci/run: Debian with git, Python, pytest, PostgreSQL and Node. */
export const TEST_IMAGE = "fix-me-test:base";

const cleanUps: (() => unknown)[] = [];
afterAll(async () => {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
});

/** Inside a `describe`: skips its tests unless this kind of sandbox works here. */
export function needsSandbox(kind: SandboxKind) {
  if (kind === "docker") return needs("a Docker engine at FIX_ME_TEST_DOCKER_HOST", '[ "$FIX_ME_TEST_DOCKER_HOST" ]');
  if (kind === "none") return true;
  // Binding all of `/` fails whenever another test's container is unmounted meanwhile.
  const binds = ["/usr", "/bin", "/lib", "/lib64"].map((path) => `--ro-bind-try ${path} ${path}`).join(" ");
  return needs("bubblewrap", `bwrap --unshare-all --unshare-user --clearenv ${binds} --proc /proc /bin/sh -c :`);
}

/** The variables that point Docker sandboxes at the tests' own engine, and never at a default socket. */
export function testDockerEnv() {
  const DOCKER_HOST = process.env.FIX_ME_TEST_DOCKER_HOST || `unix://${join(tmpdir(), "fix-me-no-engine.sock")}`;
  return { DOCKER_HOST };
}

/** A new folder, removed when the test file ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "fix-me-test-"));
  cleanUps.push(() => spawnSync("bash", ["-c", REMOVE_FOLDER, "bash", folder]));
  return folder;
}

/** Real sandboxes with a data folder of their own. They and their snapshots go when the test file ends. */
export function testSandboxes(kind: SandboxKind = "none", env: NodeJS.ProcessEnv = {}, dataDir = scratchFolder()) {
  const real = createSandboxes(kind, {
    toolchains: TOOLCHAINS,
    dataDir,
    env: { ...process.env, ...testDockerEnv(), ...env },
  });
  const started: Sandbox[] = [];
  cleanUps.push(async () => {
    await Promise.all(started.map((sandbox) => sandbox.close()));
    if (started.length > 0) for (const { name } of await real.snapshots()) await real.removeSnapshot(name);
  });
  const start = async (options: StartOptions) => {
    const sandbox = await real.start(options);
    started.push(sandbox);
    return sandbox;
  };
  return { ...real, start } satisfies Sandboxes;
}

/** An empty sandbox without network, unless `options` say otherwise. */
export function startSandbox(sandboxes: Sandboxes, options: Partial<StartOptions> = {}) {
  return sandboxes.start({
    from: { image: TEST_IMAGE },
    network: false,
    signal: new AbortController().signal,
    ...options,
  });
}
