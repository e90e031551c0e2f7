import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { explainDockerFailure, outageOrExplained } from "../../../src/adapters/sandbox/docker-engine.js";
import { Outage } from "../../../src/core/errors.js";
import { scratchFolder, startSandbox, testSandboxes } from "../../support/sandboxes.js";

/** A status, then JSON records. Null never answers. */
type Reply = [number, ...unknown[]] | null;

const image = { from: { image: "node:22" } };

/** An engine with no images, on a socket of its own. A route is a method and a path. */
async function fakeEngine(routes: Record<string, (query: URLSearchParams) => Reply>) {
  const requests: string[] = [];
  const bodies: string[] = [];
  const all: typeof routes = {
    "GET /info": () => [200, { NCPU: 2, CpuCfsQuota: true, Warnings: ["WARNING: No swap limit support"] }],
    "GET /images/json": () => [200, []],
    "GET /containers/json": () => [200, []],
    "POST /images/prune": () => [200, {}],
    ...routes,
  };
  const socket = join(scratchFolder(), "engine.sock");
  const server = createServer(async (request, response) => {
    bodies.push(await text(request));
    const { pathname, searchParams } = new URL(request.url ?? "", "http://localhost");
    const route = `${request.method} ${pathname}`;
    requests.push(route);
    const reply = all[route] ? all[route](searchParams) : [404, { message: "not found" }];
    if (!reply) return;
    const [status, ...records] = reply;
    response.writeHead(Number(status)).end(records.map((record) => `${JSON.stringify(record)}\r\n`).join(""));
  }).listen(socket);
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  return { sandboxes: testSandboxes("docker", { DOCKER_HOST: `unix://${socket}` }), requests, bodies };
}

test("a missing image is pulled before its container is made", async () => {
  let pulled = "";
  const { sandboxes } = await fakeEngine({
    "GET /images/node:22/json": () => (pulled ? [200, { Size: 1 }] : [404, {}]),
    "POST /images/create": (query) => {
      pulled = `${query.get("fromImage")} ${query.get("tag")}`;
      return [200, { status: "Downloaded" }];
    },
    "POST /containers/create": () => [400, { message: "bad limit" }],
  });
  await expect(startSandbox(sandboxes, image)).rejects.toThrow(/Docker refused.*bad limit/);
  expect(pulled).toBe("node 22");
});

test.each<[string, Reply]>([
  ["at once", [404, { message: "access denied" }]],
  ["half-way", [200, { status: "Downloading" }, { error: "access denied" }]],
])("a pull that fails %s is explained", async (_, reply) => {
  const { sandboxes } = await fakeEngine({ "POST /images/create": () => reply });
  await expect(startSandbox(sandboxes, image)).rejects.toThrow(/node:22 could not be pulled.*access denied/);
});

test.each<[string, Reply, string]>([
  ["POST /images/create", [200, { error: "received unexpected HTTP status: 503 Service Unavailable" }], "registry"],
  ["POST /images/create", [500, { message: "toomanyrequests: You have reached your pull rate limit" }], "registry"],
  ["POST /images/create", [200, { error: "write /var/lib/docker/tmp/a: no space left on device" }], "disk"],
  ["GET /info", [500, { message: "no space left on device" }], "disk"],
  ["GET /info", [500, { message: "containerd is not running" }], "sandbox"],
  ["GET /info", [503, { message: "starting" }], "sandbox"],
])("a failure of %s that may pass is an outage (%#)", async (route, reply, of) => {
  const { sandboxes } = await fakeEngine({ [route]: () => reply });
  await expect(startSandbox(sandboxes, image)).rejects.toMatchObject({ of });
});

test("an engine that is down during a run is an outage, whose public message names no path", async () => {
  const sandboxes = testSandboxes("docker", { DOCKER_HOST: `unix://${scratchFolder()}/absent.sock` });
  await expect(startSandbox(sandboxes, image)).rejects.toMatchObject({
    of: "sandbox",
    message: expect.not.stringContaining("absent.sock"),
    output: expect.stringContaining("absent.sock"),
  });
});

test("an image is sized as the list counts it, which is more than inspecting says with containerd's store", async () => {
  const { sandboxes, bodies } = await fakeEngine({
    "GET /images/node:22/json": () => [200, { Id: "base", Size: 400 }],
    "GET /images/json": () => [200, [{ Id: "base", Size: 1500 }]],
  });
  await expect(startSandbox(sandboxes, image)).rejects.toThrow("Docker refused");
  expect(bodies.join()).toContain('"fix-me.base-bytes":"1500"');
});

test("cancelling a run stops its pull", async () => {
  const cancel = new AbortController();
  const { sandboxes } = await fakeEngine({
    "POST /images/create": () => {
      cancel.abort(new Error("The issue was closed."));
      return null;
    },
  });
  await expect(startSandbox(sandboxes, { ...image, signal: cancel.signal })).rejects.toThrow("The issue was closed.");
});

test("a repository cannot make a request of the engine through its image's name", async () => {
  const { sandboxes } = await fakeEngine({});
  for (const name of ["a/../../containers/b", "a?b", "a b", ""]) {
    await expect(startSandbox(sandboxes, { from: { image: name } })).rejects.toThrow("is not an image's name");
  }
});

test("containers that a crash left are removed, and those of a live worker are not", async () => {
  const aged = (Id: string, State: string, hours: number) => ({ Id, State, Created: Date.now() / 1000 - hours * 3600 });
  const containers = [
    aged("a", "created", 0),
    aged("b", "created", 2),
    aged("c", "running", 2),
    aged("d", "running", 50),
  ];
  const { sandboxes, requests } = await fakeEngine({
    "GET /containers/json": (query) => [200, query.get("filters")?.includes("fix-me.owner") ? containers : []],
  });
  await expect(startSandbox(sandboxes, image)).rejects.toThrow("could not be pulled");
  expect(requests.filter((route) => route.startsWith("DELETE"))).toEqual([
    "DELETE /containers/b",
    "DELETE /containers/d",
  ]);
});

test("the engine's warnings reach the operator, whatever DOCKER_HOST the process itself has", async () => {
  vi.stubEnv("DOCKER_HOST", "tcp://127.0.0.1:9");
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await (await fakeEngine({})).sandboxes.probe()).toEqual(["Docker: No swap limit support"]);
});

test("no Docker, no permission and a wrong address each come with the next step", async () => {
  const probe = (DOCKER_HOST: string) => testSandboxes("docker", { DOCKER_HOST }).probe();
  await expect(probe(`unix://${scratchFolder()}/absent.sock`)).rejects.toThrow(/does not answer at unix:.*Install/);
  await expect(probe("engine")).rejects.toThrow("Set it to unix:///PATH or tcp://HOST:PORT");
  const denied = Object.assign(new Error("connect EACCES"), { code: "EACCES" });
  expect(String(explainDockerFailure(denied, "unix:///a.sock"))).toContain("Add it to the docker group");
});

test.each([
  ["failed to create task for container: failed to create shim task: ttrpc: closed", true],
  ["OCI runtime create failed: unable to apply cgroup configuration", true],
  ['OCI runtime create failed: exec: "bash": executable file not found in $PATH', false],
  ["unable to find user sandbox: no matching entries in passwd file", false],
])("whether the engine's 500 is an outage: %s", (message, isOutage) => {
  const refusal = Object.assign(new Error(message), { statusCode: 500 });
  expect(outageOrExplained(refusal, "unix:///a.sock") instanceof Outage).toBe(isOutage);
});
