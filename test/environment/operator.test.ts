import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readOperatorEnvironment } from "../../src/environment/operator.js";
import { makeFolder, makeRepository } from "../support/git.js";
import { needs } from "../support/needs.js";
import { needsSandbox, testSandboxes } from "../support/sandboxes.js";
import { npmRegistry, pythonIndex } from "./registries.js";
import { prepare, printed } from "./rig.js";

const TOKEN = "dummy-token-1234";

function fileWith(text: string) {
  const path = join(makeFolder(), "file");
  writeFileSync(path, text);
  return path;
}

describe("an operator's settings", () => {
  test("map detected images by the first glob that fits", () => {
    const { imageFor } = readOperatorEnvironment({ FIX_ME_IMAGES: "node:2*=my/node, *python*=hub.test/{image}" });
    expect(["node:22", "node:18", "a.test/b/python:3"].map(imageFor)).toEqual([
      "my/node",
      "node:18",
      "hub.test/a.test/b/python:3",
    ]);
  });

  test("give each repository its own values, over those for all", () => {
    const file = fileWith(`"*": { env: { A: all, B: 1 } }\nacme/*: { env: { A: acme }, secrets: { T: ${TOKEN} } }`);
    const { accessFor } = readOperatorEnvironment({ FIX_ME_SETUP_FILE: file });
    expect(accessFor("Acme/shop")).toMatchObject({ env: { A: "acme", B: "1" }, secrets: { T: TOKEN } });
    expect(accessFor("acme-fake/shop")).toEqual({
      env: { A: "all", B: "1" },
      secrets: {},
      certificates: {},
      routes: expect.anything(),
    });
  });

  test("may give a mirror's password to some repositories, and an @ in a path is no password", () => {
    const [PIP_INDEX_URL, UV_INDEX] = [`http://me:${TOKEN}@mirror.test`, "http://mirror.test/feed@Release/simple"];
    const FIX_ME_SETUP_FILE = fileWith(`acme/*: { secrets: { PIP_INDEX_URL: "${PIP_INDEX_URL}" } }`);
    const { accessFor } = readOperatorEnvironment({ PIP_INDEX_URL, UV_INDEX, FIX_ME_SETUP_FILE });
    expect(accessFor("acme/shop")).toMatchObject({ env: { UV_INDEX }, secrets: { PIP_INDEX_URL } });
    expect(JSON.stringify(accessFor("other/shop"))).not.toContain(TOKEN);
  });

  test("pass the host's mirrors and certificates on unasked, but no key", async () => {
    const certificate = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----";
    const env = {
      GOPROXY: "http://mirror.test",
      LLM_API_KEY: TOKEN,
      CARGO_HTTP_CAINFO: fileWith(`${certificate}\n-----BEGIN PRIVATE KEY-----\nBBBB\n-----END PRIVATE KEY-----\n`),
    };
    const show = "printenv GOPROXY PIP_INDEX_URL LLM_API_KEY";
    const settings = { setup: `{ ${show} || cat "$CARGO_HTTP_CAINFO"; } > ~/seen` };
    const environment = await prepare(testSandboxes(), makeRepository({ a: "" }), { env, settings });
    expect(await printed(environment, `cat ~/seen; ${show}`)).toBe(`http://mirror.test\n${certificate}`);
  });

  test.each([
    [{ FIX_ME_IMAGES: "node" }, "GLOB=IMAGE"],
    [{ PIP_INDEX_URL: `http://me:${TOKEN}@mirror.test` }, "add PIP_INDEX_URL to FIX_ME_SETUP_SECRETS"],
    [{ GOPROXY: `http://a.test,http://me:x/${TOKEN}@mirror.test` }, "add GOPROXY to FIX_ME_SETUP_SECRETS"],
    [{ FIX_ME_DISK_GB: "lots" }, "FIX_ME_DISK_GB"],
    [{ FIX_ME_SETUP_SECRETS: TOKEN }, "not set"],
    [{ FIX_ME_SETUP_SECRETS: "LLM_API_KEY", LLM_API_KEY: TOKEN }, "Fix-Me's own"],
    [{ FIX_ME_SETUP_SECRETS: "PIN", PIN: "1234" }, "too short"],
    [{ FIX_ME_SETUP_FILE: join(makeFolder(), "absent") }, "cannot be read"],
    [{ FIX_ME_SETUP_FILE: fileWith(`a/b: { secrets: { T: "${TOKEN} }`) }, "not valid YAML"],
    [{ FIX_ME_SETUP_FILE: fileWith(`a/b: { secret: { T: ${TOKEN} } }`) }, '"secret"'],
    [{ FIX_ME_SETUP_FILE: fileWith(`a/b: { env: { U: "http://me:${TOKEN}@a.test" } }`) }, "Move it"],
  ])("are refused when wrong, without quoting a secret (%#)", (env, cause) => {
    expect(() => readOperatorEnvironment(env)).toThrow(cause);
    expect(() => readOperatorEnvironment(env)).not.toThrow(TOKEN);
  });
});

