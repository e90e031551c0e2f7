import { describe, expect, test } from "vitest";
import type { NetworkFault } from "../../src/core/ports/sandbox.js";
import { checkForOutage } from "../../src/environment/network-faults.js";
import { readOperatorEnvironment } from "../../src/environment/operator.js";
import { makeRepository } from "../support/git.js";
import { needsSandbox, testSandboxes } from "../support/sandboxes.js";
import { prepare, serve } from "./rig.js";

/** A real client that follows redirects, and hides why it failed. */
const quietly = (address: string) => `git ls-remote ${address} >/dev/null 2>&1`;

describe("set-up, through the proxy", () => {
  needsSandbox("bubblewrap");

  test("is told which host was refused, when a mirror redirects to it", async () => {
    let requests = 0;
    const inner = await serve((_, response) => response.end(String(++requests)));
    const mirror = await serve(({ url }, response) => response.writeHead(302, { location: inner + url }).end());
    const choices = { env: { GOPROXY: mirror }, settings: { setup: quietly(mirror) } };
    await expect(prepare(testSandboxes("bubblewrap"), makeRepository({ a: "" }), choices)).rejects.toMatchObject({
      output: expect.stringMatching(new RegExp(`refused ${new URL(inner).host}, .*FIX_ME_SETUP_ALLOW`)),
    });
    expect(requests).toBe(0);
  });

  test("waits for a mirror that is failing, with no repair and nothing cached", async () => {
    const mirror = await serve((_, response) => response.writeHead(503).end());
    const sandboxes = testSandboxes("bubblewrap");
    const project = makeRepository({ ".openhands/setup.sh": quietly(mirror) });
    const repair = () => Promise.reject(new Error("A model was asked."));
    await expect(prepare(sandboxes, project, { env: { GOPROXY: mirror }, repair })).rejects.toMatchObject({
      of: "registry",
      message: "A package source, which set-up needs, answers with status 503.",
    });
    expect(await sandboxes.snapshots()).toEqual([]);
  });

  test.each([
    [407, { needsMending: true, message: expect.stringContaining("refuses its password") }],
    [0, { needsMending: false, message: expect.stringContaining("cannot reach the proxy") }],
  ])("waits for the operator's proxy (%d)", async (status, outage) => {
    const upstream = await serve((_, response) => response.writeHead(407).end());
    // Port 0 can have no listener.
    const http_proxy = status ? upstream : "http://127.0.0.1:0";
    const sandboxes = testSandboxes("bubblewrap", { http_proxy, no_proxy: "other.test" });
    const choices = { env: { GOPROXY: "http://mirror.test" }, settings: { setup: quietly("http://mirror.test") } };
    await expect(prepare(sandboxes, makeRepository({ a: "" }), choices)).rejects.toMatchObject(outage);
  });
});

test("the operator's mirrors are opened at their own ports, and proxies stay on the host", () => {
  const operator = readOperatorEnvironment({
    GOPROXY: "http://go.test:81/a,https://[fd00::1]:82|direct",
    GOPRIVATE: "*.acme.test/team",
    PIP_INDEX_URL: "https://me:pip-password@pip.test:83/simple",
    HTTPS_PROXY: "http://me:proxy-password@proxy.test:84",
    http_proxy: "me:other-password@proxy.test:84",
    FIX_ME_SETUP_SECRETS: "PIP_INDEX_URL,HTTPS_PROXY",
  });
  const { routes, ...given } = operator.accessFor("acme/shop");
  expect(routes.mirrors).toEqual(["go.test:81", "[fd00::1]:82", "*.acme.test:80", "*.acme.test:443", "pip.test:83"]);
  expect(JSON.stringify(given)).not.toContain("proxy.test");
  expect(operator.secrets.join()).toMatch(/proxy-password.*other-password/);
});

describe("an outage", () => {
  const down = { kind: "down", host: "a.test", how: "ETIMEDOUT", isSource: false, wasUp: false } as const;
  const check = (exitCode: number, output: string, faults: NetworkFault[]) => () =>
    checkForOutage({ exitCode, output, ms: 0, network: { faults, usedTunnels: true } });

  test.each([
    "npm error code E503",
    "ERR_PNPM_FETCH_502  GET",
    'Request failed \\"504 Gateway Timeout\\"',
    "Response Code: 503 (Service Unavailable)",
    "ResponseError('too many 503 error responses')",
    "failed to get successful HTTP response from `a`, got 500",
    "status code: 429, reason phrase: Too Many Requests",
    "The requested URL returned error: 502",
  ])("behind TLS is known by a tool's words: %s", (output) => {
    expect(check(1, output, [])).toThrow("answers with status");
    expect(check(0, output, [])).not.toThrow();
  });

  test.each([
    ["a.test", false, "a.test"],
    ["registry.npmjs.org", true, "registry.npmjs.org"],
    ["mirror.test", true, "A package source"],
  ])("names %s unless it is the operator's", (host, isSource, name) => {
    expect(check(1, `cannot fetch ${host}`, [{ ...down, host, isSource }])).toThrow(`${name}, which set-up needs`);
  });

  test.each<[string, number, string, NetworkFault[], boolean]>([
    ["a source that fails a command", 1, "", [{ ...down, isSource: true }], true],
    ["another host that a failed command names", 1, "cannot fetch a.test", [down], true],
    [
      "a source that went down under a command that carried on",
      0,
      "",
      [{ ...down, isSource: true, wasUp: true }],
      true,
    ],
    ["a source that a command never reached, and did without", 0, "", [{ ...down, isSource: true }], false],
    ["a host that has nothing to do with the failure", 1, "syntax error", [down], false],
    ["a name that does not exist", 1, "a.test", [{ kind: "not-found", host: "a.test" }], false],
    ["a missing package", 1, "npm error code E404\nindex.js:503: error E501", [], false],
  ])("is decided for %s", (_, exitCode, output, faults, isOutage) => {
    (isOutage ? expect(check(exitCode, output, faults)) : expect(check(exitCode, output, faults)).not).toThrow();
  });
});
