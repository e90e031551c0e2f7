import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getGlobalDispatcher, setGlobalDispatcher } from "undici";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { branchTips } from "../../src/adapters/git/remote.js";
import { isOnThisMachine, proxyVariables, useHostProxy } from "../../src/adapters/host-proxy.js";
import { readEndpoint } from "../../src/adapters/models/endpoint.js";
import { openaiModel } from "../../src/adapters/models/model.js";
import { runCli } from "../support/cli.js";
import { startGitHub } from "../support/github/index.js";
import { startProvider } from "../support/provider.js";
import { CART, CART_ISSUE } from "../support/samples.js";
import { scratchFolder } from "../support/sandboxes.js";
import { scripted, submitReport } from "../support/script.js";

/** Notes each address that it is asked for, and forwards nothing. */
async function startProxy(status = 403) {
  const seen: string[] = [];
  const server = createServer(({ url = "" }, response) => {
    seen.push(url);
    response.writeHead(status).end();
  }).on("connect", ({ url }, socket) => {
    seen.push(`CONNECT ${url}`);
    socket.on("error", () => {}).end(`HTTP/1.1 ${status} Refused\r\n\r\n`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://maya:open-sesame@127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { seen, env: { http_proxy: url, https_proxy: url, no_proxy: "other.test" } };
}

async function useProxy(status?: number) {
  const [proxy, usual] = [await startProxy(status), getGlobalDispatcher()];
  onTestFinished(() => {
    setGlobalDispatcher(usual);
    vi.unstubAllEnvs();
  });
  for (const [name, value] of Object.entries(proxy.env)) vi.stubEnv(name, value);
  await useHostProxy(proxy.env);
  return proxy;
}

describe("behind a proxy", () => {
  test("GitHub's API, git and a model on loopback are reached directly", async () => {
    const [github, proxy] = [await startGitHub(), await startProxy()];
    const provider = await startProvider(scripted({ report: [submitReport({ status: "needs_info" })] }));
    onTestFinished(async () => void (await Promise.all([github.close(), provider.close()])));
    const issue = await github.addRepository("acme/cart", { files: CART }).openIssue(CART_ISSUE);

    const { stdout } = await runCli(["fix", issue.url, "--json"], { ...github.env, ...provider.env, ...proxy.env });

    expect(stdout).toContain("needs_info");
    expect(proxy.seen).toEqual([]);
  });

  test("requests and git go through it to any other host", async () => {
    const { seen } = await useProxy();
    await fetch("http://api.test/a");
    const remote = { url: "http://git.test/a.git", token: null, mirror: scratchFolder() };
    await expect(branchTips(remote, ["main"])).rejects.toThrow();
    expect(seen).toEqual(["http://api.test/a", expect.stringContaining("http://git.test/a.git/info/refs")]);
  });

  test("HTTPS goes through a tunnel, and the proxy's password is in no error", async () => {
    const proxy = await startProxy();
    const env = { ...proxy.env, GHE_HOST: "github.test", GHE_PROTOCOL: "https", GITHUB_TOKEN: "dummy-token-1234" };
    const more = { LLM_BASE_URL: "https://model.test/v1", LLM_MODEL: "gpt-4.1", FIX_ME_RETRY_SECONDS: "0.001" };

    const { stderr } = await runCli(["fix", "https://github.test/acme/cart/issues/1"], { ...env, ...more });

    expect(proxy.seen).toContain("CONNECT github.test:443");
    expect(stderr).toContain("could not be reached");
    expect(stderr).not.toContain("open-sesame");
  });

  test.each([
    ["https", 403, "blocked"],
    ["https", 407, "blocked"],
    ["https", 502, "transient"],
    ["http", 407, "blocked"],
  ])("a model's call over %s that it refuses with %d is free, and %s", async (scheme, status, cause) => {
    await useProxy(status);
    const model = openaiModel(readEndpoint({ LLM_BASE_URL: `${scheme}://model.test/v1`, LLM_MODEL: "own" }));
    const request = { path: "fixer/1", model: "own", messages: [], tools: [], maxOutputTokens: 10 };
    expect(await model.complete(request, new AbortController().signal)).toMatchObject({
      cause,
      maybeBilled: false,
      message: expect.stringContaining(`proxy of Fix-Me's machine answered ${status}`),
    });
  });
});

test.each([
  ["http://localhost:11434", true],
  ["http://127.1.2.3", true],
  ["https://[::1]:8443", true],
  ["http://localhost.example.com", false],
])("whether %s is on this machine", (address, isLocal) => {
  expect(isOnThisMachine(address)).toBe(isLocal);
});

test.each([
  [{ NO_PROXY: "a" }, {}],
  [
    { HTTPS_PROXY: "proxy:3128", no_proxy: "a" },
    { https_proxy: "http://proxy:3128", no_proxy: "a" },
  ],
  [{ HTTP_PROXY: "http://b" }, { http_proxy: "http://b", https_proxy: "http://b", no_proxy: "" }],
])("%j reaches git as %j", (env, variables) => {
  expect(proxyVariables(env)).toEqual(variables);
});

test("an address that is none is refused without being shown", () => {
  expect(() => proxyVariables({ HTTPS_PROXY: "ftp://maya:secret@proxy" })).toThrow(
    /^HTTPS_PROXY is not a proxy's address\. Set it to http:\/\/HOST:PORT, or unset it\.$/,
  );
});