describe.each(["none", "bubblewrap", "docker"] as const)("a private index's secret, in the %s sandbox", (kind) => {
  needsSandbox(kind);

  test("installs the package, and is in no file or variable afterwards", async () => {
    const { address } = await npmRegistry(TOKEN);
    const env = { npm_config_registry: address, FIX_ME_SETUP_SECRETS: "NPM_TOKEN", NPM_TOKEN: TOKEN };
    const setup = [
      `echo "${address.replace("http:", "")}/:_authToken=$NPM_TOKEN" > ~/.npmrc`,
      "npm install --no-save --no-audit left",
      'printf "me:$NPM_TOKEN" | base64 > auth.log; chmod 0 auth.log; git config my.token "$NPM_TOKEN"',
    ];
    const environment = await prepare(testSandboxes(kind), makeRepository({ a: "" }), { env, settings: { setup } });

    const search = `grep -rlF -e ${TOKEN} -e ${btoa(`me:${TOKEN}`)} . ~ "$TMPDIR"; printenv NPM_TOKEN`;
    expect(await printed(environment, `${search}; node -p 'require("left")'`)).toBe("left");
  });
});

describe("a secret", () => {
  const env = { FIX_ME_SETUP_SECRETS: "TOKEN", TOKEN };

  test("is left out of the output of set-up that fails", async () => {
    const settings = { setup: 'echo "denied for $TOKEN"; false' };
    await expect(prepare(testSandboxes(), makeRepository({ a: "" }), { env, settings })).rejects.toMatchObject({
      output: "denied for ***\nExit status 1.",
    });
  });

  test("that cannot be removed keeps set-up from being saved", async () => {
    const sandboxes = testSandboxes();
    const settings = { setup: 'mkdir ~/"cache-$TOKEN"' };
    await expect(prepare(sandboxes, makeRepository({ a: "" }), { env, settings })).rejects.toThrow("cache-***");
    expect(await sandboxes.snapshots()).toEqual([]);
  });
});

describe("a password in pip's index address", () => {
  needs("pip", "python3 -m pip --version");

  test("is removed from pip.conf, and the rest of the address stays", async () => {
    const { address } = await pythonIndex("me:dummy/pass-1234");
    const env = { FIX_ME_SETUP_SECRETS: "INDEX", INDEX: address.replace("//", "//me:dummy%2Fpass-1234@") };
    const setup = [
      'python3 -m pip config --user set global.index-url "$INDEX"',
      "python3 -m pip install -t ~/lib left",
    ];
    const settings = { setup, env: { PIP_DISABLE_PIP_VERSION_CHECK: "1" } };
    const environment = await prepare(testSandboxes(), makeRepository({ a: "" }), { env, settings });

    const output = await printed(environment, "grep -rl pass-1234 . ~; cat ~/lib/left.py ~/.config/pip/pip.conf");
    expect(output).toMatch(/^NAME = "left"\n\[global\]\nindex-url = http:\/\/x+@?127\.0\.0\.1/);
  });
});
