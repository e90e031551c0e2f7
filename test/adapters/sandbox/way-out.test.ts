import { createHash, randomBytes } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import type { Routes } from "../../../src/core/ports/sandbox.js";
import { serve } from "../../environment/rig.js";
import { needsSandbox, startSandbox, testSandboxes } from "../../support/sandboxes.js";
import { outputOf } from "./rig.js";

const hostOf = (address: string) => new URL(address).host;
const routes = (given: Partial<Routes>): Routes => ({ registries: [], mirrors: [], proxies: {}, only: null, ...given });
/**
 * A command that sends the proxy a request, and prints its answer. The shell's own printf writes line by line, and
 * would die if a refusal came between two lines.
 */
const ask = (request: string) =>
  `exec 5<>"/dev/tcp/127.0.0.1/\${HTTP_PROXY##*:}"; env printf '${request}' >&5; cat <&5`;
const get = (address: string) => ask(`GET ${address}/ HTTP/1.0\\r\\nHost: ${hostOf(address)}\\r\\n\\r\\n`);
const tunnel = (address: string) => ask(`CONNECT ${hostOf(address)} HTTP/1.1\\r\\n\\r\\nGET / HTTP/1.0\\r\\n\\r\\n`);
const direct = (address: string) =>
  `{ printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&5; cat <&5; } 2>/dev/null 5<>/dev/tcp/${hostOf(address).replace(":", "/")} || printf unreachable`;

async function greeter() {
  const seen: string[] = [];
  const address = await serve((request, response) => {
    seen.push(`${request.url} ${request.headers["proxy-authorization"]}`);
    response.end("hello");
  });
  return { address, seen };
}

describe.each(["bubblewrap", "docker"] as const)("set-up's network in %s", (kind) => {
  needsSandbox(kind);
  const start = (env = {}) => startSandbox(testSandboxes(kind, env), { network: true });

  test("is only the proxy, which refuses the host's own servers unless the operator named them", async () => {
    const [mirror, other] = [await greeter(), await greeter()];
    const sandbox = await start();
    const run = (command: string) =>
      sandbox.run(command, { timeoutSeconds: 100, routes: routes({ mirrors: [hostOf(mirror.address)] }) });

    expect(await outputOf(sandbox, "grep -o '^ *lo:\\|^ *e[a-z0-9]*:' /proc/net/dev | tr -d ' '")).toBe("lo:\n");
    expect((await run(direct(other.address))).output).toBe("unreachable");
    for (const address of [other.address, other.address.replace("127.0.0.1", "localhost")]) {
      for (const command of [get, tunnel]) {
        expect(await run(command(address))).toMatchObject({
          output: expect.stringMatching(/403.*FIX_ME_SETUP_ALLOW/s),
          network: { faults: [{ kind: "not-public", host: hostOf(address) }] },
        });
      }
    }
    for (const command of [get, tunnel, direct]) expect((await run(command(mirror.address))).output).toMatch(/hello$/);
    expect(other.seen).toEqual([]);
  });

  test("carries many large transfers at once, both ways, past one that nobody reads", async () => {
    const bytes = randomBytes(3_000_000);
    const sum = (content: Buffer) => createHash("sha256").update(content).digest("hex");
    const address = await serve(async (request, response) => {
      response.end(request.method === "PUT" ? sum(await buffer(request)) : bytes);
    });
    const sandbox = await start({ FIX_ME_SETUP_ALLOW: "127.0.0.0/8" });
    const stalled = `exec 6<>"/dev/tcp/127.0.0.1/\${HTTP_PROXY##*:}"; printf 'GET ${address} HTTP/1.0\\r\\n\\r\\n' >&6`;
    const download = (command: string) => `(${command}) | tail -c ${bytes.length} | tee "$TMPDIR/$i" | sha256sum &`;
    const both = `${stalled}; for i in 1 2 3; do ${download(get(address))} ${download(tunnel(address))} done; wait`;
    expect(await outputOf(sandbox, both)).toBe(`${sum(bytes)}  -\n`.repeat(6));

    const put = ask(`PUT ${address} HTTP/1.0\\r\\nHost: a\\r\\nContent-Length: ${bytes.length}\\r\\n\\r\\n`);
    expect(await outputOf(sandbox, put.replace("; cat", '; cat "$TMPDIR/1" >&5; cat'))).toContain(sum(bytes));
  });

  test("leaves a server that set-up itself started within reach", async () => {
    const sandbox = await start();
    const server = `require("http").createServer((_, r) => r.end("own")).listen(4873, "127.0.0.1", console.log)`;
    await outputOf(sandbox, `read < <(node -e '${server}')`);
    for (const command of [get, tunnel])
      expect(await outputOf(sandbox, command("http://localhost:4873"))).toMatch(/own$/);
  });
});

describe.each(["none", "bubblewrap", "docker"] as const)("the operator's proxy, from %s", (kind) => {
  needsSandbox(kind);

  test("gets its password from the host, and the sandbox never sees it", async () => {
    const upstream = await greeter();
    const HTTP_PROXY = upstream.address.replace("//", "//me:s3cret@");
    const env = { HTTP_PROXY, http_proxy: "", no_proxy: "", NO_PROXY: "", FIX_ME_SETUP_ALLOW: "packages.test" };
    const sandbox = await startSandbox(testSandboxes(kind, env), { network: true });
    expect(await outputOf(sandbox, get("http://packages.test"))).toMatch(/hello$/);
    expect(upstream.seen).toEqual([`http://packages.test/ Basic ${btoa("me:s3cret")}`]);
    expect(await outputOf(sandbox, "env")).not.toContain("s3cret");
  });
});

test("a wrong entry in FIX_ME_SETUP_ALLOW is refused at the start", () => {
  expect(() => testSandboxes("none", { FIX_ME_SETUP_ALLOW: "a.test, 10/8x" })).toThrow('has "10/8x". List hosts');
});
