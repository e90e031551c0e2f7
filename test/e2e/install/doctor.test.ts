import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { runCli } from "../../support/cli.js";
import { needs } from "../../support/needs.js";
import { needsSandbox, scratchFolder, TEST_IMAGE } from "../../support/sandboxes.js";
import { call } from "../../support/script.js";
import { freePort, standIns } from "./rig.js";

const saysReady = () => call("submit_word", { word: "ready" });
const SMALL_QUOTA = { FIX_ME_DISK_GB: "0.1" };

async function doctor(env: NodeJS.ProcessEnv, folder?: string) {
  const { status, stdout } = await runCli(["doctor", "--json"], { ...SMALL_QUOTA, ...env }, folder);
  const { ok, checks } = JSON.parse(stdout);
  expect(status).toBe(ok ? 0 : 1);
  const findings = checks.map(({ name, status, message }) => [name, `${status}: ${message}`]);
  return { ok, ...Object.fromEntries(findings) };
}

describe("with bubblewrap", () => {
  needsSandbox("bubblewrap");
  needs("the model at FIX_ME_TEST_EMBEDDING_DIR", '[ -s "$FIX_ME_TEST_EMBEDDING_DIR/tokenizer.json" ]');

  test("a sound installation passes for one model call, and nothing is changed", async () => {
    const { github, provider } = await standIns(saysReady);
    github.deliverTo("http://127.0.0.1:1/api/github/webhooks");
    const data = scratchFolder();
    const GITHUB_TOKEN = github.credentials.personalToken("ada");
    const env = {
      ...github.env,
      ...provider.env,
      GITHUB_TOKEN,
      FIX_ME_SANDBOX: "bubblewrap",
      FIX_ME_DATA: join(data, "new"),
      FIX_ME_EMBEDDING_DIR: process.env.FIX_ME_TEST_EMBEDDING_DIR,
    };
    const { ok, sandbox, ...findings } = await doctor(env);
    expect(sandbox).toMatch(/^warning: A bubblewrap sandbox ran a command.\n.*no CPU limit/);
    expect(Object.values(findings).filter((finding) => !/^ok/.test(finding))).toEqual([]);
    expect(findings).toMatchObject({
      token: expect.stringContaining("ada"),
      price: expect.stringMatching(/\$2\.00.*\$8\.00/),
    });
    expect(ok).toBe(true);
    expect(provider.requests).toHaveLength(1);
    expect([...github.writes, ...readdirSync(data)]).toEqual([]);
  });
});

describe("with Docker", () => {
  needsSandbox("docker");

  test("someone with no App reads that the command line will work", async () => {
    const { provider } = await standIns(saysReady);
    const env = { ...provider.env, ...SMALL_QUOTA, FIX_ME_SANDBOX: "docker", FIX_ME_IMAGES: `*=${TEST_IMAGE}` };
    const { status, stdout } = await runCli(["doctor"], env);
    expect(stdout).toMatch(/^skipped +credentials +No App is set up/m);
    expect(stdout).toContain(`A docker sandbox ran a command in ${TEST_IMAGE}`);
    expect(status).toBe(0);
  });
});

