import { execFileSync } from "node:child_process";
import type { RequestListener } from "node:http";
import { describe, expect, test } from "vitest";
import { pageReader } from "../../../../src/adapters/web/page.js";
import { isPublic } from "../../../../src/adapters/web/public-network.js";
import { needs } from "../../../support/needs.js";
import { PUBLIC_ADDRESS, startSite } from "./site.js";

const html =
  (body: string | Buffer, type = "text/html"): RequestListener =>
  (_, response) =>
    response.setHeader("content-type", type).end(body);
const redirect: RequestListener = ({ url }, response) =>
  response.writeHead(302, { location: new URL(url ?? "", "http://x").searchParams.get("to") ?? url }).end();

async function siteWith(
  respond: RequestListener,
  resolve?: (host: string) => string[] | Promise<string[]>,
  seconds = 120,
) {
  const site = await startSite(respond, resolve);
  const reader = pageReader(site.network, seconds);
  const read = (url: string, signal = new AbortController().signal) =>
    reader({ path: "page", url, domains: ["docs.test", "*.wiki.test"] }, signal);
  const refusal = async (url: string) => {
    const page = await read(url);
    return page.kind === "unread" ? page.reason : "it was read";
  };
  return { ...site, read, refusal };
}

test("a listed page is read as text, through a redirect, in its own encoding", async () => {
  const page = `<style>p{}</style><nav>Menu</nav><h1>Café</h1><script>secret()</script><pre>a\n  b</pre><a href="/next">Next</a>`;
  const site = await siteWith((request, response) =>
    (request.url === "/end?x=1" ? html(Buffer.from(page, "latin1"), "text/html; charset=ISO-8859-1") : redirect)(
      request,
      response,
    ),
  );
  expect(await site.read("http://DOCS.test/?to=//en.wiki.test/end?x=1#part")).toEqual({
    kind: "read",
    url: "http://en.wiki.test/end?x=1",
    text: "Café\n\na\n  b\n\nNext [/next]",
  });
  expect(site.requests).toEqual(["GET docs.test/?to=//en.wiki.test/end?x=1", "GET en.wiki.test/end?x=1"]);
  expect(site.dialled).toEqual([`${PUBLIC_ADDRESS}:80`, `${PUBLIC_ADDRESS}:80`]);
});

const NOT_PUBLIC = `0.0.0.0 127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.169.254
  100.100.100.200 192.0.0.192 168.63.129.16 198.18.0.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255
  :: ::1 fe80::1 fe80::1%eth0 fec0::1 fd00:ec2::254 ff02::1 2001:db8::1 ::ffff:127.0.0.1 ::ffff:a9fe:a9fe ::127.0.0.1 ::7f00:1
  64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1 nonsense`.split(/\s+/);

test("a listed name is refused when any of its addresses is not public", async () => {
  let answer: string[] = [];
  const site = await siteWith(html("inside"), () => answer);
  for (answer of [[], ...NOT_PUBLIC.flatMap((address) => [[address], [PUBLIC_ADDRESS, address]])])
    expect(await site.refusal("http://docs.test/"), String(answer)).toBe("docs.test is not at a public address.");
  expect(site.dialled).toEqual([]);
  expect(["172.32.0.1", "100.128.0.1", "2a00::1"].filter(isPublic)).toHaveLength(3);
});

