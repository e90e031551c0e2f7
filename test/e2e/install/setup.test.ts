import { once } from "node:events";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { readManifest } from "../../../src/adapters/github/manifest.js";
import { runCli, startCli } from "../../support/cli.js";
import { APP } from "../../support/github/index.js";
import { MANIFEST_CODE } from "../../support/github/routes/registration.js";
import { appJson } from "../../support/github/shapes/accounts.js";
import { CART, CART_ISSUE } from "../../support/samples.js";
import { needsSandbox, scratchFolder } from "../../support/sandboxes.js";
import { freePort, printed, standIns } from "./rig.js";

const SERVING = { HOST: "127.0.0.1", FIX_ME_SANDBOX: "bubblewrap" };

/** Starts `fix-me setup`, and reads its page as a browser would. */
async function startSetup(args: string[], env: NodeJS.ProcessEnv, folder: string) {
  const setup = startCli(["setup", ...args], env, folder);
  const link = (await printed(setup, /http:\S+state=\S+\n/)).trim();
  const html = await (await fetch(link)).text();
  const attribute = (name: string) =>
    (new RegExp(`${name}="([^"]+)"`).exec(html)?.[1] ?? "").replaceAll("&quot;", '"').replaceAll("&#x3D;", "=");
  const action = new URL(attribute("action"));
  const manifest = JSON.parse(attribute("value"));
  const comeBack = (code = MANIFEST_CODE, state = action.searchParams.get("state")) =>
    fetch(`${manifest.redirect_url}?code=${code}&state=${state}`);
  return { ended: setup.ended, link, action, manifest, comeBack };
}

/** A smee channel: each POST goes out to its listeners as one event, of the headers and the parsed body. */
async function startChannel() {
  const listeners: ServerResponse[] = [];
  const server = createServer(async (request, response) => {
    if (request.method === "GET") {
      response.writeHead(200, { "content-type": "text/event-stream" }).write("event: ready\ndata: {}\n\n");
      listeners.push(response);
      return;
    }
    const event = { ...request.headers, body: await json(request), query: {}, timestamp: 1 };
    for (const listener of listeners) listener.write(`data: ${JSON.stringify(event)}\n\n`);
    response.end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/channel`, listeners };
}

describe("from setup to serve", () => {
  needsSandbox("bubblewrap");

  test("an operator creates an organisation's App, and serve fixes an issue with what was stored", async () => {
    const { github, provider, where } = await standIns();
    const [folder, port] = [scratchFolder(), await freePort()];
    const file = join(folder, ".env");
    const theirs = `\uFEFF# mine\r\nAPP_ID=\r\n${Object.entries(provider.env)
      .map(([name, value]) => `export ${name}="${value}"`)
      .join("\r\n")}`;
    writeFileSync(file, theirs, { mode: 0o644 });

    const setup = await startSetup(["--url", `http://127.0.0.1:${port}/`, "--org", "acme"], where, folder);
    expect(setup.action.href.split("?")[0]).toBe(`${github.url}/organizations/acme/settings/apps/new`);
    expect(setup.manifest).toMatchObject({
      ...readManifest(),
      name: "Fix-Me acme",
      public: false,
      hook_attributes: { url: `http://127.0.0.1:${port}/api/github/webhooks` },
    });

    // Neither a visitor without the link nor an outage costs the operator the App.
    expect((await fetch(new URL(setup.link).origin)).status).toBe(403);
    expect((await setup.comeBack(MANIFEST_CODE, "another")).status).toBe(403);
    expect(github.requests).toEqual([]);
    github.intercept = () => ({ status: 502, body: {} });
    expect(await (await setup.comeBack()).text()).toContain("Reload the page");
    github.intercept = null;

    const page = await (await setup.comeBack()).text();
    const { status, stdout, stderr } = await setup.ended;
    expect(status).toBe(0);
    expect(stdout.trim().split(/\s/).at(-1)).toBe(`${appJson(APP).html_url}/installations/new`);
    const stored = readFileSync(file, "utf8");
    expect(stored.startsWith(`${theirs}\n`)).toBe(true);
    expect(stored).not.toContain("PROXY");
    expect(statSync(file).mode & 0o777).toBe(0o600);
    const { webhookSecret, privateKey } = github.credentials;
    for (const secret of [webhookSecret, privateKey.split("\n")[1], btoa(privateKey).slice(0, 80)])
      expect(page + stdout + stderr).not.toContain(secret);

    const again = await runCli(["setup", "--url", "https://fix-me.example.com"], where, folder);
    expect(again).toMatchObject({ status: 2, stderr: expect.stringContaining("already has APP_ID") });
    expect(readFileSync(file, "utf8")).toBe(stored);

    const serve = startCli(["serve"], { ...SERVING, PORT: String(port) }, folder);
    await printed(serve, /Listening/);
    github.deliverTo(setup.manifest.hook_attributes.url);
    const repository = github.addRepository("acme/cart", { files: CART });
    await (await repository.openIssue(CART_ISSUE)).label("fix-me");
    expect((await github.until(() => repository.pullRequests[0])).head).toBe("fix-me/issue-1");
    serve.child.kill();
    expect((await serve.ended).status).toBe(0);
  });

  test("someone with no public address asks for a proxy, and webhooks arrive through it", async () => {
    const { github, provider, where } = await standIns();
    const [folder, channel] = [scratchFolder(), await startChannel()];
    const setup = await startSetup(["--proxy", channel.url], where, folder);
    expect(setup.action.pathname).toBe("/settings/apps/new");
    await setup.comeBack();
    await setup.ended;

    const serve = startCli(["serve"], { ...SERVING, ...provider.env, PORT: "0" }, folder);
    await printed(serve, /Listening/);
    await github.until(() => channel.listeners[0]);
    github.deliverTo(setup.manifest.hook_attributes.url);
    const repository = github.addRepository("acme/cart", { files: { ".github/fix-me.yml": "modle: x\n" } });
    const issue = await repository.openIssue({ title: "Café ☕ <b>" });
    await issue.label("fix-me");
    expect((await github.until(() => issue.comments[0])).body).toContain("its settings have an error");
    serve.child.kill();
    expect((await serve.ended).status).toBe(0);
  });
});

test.each([
  [[], "--url https://fix-me.example.com"],
  [["--url", "fix-me.example.com"], "--url https://fix-me.example.com"],
  [["--url", "https://fix-me.example.com", "--org", "Acme Inc"], "as its URL has it"],
])("setup %j is refused with the next step, and writes nothing", async (args, advice) => {
  const folder = scratchFolder();
  expect(await runCli(["setup", ...args], {}, folder)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(advice),
  });
  expect(readdirSync(folder)).toEqual([]);
});
