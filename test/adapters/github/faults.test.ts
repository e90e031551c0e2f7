import nock from "nock";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { tokenForge } from "../../../src/adapters/github/token-forge.js";
import { makeFolder } from "../../support/git.js";
import { explanation } from "./rig.js";

const HOST = "127.0.0.1:9";
const TOKEN = "ghp_dummy0123456789";
const PERMISSION = "/api/v3/repos/acme/shop/collaborators/maya/permission";
const github = () => nock(`http://${HOST}`);

beforeEach(() => {
  nock.disableNetConnect();
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"], now: 0 });
  vi.setTimerTickMode("nextTimerAsync");
});

afterEach(() => {
  vi.useRealTimers();
  nock.cleanAll();
  nock.enableNetConnect();
});

async function openForge(details = {}) {
  github()
    .get("/api/v3/repos/acme/shop")
    .matchHeader("x-github-api-version", "2022-11-28")
    .reply(200, { private: true, ...details });
  const env = { GHE_HOST: HOST, GHE_PROTOCOL: "http", GITHUB_TOKEN: TOKEN };
  const issueUrl = `http://${HOST}/acme/shop/issues/1`;
  return (await tokenForge({ issueUrl, env, dataDir: makeFolder(), publish: true })).forge;
}

test.each([
  ["a secondary limit", 403, { "retry-after": "45" }, 45],
  ["a secondary limit that names no wait", 403, {}, 60],
  ["too many requests", 429, { "retry-after": "30" }, 30],
  ["the hourly limit", 403, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "100" }, 100],
])("%s is waited out, and never taken for a refusal", async (_, status, headers, seconds) => {
  const forge = await openForge();
  github().get(PERMISSION).reply(status, { message: "You have exceeded a rate limit" }, headers);
  github().get(PERMISSION).reply(200, { permission: "write" });

  expect(await forge.mayWrite("maya")).toBe(true);
  expect(Date.now()).toBeGreaterThanOrEqual(seconds * 1000);
});

test("someone at a terminal is told of a long limit, and not kept waiting", async () => {
  const forge = await openForge();
  github().get(PERMISSION).reply(403, {}, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "1800" });

  expect(await explanation(forge.mayWrite("maya"))).toContain("rate limit is used up for 30 min.");
});

test("a dropped connection is tried again, and a lasting outage is reported after four tries", async () => {
  const forge = await openForge();
  github().get(PERMISSION).replyWithError("socket hang up");
  github().get(PERMISSION).reply(200, { permission: "admin" });
  expect(await forge.mayWrite("maya")).toBe(true);

  const reply = vi.fn(() => "Unavailable");
  github().get(PERMISSION).times(20).reply(503, reply);

  expect(await explanation(forge.mayWrite("maya"))).toContain("kept failing");
  expect(reply).toHaveBeenCalledTimes(4);
});

test("a token that the server echoes is in no error", async () => {
  const forge = await openForge();
  github()
    .get("/api/v3/repos/acme/shop/issues/1")
    .reply(400, { message: `Malformed: ${TOKEN}` });

  const error = await forge.readIssue().catch((thrown) => thrown);

  expect(error).toMatchObject({ output: "Malformed: [token]" });
  expect(error.cause).toBeUndefined();
});

test("a token that may not push is refused before anything is spent", async () => {
  github().get("/api/v3/user").reply(200, { login: "maya" });

  expect(await explanation(openForge({ permissions: { push: false } }))).toContain("may not push to acme/shop");
});

test.each([true, false])("an attachment gets the token on its first hop alone, if private: %s", async (isPrivate) => {
  const forge = await openForge({ private: isPrivate });
  const sent: unknown[] = [];
  github()
    .get(/^\/user-attachments\/assets\//)
    .twice()
    .reply(function (path) {
      sent.push(this.req.headers.authorization);
      return path.endsWith("1") ? [302, "", { location: "2" }] : [200, "gif", { "content-type": "image/gif" }];
    });

  expect(await forge.readAttachment(`http://${HOST}/user-attachments/assets/1`)).toMatchObject({
    mediaType: "image/gif",
  });
  expect(sent).toEqual([isPrivate ? `token ${TOKEN}` : undefined, undefined]);
});
