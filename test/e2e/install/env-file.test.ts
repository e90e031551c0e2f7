import { generateKeyPairSync } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { appCredentials } from "../../../src/adapters/github/app-credentials.js";
import { loadEnvFile } from "../../../src/app/env-file.js";
import { runCli } from "../../support/cli.js";
import { scratchFolder } from "../../support/sandboxes.js";

const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const PEM = privateKey.export({ type: "pkcs1", format: "pem" }).toString();
const plain = (key: string) => `APP_ID=7\nPRIVATE_KEY=${key}\nWEBHOOK_SECRET=s3cret\n`;

async function load(content: string | Buffer, env: NodeJS.ProcessEnv = {}) {
  env.FIX_ME_ENV_FILE = join(scratchFolder(), ".env");
  writeFileSync(env.FIX_ME_ENV_FILE, content);
  await loadEnvFile(env);
  return env;
}

test.each([
  ["a key on several lines", plain(`"${PEM}"`)],
  ["a key in single quotes", plain(`'${PEM}'`)],
  ["a key with escapes", plain(`"${PEM.replaceAll("\n", "\\n")}"`)],
  ["a key with escapes and no quotes", plain(PEM.replaceAll("\n", "\\n"))],
  ["Notepad's BOM and CRLF", `\uFEFF${plain(`"${PEM}"`).replaceAll("\n", "\r\n")}`],
  [
    "export, spaces and comments",
    `# it's mine\nexport APP_ID = 7 # the App's\nexport PRIVATE_KEY=${btoa(PEM)}\n\nWEBHOOK_SECRET='s3cret'`,
  ],
])("a .env with %s gives the App's credentials", async (_, content) => {
  expect(appCredentials(await load(content))).toEqual({
    appId: 7,
    secret: "s3cret",
    privateKey: privateKey.export({ type: "pkcs8", format: "pem" }),
  });
});

test.each([
  [/line 2: PRIVATE_KEY spans several lines/, plain(PEM)],
  [/line 2: PRIVATE_KEY spans several lines/, plain(PEM).replaceAll("\n", "\r\n")],
  [/line 2: PRIVATE_KEY opens a quote that is never closed/, plain(`"${PEM}`)],
  [/line 1: WEBHOOK_SECRET is in curly quotes/, "\uFEFFWEBHOOK_SECRET=“s3cret”"],
  [/line 1: WEBHOOK_SECRET has a #/, "WEBHOOK_SECRET=s3cret#42"],
  [/is not UTF-8 text/, Buffer.from(`\uFEFF${plain("s3cret")}`, "utf16le")],
])("a .env that would be misread is refused with %s, and no value", async (cause, content) => {
  const { message } = await load(content).then(
    () => new Error("It was read."),
    (error) => error,
  );
  expect(message).toMatch(cause);
  expect(message).not.toMatch(/s3cret|MII/);
});

test("the environment wins over the file, unless it is blank", async () => {
  expect(await load("PORT=1\nHOST=file\n", { PORT: "2", HOST: "" })).toMatchObject({ PORT: "2", HOST: "file" });
});

test("the service's commands read .env, and the others only a file that is named", async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, ".env"), "LLM_API_KEY=“x”\n");
  const run = async (command: string, env = {}) => (await runCli([command], env, folder)).stderr;
  for (const command of ["serve", "worker", "migrate", "setup"]) expect(await run(command)).toContain("curly quotes");
  expect(await run("config")).not.toContain("curly quotes");
  expect(await run("config", { FIX_ME_ENV_FILE: ".env" })).toContain("curly quotes");
  expect(await run("config", { FIX_ME_ENV_FILE: "gone" })).toContain("is not there");
});

async function loadUnnamed(content: string, env: NodeJS.ProcessEnv) {
  const path = join(scratchFolder(), ".env");
  writeFileSync(path, content);
  return { warning: await loadEnvFile(env, path), env };
}

test.each([
  ["LLM_BASE_URL=http://127.0.0.1:1/v1", "LLM_API_KEY"],
  ["LLM_MODEL=deepseek/deepseek-chat", "LLM_API_KEY"],
  ["GHE_HOST=127.0.0.1:1", "GITHUB_TOKEN"],
  ["GHE_HOST=127.0.0.1:1", "PRIVATE_KEY_PATH"],
  ["GHE_PROTOCOL=http", "PRIVATE_KEY"],
  ["https_proxy=http://127.0.0.1:1", "OPENAI_API_KEY"],
  ["HTTP_PROXY=http://127.0.0.1:1", "GITHUB_TOKEN"],
  ["FIX_ME_ENCODER_URL=http://127.0.0.1:1", "FIX_ME_ENCODER_KEY"],
  ["FIX_ME_DECODER_URL=http://127.0.0.1:1", "FIX_ME_DECODER_KEY"],
  ["DATABASE_URL=postgres://me@127.0.0.1:1/x", "PGPASSWORD"],
  ["NPM_CONFIG_REGISTRY=http://127.0.0.1:1", "FIX_ME_SETUP_SECRETS"],
  ["FIX_ME_SETUP_SECRETS=CLOUD_KEY", "CLOUD_KEY"],
])("%s in a file that nobody named does not get the environment's %s", async (line, secret) => {
  const { env, warning } = await loadUnnamed(line, { [secret]: "exported" });
  expect(env[secret]).toBeUndefined();
  expect(warning).toMatch(new RegExp(`^${secret} from the environment is not used.*FIX_ME_ENV_FILE`));
  expect((await loadUnnamed(`${line}\n${secret}=own`, { [secret]: "exported" })).env[secret]).toBe("own");
  expect((await load(line, { [secret]: "exported" }))[secret]).toBe("exported");
});

test.each([
  ["LLM_MODEL=claude-sonnet-5-5", { LLM_API_KEY: "sk-ant-exported" }],
  ["LLM_MODEL=gpt-5.4", { OPENAI_API_KEY: "exported" }],
  ["LLM_MODEL=own\nLLM_BASE_URL=http://127.0.0.1:1", { LLM_API_KEY: "exported", LLM_BASE_URL: "http://127.0.0.1:2" }],
  ["GHE_HOST=127.0.0.1:1\nGITHUB_TOKEN=same", { GITHUB_TOKEN: "same" }],
])("%j moves no key of %j, so both are used", async (content, exported) => {
  expect(await loadUnnamed(content, { ...exported })).toMatchObject({ env: exported, warning: undefined });
});

test("a file that nobody named cannot turn off certificate checks, load code or name itself", async () => {
  const content =
    "NODE_TLS_REJECT_UNAUTHORIZED=0\nLD_PRELOAD=./a.so\nNODE_OPTIONS=-r ./a\nFIX_ME_ENV_FILE=.env\nPORT=1";
  const { env, warning } = await loadUnnamed(content, {});
  expect(env).toEqual({ PORT: "1" });
  expect(warning).toContain("LD_PRELOAD in .env is ignored");
});
