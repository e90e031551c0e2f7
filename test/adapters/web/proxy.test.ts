import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { duplexPair } from "node:stream";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { pageReader } from "../../../src/adapters/web/page.js";
import { GuardedProxy, type ProxiedRequest } from "../../../src/adapters/web/proxy.js";
import type { Network } from "../../../src/adapters/web/public-network.js";
import { publicPolicy } from "../../../src/adapters/web/route.js";
import { readUpstream } from "../../../src/adapters/web/upstream.js";
import { PUBLIC_ADDRESS, startSite } from "../../agents/roles/browser/site.js";

const GET = "GET / HTTP/1.0\r\nHost: a.test\r\n\r\n";
const signal = new AbortController().signal;

function answerTo(request: string, network: Network) {
  const proxy = new GuardedProxy({ network, policy: () => publicPolicy(() => null) });
  onTestFinished(() => proxy.close());
  const [near, far] = duplexPair();
  proxy.serve(far);
  near.write(request);
  return text(near);
}

test.each([
  ["plain HTTP", GET.replace("/", "http://a.test/"), 80],
  ["a tunnel", `CONNECT a.test:443 HTTP/1.1\r\n\r\n${GET}`, 443],
])(
  "%s goes to the address that was checked, and is refused once the name's answer changes",
  async (_, request, port) => {
    const answers = [[PUBLIC_ADDRESS], ["127.0.0.1"]];
    const site = await startSite(
      (_request, response) => response.end("hello"),
      () => answers.shift() ?? [],
    );
    expect(await answerTo(request, site.network)).toMatch(/hello$/);
    expect(await answerTo(request, site.network)).toMatch(/^HTTP\/1.1 403.*a\.test.*FIX_ME_SETUP_ALLOW/s);
    expect(site).toMatchObject({ lookedUp: ["a.test", "a.test"], dialled: [`${PUBLIC_ADDRESS}:${port}`] });
  },
);

test("an answer's status is known as soon as its client can know it", async () => {
  const { network } = await startSite((_request, response) => void response.writeHead(503).write("Never ends"));
  const attempts: ProxiedRequest[] = [];
  const observe = (attempt: ProxiedRequest) => attempts.push(attempt);
  const proxy = new GuardedProxy({ network, policy: () => publicPolicy(() => null), observe });
  onTestFinished(() => proxy.close());
  const [near, far] = duplexPair();
  proxy.serve(far);
  near.write(GET.replace("/", "http://a.test/"));
  await once(near, "data");

  proxy.observeBegunAnswers();
  proxy.observeBegunAnswers();

  expect(attempts).toMatchObject([{ kind: "reached" }, { kind: "down", how: "503" }]);
});

test("pages are read through the operator's proxy, under the same rule", async () => {
  const asked: string[] = [];
  const note = ({ url, headers }: { url?: string; headers: Record<string, unknown> }) =>
    asked.push(`${url} ${headers.host} ${headers["proxy-authorization"]}`);
  const upstream = createServer((request, response) => {
    note(request);
    if (request.url?.endsWith("/moved")) response.writeHead(302, { location: "http://inner.test/" });
    response.end("hello");
  }).on("connect", (request, socket) => {
    note(request);
    socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  await once(upstream.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => upstream.close().closeAllConnections());
  const network: Network = {
    resolve: async (host) => [host === "a.test" ? PUBLIC_ADDRESS : "127.0.0.1"],
    connect: () => connect((upstream.address() as AddressInfo).port, "127.0.0.1"),
  };
  const readPage = pageReader(network, 120, readUpstream({ ALL_PROXY: "http://me:s3cret@proxy.test:3128" }));
  const read = (url: string) => readPage({ path: "page", url, domains: ["a.test", "inner.test"] }, signal);

  expect(await read("http://a.test/page")).toMatchObject({ kind: "read", text: "hello" });
  expect(await read("http://a.test/moved")).toEqual({
    kind: "unread",
    reason: "inner.test is not at a public address.",
  });
  expect(await read("https://a.test/")).toEqual({
    kind: "unread",
    reason: "The operator's proxy did not connect to a.test.",
  });
  const password = `Basic ${btoa("me:s3cret")}`;
  expect(asked).toEqual([
    `http://${PUBLIC_ADDRESS}/page a.test ${password}`,
    `http://${PUBLIC_ADDRESS}/moved a.test ${password}`,
    `${PUBLIC_ADDRESS}:443 ${PUBLIC_ADDRESS}:443 ${password}`,
  ]);
});
