import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { describe, expect, onTestFinished, test } from "vitest";
import { needsSandbox, startSandbox, TEST_IMAGE, testDockerEnv, testSandboxes } from "../../support/sandboxes.js";
import { outputOf } from "./rig.js";

function docker(...args: string[]) {
  return execFileSync("docker", ["--host", testDockerEnv().DOCKER_HOST, ...args], { encoding: "utf8" }).trim();
}

/** The test image after `command`, with Dockerfile instructions on top. */
function imageAfter(command: string, ...instructions: string[]) {
  const name = `fix-me-test-${randomUUID()}`;
  docker("run", "--name", name, "--network", "none", TEST_IMAGE, "sh", "-c", command);
  docker("commit", ...instructions.flatMap((instruction) => ["--change", instruction]), name, name);
  docker("rm", name);
  onTestFinished(() => void docker("rmi", name));
  return name;
}

describe("a Docker sandbox", () => {
  needsSandbox("docker");

  test("has the operator's limits, keeps no log, shows no command's variable, and is removed at close", async () => {
    const limits = { FIX_ME_SANDBOX_MEMORY: "1.5g", FIX_ME_SANDBOX_CPUS: "0.9", FIX_ME_SANDBOX_PIDS: "99" };
    const sandbox = await startSandbox(testSandboxes("docker", limits));
    const id = (await outputOf(sandbox, "cat /etc/hostname", { INDEX_TOKEN: "s3cret" })).trim();
    const inspection = docker("inspect", id);
    expect(inspection).not.toContain("s3cret");
    const [{ HostConfig, Mounts }] = JSON.parse(inspection);
    expect(HostConfig).toMatchObject({ Memory: 1.5 * 2 ** 30, NanoCpus: 9e8, PidsLimit: 99, Init: true });
    expect(HostConfig).toMatchObject({ NetworkMode: "none", LogConfig: { Type: "none" } });
    expect(Mounts).toMatchObject([{ Type: "volume", Destination: "/tmp" }]);
    await sandbox.close();
    expect(docker("ps", "--all", "--quiet") + docker("volume", "ls")).not.toMatch(
      new RegExp(`${id}|${Mounts[0].Name}`),
    );
  });

  test("honours the image's PATH, and not its entry point or user", async () => {
    const tool = "mkdir /opt/tools; echo 'echo found' >/opt/tools/tool; chmod +x /opt/tools/tool";
    const image = imageAfter(tool, "ENV PATH=/opt/tools:/usr/bin", 'ENTRYPOINT ["false"]', "USER root");
    const sandbox = await startSandbox(testSandboxes("docker", { FIX_ME_SANDBOX_CPUS: "999" }), { from: { image } });
    const output = await outputOf(sandbox, "tool; id -un").finally(() => sandbox.close());
    expect(output).toBe("found\nsandbox\n");
  });

  test("finds what pip installs for a plain user, and hides the image's MAVEN_CONFIG", async () => {
    const image = imageAfter("true", "ENV MAVEN_CONFIG=/root/.m2");
    const sandbox = await startSandbox(testSandboxes("docker"), { from: { image } });
    const command = 'install -D /usr/bin/echo ~/.local/bin/tool; tool "[$MAVEN_CONFIG]"';
    expect(await outputOf(sandbox, command).finally(() => sandbox.close())).toBe("[]\n");
  });

  test("an image without perl works, until set-up needs the network", async () => {
    const from = { image: imageAfter("rm /usr/bin/perl") };
    await (await startSandbox(testSandboxes("docker"), { from })).close();
    await expect(startSandbox(testSandboxes("docker"), { from, network: true })).rejects.toThrow("It needs perl");
  });

  test.each([
    ["bash", "cannot run bash"],
    ["git", "lacks git"],
  ])("an image without %s is refused, and leaves no container", async (program, fault) => {
    const image = imageAfter(`rm /usr/bin/${program}`);
    await expect(startSandbox(testSandboxes("docker"), { from: { image } })).rejects.toThrow(`${image} ${fault}.`);
    expect(docker("ps", "--all", "--quiet", "--filter", `ancestor=${image}`)).toBe("");
  });

  test("PostgreSQL, started by one command, answers the next", async () => {
    const sandbox = await startSandbox(testSandboxes("docker"));
    const start = "PATH=$(echo /usr/lib/postgresql/*/bin):$PATH; initdb -N ~/db && pg_ctl -D ~/db -o '-k /tmp' start";
    await outputOf(sandbox, start);
    expect(await outputOf(sandbox, "psql -h 127.0.0.1 -Atc 'select user' postgres")).toBe("sandbox\n");
  });

  test("a setting without effect, or a runtime that the engine lacks, is named", async () => {
    const astray = testSandboxes("docker", { FIX_ME_DOCKER_NETWORK: "nowhere" });
    expect(await astray.probe()).toContainEqual(expect.stringContaining("FIX_ME_SETUP_ALLOW"));
    await expect(testSandboxes("docker", { FIX_ME_DOCKER_RUNTIME: "nothing" }).probe()).rejects.toThrow(/one of.*runc/);
  });
});
