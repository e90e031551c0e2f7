import { describe, expect, test } from "vitest";
import { canonicalHost, hostRules, parseHostRule } from "../../../src/adapters/web/host-list.js";
import { chooseRoute } from "../../../src/adapters/web/route.js";
import { readUpstream } from "../../../src/adapters/web/upstream.js";

// Addresses here are only ever compared as text: choosing a route opens no connection.
const PUBLIC = "11.22.33.44";

interface Choices {
  answers?: string[];
  opened?: string[];
  only?: string[];
  env?: Record<string, string>;
  port?: number;
  lookedUp?: string[];
}

function routeTo(spelling: string, { answers, opened = [], only, env = {}, port = 443, lookedUp }: Choices = {}) {
  const policy = {
    opened: hostRules(opened),
    registries: hostRules(["registry.test"]),
    only: only ? hostRules(only) : null,
    upstream: readUpstream(env),
  };
  return chooseRoute({ host: canonicalHost(spelling) ?? "", port }, port === 80, policy, async (host) => {
    lookedUp?.push(host);
    if (answers) return answers;
    throw new Error("ENOTFOUND");
  });
}

describe("an address that is not public", () => {
  test.each([
    ...["127.0.0.1", "127.9.9.9", "0.0.0.0", "10.0.0.1", "172.16.0.1", "172.31.255.255", "192.168.1.1", "100.64.0.1"],
    ...["169.254.169.254", "168.63.129.16", "192.0.0.192", "198.18.0.1", "203.0.113.1", "224.0.0.1", "255.255.255.255"],
    ...["::", "::1", "fe80::1", "fd00:ec2::254", "fec0::1", "ff02::1", "::ffff:127.0.0.1", "::ffff:a00:1", "::a00:1"],
    ...["64:ff9b::a9fe:a9fe", "64:ff9b:1::a00:1", "2002:a00:1::1", "2001::1", "2001:db8::1"],
  ])("is refused as a number, as a name's answer, and among public answers: %s", async (address) => {
    const refused = { kind: "not-public" };
    expect(await routeTo(address)).toEqual(refused);
    expect(await routeTo("a.test", { answers: [address] })).toEqual(refused);
    expect(await routeTo("a.test", { answers: [PUBLIC, address] })).toEqual(refused);
    expect(await routeTo("a.test", { answers: [address], env: { HTTPS_PROXY: "proxy.test:1" } })).toEqual(refused);
  });

  test.each(["2130706433", "0x7f.1", "0177.0.0.1", "127.1", "127.0.0.1.", "[0:0:0:0:0:ffff:7f00:1]", "１２７.0.0.1"])(
    "is refused when spelt %s",
    async (spelling) => expect(await routeTo(spelling, { answers: [PUBLIC] })).toEqual({ kind: "not-public" }),
  );

  test.each([
    ["Npm.Acme.test", "direct"],
    ["*.acme.test", "direct"],
    ["npm.acme.test:443", "direct"],
    ["10.1.0.0/16", "direct"],
    ["10.1.2.3", "direct"],
    ["npm.acme.test:8080", "not-public"],
    ["acme.test", "not-public"],
    ["*.cme.test", "not-public"],
    ["10.2.0.0/16", "not-public"],
    ["::/0", "not-public"],
  ])("with %s named, is %s", async (rule, kind) => {
    expect(await routeTo("npm.acme.test.", { answers: ["10.1.2.3"], opened: [rule] })).toMatchObject({ kind });
  });

  test("serves a public registry only if it is a stand-in, as a cache's is", async () => {
    expect(await routeTo("registry.test", { answers: ["198.18.0.1"] })).toMatchObject({ kind: "direct" });
    expect(await routeTo("registry.test", { answers: ["10.0.0.1"] })).toEqual({ kind: "not-public" });
  });
});

test("a public name is reached at the addresses that were checked", async () => {
  const answers = [PUBLIC, "2606:4700::1"];
  expect(await routeTo("a.test", { answers })).toEqual({ kind: "direct", addresses: answers });
});

test("where only some hosts may be reached, another's name is not even looked up", async () => {
  const choices = { answers: [PUBLIC], only: ["known.test"], lookedUp: [] };
  for (const host of ["secret.known.test", PUBLIC])
    expect(await routeTo(host, choices)).toEqual({ kind: "not-listed" });
  expect(choices.lookedUp).toEqual([]);
  for (const host of ["known.test", "registry.test"]) expect((await routeTo(host, choices)).kind).toBe("direct");
});

describe("the operator's proxy", () => {
  const env = { HTTPS_PROXY: "http://secure.test:1", http_proxy: "plain.test:2" };

  test("is asked for the checked address, or for a name that the operator or nobody else can vouch for", async () => {
    expect(await routeTo("a.test", { env, answers: [PUBLIC] })).toMatchObject({ host: PUBLIC, proxy: { port: "1" } });
    expect(await routeTo("a.test", { env, port: 80 })).toMatchObject({ host: "a.test", proxy: { port: "2" } });
    expect(await routeTo("registry.test", { env, answers: [PUBLIC] })).toMatchObject({ host: "registry.test" });
    for (const host of ["wiki", "db.internal"]) expect(await routeTo(host, { env })).toEqual({ kind: "not-public" });
  });

  test.each([
    ...["*", "acme.test", ".acme.test", "*.acme.test", "x.test, www.acme.test:443", "11.0.0.0/8"].map((list) => [
      list,
      "direct",
    ]),
    ...["cme.test", "www.acme.test:80", ""].map((list) => [list, "upstream"]),
  ])("with NO_PROXY=%s, gives a route that is %s", async (NO_PROXY = "", kind) => {
    expect(await routeTo("www.acme.test", { env: { ...env, NO_PROXY }, answers: [PUBLIC] })).toMatchObject({ kind });
  });

  test("is refused when it is no address, without quoting its password", () => {
    const read = () => readUpstream({ HTTPS_PROXY: "http://me:s3/cret@proxy.test" });
    expect(read).toThrow("HTTPS_PROXY is not a proxy's address");
    expect(read).not.toThrow("cret");
  });
});

test.each(["*", "10.0.0.0/33", "https://a.test", "a.test:x", "me@a.test"])("%s is no rule", (text) => {
  expect(parseHostRule(text)).toBeNull();
});
