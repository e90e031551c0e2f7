import { describe, expect, test } from "vitest";
import { hostsIn } from "../../src/environment/dependencies/hosts.js";
import { makeRepository, type TestRepository } from "../support/git.js";
import { needs } from "../support/needs.js";
import { testSandboxes } from "../support/sandboxes.js";
import { type Choices, prepare, serve, signal } from "./rig.js";

async function resolver(project: TestRepository, choices: Choices) {
  const environment = await prepare(testSandboxes(), project, choices);
  return async (path: string, text: string) =>
    environment.withDependencies(
      await project.repository.write(project.head, new Map([[path, Buffer.from(text)]])),
      signal,
    );
}

const refusalOf = (host: string) => ({
  kind: "failed",
  step: { output: expect.stringMatching(new RegExp(`${host}, which is new to this repository.*environment.hosts`)) },
});

test.each([
  ["go.mod", 'module a.test/m\ngo 1.21.0\n// see c.test/x v1\nrequire (\n\t"b.test" v1.0.0\n)', ["b.test", "a.test"]],
  ["go.sum", "a.test/m v1.0.0/go.mod h1:abc=", ["a.test"]],
  ["package-lock.json", '{"resolved":"https:\\/\\/A.test/a.tgz","funding":{"url": "https://b.test"}}', ["a.test"]],
  ["yarn.lock", '  resolved "git+ssh://git@a.test/a"\n  resolution: "b@https://b.test/b.tgz"', ["a.test", "b.test"]],
  ["pnpm-lock.yaml", "resolution: {tarball: https://a.test/a.tgz}\ndeprecated: see https://b.test", ["a.test"]],
  ["uv.lock", 'source = { registry = "https://a.test" }\nsdist = { url = "https://b.test/a" }', ["a.test", "b.test"]],
  [
    "Cargo.lock",
    'source = "git+https://a.test/a#1"\nsource = "registry+https://github.com/rust-lang/crates.io-index"',
    ["a.test"],
  ],
  [".npmrc", "@acme:registry=https://me:word@a.test:8443/", ["a.test"]],
])("%s names the hosts that packages come from", (path, text, hosts) => {
  expect(hostsIn(path, text)).toEqual(hosts);
});

describe("a patch to go.mod", () => {
  needs("Go", "go version");

  test("is refused before any request when it names a new host, unless a maintainer has", async () => {
    const asked: string[] = [];
    const GOPROXY = await serve(({ url = "" }, response) => {
      asked.push(url);
      response.writeHead(404).end();
    });
    const base = "module own.test/m\n\ngo 1.21\n";
    const project = makeRepository({ "go.mod": base, "m.go": "package m\n" });
    const settings = { setup: "true", build: [], hosts: ["*.named.test"] };
    const resolve = await resolver(project, { env: { GOPROXY, GOSUMDB: "off" }, settings });

    expect(await resolve("go.mod", `${base}require new.test/secret v1.0.0\n`)).toMatchObject(refusalOf("new.test"));
    expect(asked).toEqual([]);
    for (const host of ["own.test", "go.named.test"]) {
      await resolve("go.mod", `${base}require ${host}/lib v1.0.0\n`);
      expect(asked.join()).toContain(`/${host}/lib/@v/`);
    }
  });
});

test("neither a lockfile nor a new package's own archive may come from a new host", async () => {
  let requests = 0;
  const elsewhere = (await serve((_, response) => response.end(String(++requests)))).replace("127.0.0.1", "localhost");
  const registry = await serve((_, response) => {
    const versions = { "1.0.0": { name: "left", version: "1.0.0", dependencies: { right: `${elsewhere}/right.tgz` } } };
    response.setHeader("content-type", "application/json").end(JSON.stringify({ name: "left", versions }));
  });
  const project = makeRepository({ "package.json": "{}", "package-lock.json": '{"lockfileVersion": 3}' });
  const resolve = await resolver(project, { env: { npm_config_registry: registry }, settings: { setup: "true" } });

  const lock = { lockfileVersion: 3, packages: { "node_modules/a": { resolved: "https://new.test/a.tgz" } } };
  expect(await resolve("package-lock.json", JSON.stringify(lock))).toMatchObject(refusalOf("new.test"));
  expect(await resolve("package.json", '{"dependencies": {"left": "1"}}')).toMatchObject(refusalOf("localhost:\\d+"));
  expect(requests).toBe(0);
});