test("an address that may not be read is neither looked up nor asked for, directly or by a redirect", async () => {
  const site = await siteWith(redirect);
  const refused = {
    "not among the listed": `http://other.test/ http://docs.test.other.test/ http://mydocs.test/ http://a.docs.test/
      http://wiki.test/ http://mywiki.test/ http://other.test\\.wiki.test/ http://other.test#.wiki.test http://localhost/`,
    "not a number": "http://127.0.0.1/ http://2130706433/ http://0x7f.1/ http://[::1]/ http://[::ffff:127.0.0.1]/",
    "no user, password or port": "http://docs.test@other.test/ http://me:word@docs.test/ http://docs.test:8080/",
    "http and https": "file:///etc/hostname ftp://docs.test/ data:text/html,hi http://",
    "500 characters": `http://docs.test/${"a".repeat(500)}`,
  };
  for (const [reason, urls] of Object.entries(refused)) {
    for (const url of urls.split(/\s+/)) {
      expect(await site.refusal(url), url).toContain(reason);
      expect(site.lookedUp.splice(0), url).toEqual([]);
      expect(await site.refusal(`http://docs.test/?to=${encodeURIComponent(url.slice(0, 490))}`), url).toContain(
        reason,
      );
      expect(
        site.lookedUp.splice(0).filter((host) => host !== "docs.test"),
        url,
      ).toEqual([]);
    }
  }
  expect(site.requests.filter((request) => !request.startsWith("GET docs.test/?to="))).toEqual([]);
});

test("a name that turns private after its first answer is not followed there", async () => {
  const answers = [[PUBLIC_ADDRESS], ["10.0.0.1"]];
  const site = await siteWith(redirect, () => answers.shift() ?? []);
  expect(await site.refusal("http://docs.test/?to=/admin")).toBe("docs.test is not at a public address.");
  expect(site.dialled).toEqual([`${PUBLIC_ADDRESS}:80`]);
});

test("an endless, broken or unreadable answer is a reason, and a long page is cut", async () => {
  const routes: Record<string, RequestListener> = {
    "/loop": redirect,
    "/missing": (_, response) => response.writeHead(404).end(),
    "/picture": html("", "image/png"),
    "/zipped": (_, response) => response.writeHead(200, { "content-encoding": "gzip" }).end(),
    "/huge": html(Buffer.alloc(6 * 2 ** 20, "a")),
    "/broken": (_, response) => response.write("half", () => response.destroy()),
    "/deep": html("<div>".repeat(20_000)),
    "/long": html("a".repeat(200_000), "text/plain"),
  };
  const site = await siteWith((request, response) => routes[request.url ?? ""]?.(request, response));
  const refusal = (path: string) => site.refusal(`http://docs.test${path}`);
  expect(await refusal("/loop")).toBe("It redirects more than 5 times.");
  expect(await refusal("/missing")).toContain("status 404");
  expect(await refusal("/picture")).toContain("only text is read");
  expect(await refusal("/zipped")).toContain("compressed");
  expect(await refusal("/huge")).toBe("It is larger than 5 MiB.");
  expect(await refusal("/broken")).toContain("aborted");
  expect(await refusal("/deep")).toContain("call stack");
  expect(await site.read("http://docs.test/long")).toMatchObject({
    text: expect.stringMatching(/^a{100000}\n\[… the rest/),
  });
});

test("a silent site or resolver is given up, and a cancelled run waits for neither", async () => {
  const silentResolver = (host: string) => (host === "docs.test" ? [PUBLIC_ADDRESS] : new Promise<string[]>(() => {}));
  const site = await siteWith(({ url }, response) => url === "/drip" && response.write("a"), silentResolver, 0.3);
  for (const url of ["http://docs.test/", "http://docs.test/drip", "http://a.wiki.test/"])
    expect(await site.refusal(url)).toBe("The site took more than 0.3 s.");
  await expect(site.read("http://a.wiki.test/", AbortSignal.abort(new Error("Stopped.")))).rejects.toThrow("Stopped.");
});

describe("over TLS", () => {
  needs("OpenSSL", "command -v openssl");

  test("a site whose certificate nobody vouches for is sent no request", async () => {
    const make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=docs.test -keyout -";
    const pem = execFileSync("openssl", make.split(" "), { stdio: "pipe" });
    const site = await startSite(html("inside"), undefined, pem);
    const request = { path: "page", url: "https://docs.test/", domains: ["docs.test"] };
    expect(await pageReader(site.network, 120)(request, new AbortController().signal)).toEqual({
      kind: "unread",
      reason: expect.stringMatching(/self.signed certificate/),
    });
    expect(site).toMatchObject({ dialled: [`${PUBLIC_ADDRESS}:443`], requests: [] });
  });
});
