import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { githubApp, MAX_WEBHOOK_BYTES } from "../../../src/adapters/github/app.js";
import { APP } from "../../support/github/index.js";
import { explanation, installed, log, serve } from "./rig.js";

const TARGET = { installation: APP.installation, repository: "acme/shop", issue: 1 };

test("a signed webhook reaches its handler without a call to GitHub, and a wrongly signed one does not", async () => {
  const { app, github, issue } = await installed();
  const seen: string[] = [];
  app.probot.on("issues.labeled", ({ id, payload }) => void seen.push(`${id} ${payload.label?.name}`));
  const url = await serve(app);
  github.deliverTo(url);

  const delivery = await issue.label("fix-mé");
  await delivery.redeliver();
  const headers = { "x-github-event": "issues", "x-github-delivery": "1", "x-hub-signature-256": "sha256=00" };
  const unsigned = await fetch(url, {
    method: "POST",
    body: '{"action":"labeled"}',
    headers: { ...headers, "content-type": "application/json" },
  });

  expect([delivery.status, unsigned.status, (await fetch(`${url}/other`)).status]).toEqual([200, 400, 418]);
  expect(seen).toEqual([`${delivery.id} fix-mé`, `${delivery.id} fix-mé`]);
  expect(github.requests).toEqual([]);
});

test.each([
  ["declares its size", { "content-length": MAX_WEBHOOK_BYTES + 1 }, 1],
  ["comes in chunks", {}, MAX_WEBHOOK_BYTES + 1],
])("an oversized webhook that %s is refused before it ends", async (_, headers, bytes) => {
  const sending = request(await serve((await installed()).app), { method: "POST", headers });
  sending.on("error", () => {}).write(Buffer.alloc(bytes));

  const [response] = await once(sending, "response");

  expect(response.statusCode).toBe(413);
});

test("an operator is told which variable is wrong", async () => {
  const { github, dataDir } = await installed();
  for (const [change, message] of [
    [{ APP_ID: undefined }, "APP_ID is not set"],
    [{ APP_ID: "Iv1.abc" }, "APP_ID is not a number"],
    [{ PRIVATE_KEY: "" }, "PRIVATE_KEY is not set"],
    [{ PRIVATE_KEY: github.env.PRIVATE_KEY.replace(/\n.+\n/, "\n") }, "PRIVATE_KEY is not a private key"],
    [{ PRIVATE_KEY: undefined, PRIVATE_KEY_PATH: join(dataDir, "none.pem") }, "PRIVATE_KEY_PATH names no readable"],
    [{ WEBHOOK_SECRET: undefined }, "WEBHOOK_SECRET is not set"],
    [{ WEBHOOK_SECRET: " " }, "WEBHOOK_SECRET is not set"],
    [{ WEBHOOK_SECRET: "development" }, 'WEBHOOK_SECRET is "development"'],
    [{ GHE_HOST: github.url }, "Set GHE_HOST to a bare name"],
  ] as const) {
    expect(await explanation(githubApp({ ...github.env, ...change }, { dataDir, log }))).toContain(message);
  }
});

test("the private key may be a file, base64, or one line with escaped newlines", async () => {
  const { github, dataDir } = await installed();
  const key = github.env.PRIVATE_KEY;
  writeFileSync(join(dataDir, "app.pem"), key);

  for (const form of [
    { PRIVATE_KEY: undefined, PRIVATE_KEY_PATH: join(dataDir, "app.pem") },
    { PRIVATE_KEY: Buffer.from(key).toString("base64") },
    { PRIVATE_KEY: key.replaceAll("\n", "\\n") },
  ]) {
    const app = await githubApp({ ...github.env, ...form }, { dataDir, log });
    expect(await app.forge(TARGET).mayWrite("maintainer")).toBe(true);
  }
});

test("another App's key, or an installation that is gone, is named as the cause", async () => {
  const { github, dataDir, app } = await installed();
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const PRIVATE_KEY = privateKey.export({ type: "pkcs8", format: "pem" }).toString();
  const mismatched = await githubApp({ ...github.env, PRIVATE_KEY }, { dataDir, log });

  expect(await explanation(mismatched.forge(TARGET).mayWrite("maintainer"))).toContain("APP_ID and PRIVATE_KEY");
  expect(await explanation(app.forge({ ...TARGET, installation: 1 }).readIssue())).toContain("App is installed");
});