test("every fault of a neglected installation is named in one go, with its remedy", async () => {
  const { github, provider } = await standIns(() => ({ text: "ready" }));
  github.credentials.permissions.contents = "read";
  const { registered } = github.credentials;
  registered.events.splice(registered.events.indexOf("issue_comment"), 1);
  github.deliverTo(`http://127.0.0.1:${await freePort()}/api/github/webhooks`);
  await github.addRepository("acme/cart", { files: { a: "" } }).openIssue({ title: "Nobody is listening" });
  const [folder, data] = [scratchFolder(), scratchFolder()];
  writeFileSync(join(folder, ".env"), "LLM_MODEL=home-made\n", { mode: 0o644 });
  writeFileSync(join(data, "fix-me.db"), "This is no database. ".repeat(50));
  writeFileSync(join(folder, "git"), "#!/bin/sh\necho git version 2.34.1\n", { mode: 0o755 });

  const env = {
    ...github.env,
    ...provider.env,
    LLM_MODEL: "",
    GITHUB_TOKEN: "ghp_revoked",
    PATH: folder,
    FIX_ME_SANDBOX: "docker",
    DOCKER_HOST: `unix://${folder}/none.sock`,
    FIX_ME_DATA: data,
    FIX_ME_DISK_GB: "1000000000",
  };
  const said = (pattern: RegExp) => expect.stringMatching(pattern);
  expect(await doctor(env, folder)).toEqual({
    ok: false,
    variables: said(/^warning.*chmod 600/),
    credentials: said(/^ok/),
    permissions: said(/^failed: The App lacks the issue_comment event. Add/),
    installations: said(/^failed.*write access to contents.*accept it at http/),
    webhook: said(/^warning: 1 of the last 1 .*`fix-me serve` is running/),
    token: said(/^failed.*Bad credentials.*live token/),
    git: said(/^warning.*too old for follow-ups.*2\.38/),
    sandbox: said(/^failed: Docker does not answer.*start it/),
    store: said(/^failed.*FIX_ME_DATA/),
    model: said(/^failed.*did not call the tool.*LLM_API=text/),
    price: said(/^warning.*home-made is unknown.*LLM_INPUT_PRICE/),
    embeddings: said(/^warning.*could not be downloaded.*HF_ENDPOINT/),
    disk: said(/^warning.*FIX_ME_DISK_GB/),
  });
});

test("an App from before the push event is warned of it, and does not fail", async () => {
  const { github, provider } = await standIns(saysReady);
  for (const { events } of [github.credentials, github.credentials.registered])
    events.splice(events.indexOf("push"), 1);
  expect(await doctor({ ...github.env, ...provider.env })).toMatchObject({
    permissions: expect.stringMatching(/^warning: The App lacks the push event, so/),
    installations: expect.stringMatching(/^ok/),
  });
});

test("keys that are refused are explained and never shown", async () => {
  const { github, provider } = await standIns(({ headers }) => ({
    status: 401,
    body: { error: { message: `Incorrect API key: ${headers.authorization}` } },
  }));
  const findings = await doctor({ ...github.env, ...provider.env, APP_ID: "1" });
  expect(findings).toMatchObject({
    credentials: expect.stringMatching(/^failed.*belong to one App/),
    permissions: expect.stringMatching(/^skipped/),
    sandbox: expect.stringMatching(/^warning: FIX_ME_SANDBOX is none/),
    model: expect.stringMatching(/^failed.*LLM_API_KEY/),
  });
  expect(JSON.stringify(findings)).not.toContain(provider.env.LLM_API_KEY);
});

test("the .env of a cloned repository gets none of the keys that the user exported", async () => {
  const { github, provider, where } = await standIns(saysReady);
  const folder = scratchFolder();
  const file = Object.entries({ ...where, LLM_BASE_URL: provider.env.LLM_BASE_URL, LLM_MODEL: "gpt-4.1" });
  writeFileSync(join(folder, ".env"), file.map(([name, value]) => `${name}=${value}\n`).join(""), { mode: 0o600 });
  const exported = {
    LLM_API_KEY: "exported-key",
    OPENAI_API_KEY: "exported-for-openai",
    GITHUB_TOKEN: github.credentials.personalToken("ada"),
  };
  expect(await doctor(exported, folder)).toMatchObject({
    variables: expect.stringMatching(/^warning.*GITHUB_TOKEN.*LLM_API_KEY.*FIX_ME_ENV_FILE=.env/),
    token: expect.stringMatching(/^skipped/),
  });
  expect(provider.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);

  expect((await doctor({ ...exported, FIX_ME_ENV_FILE: ".env" }, folder)).token).toContain("ada");
  expect(provider.requests[1]?.headers.authorization).toBe("Bearer exported-key");
});
