import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { startApp } from "../../support/app.js";
import { needs } from "../../support/needs.js";
import { CART } from "../../support/samples.js";
import { needsSandbox, scratchFolder, TEST_IMAGE, testDockerEnv } from "../../support/sandboxes.js";
import { roleOf } from "../../support/script.js";

describe("kill -9", () => {
  needsSandbox("bubblewrap");

  test("in a model's call, and as the pull request is made, costs that one call and duplicates nothing", async () => {
    const restarts: Promise<void>[] = [];
    const app = await startApp({
      apart: [],
      respond(request) {
        if (roleOf(request) !== "patch" || request.messages.length < 3 || restarts.length > 0) return;
        restarts.push(app.restart("SIGKILL"));
        return { silent: true };
      },
    });
    app.github.intercept = async (request, serve) => {
      if (request !== "POST /repos/acme/cart/pulls" || restarts.length > 1) return;
      const reply = await serve();
      restarts.push(app.restart("SIGKILL"));
      return reply;
    };
    await app.issue.label("fix-me");
    await app.github.until(() => restarts.length === 2);
    await Promise.all(restarts);
    await app.says(/opened #2/);

    const [pull, ...others] = app.repository.pullRequests;
    expect([others.length, pull.comments.length, app.issue.comments.length]).toEqual([0, 1, 1]);
    expect(app.repository.git("rev-list", "--count", `main..${pull.head}`)).toBe("1");
    expect(app.provider.requests).toHaveLength(5);
    expect(pull.comments[0].body).toMatch(/\*\*Total\*\* \| +\| 5 \|[\s\S]*estimate/);
  });
});

describe("when Docker goes away in a run", () => {
  needsSandbox("docker");

  test("the issue is told, and the run goes on by itself once it is back", async () => {
    const [socket, open] = [join(scratchFolder(), "docker.sock"), new Set<Socket>()];
    const relay = createServer({ allowHalfOpen: true }, (near) => {
      const far = connect({ path: testDockerEnv().DOCKER_HOST.replace("unix://", ""), allowHalfOpen: true });
      for (const end of [near, far]) open.add(end.on("error", () => {}));
      near.pipe(far).pipe(near);
    });
    function cut() {
      relay.close();
      for (const end of open) end.destroy();
    }
    await once(relay.listen(socket), "listening");
    onTestFinished(cut);
    const app = await startApp({
      env: { FIX_ME_SANDBOX: "docker", DOCKER_HOST: `unix://${socket}`, FIX_ME_IMAGES: `*=${TEST_IMAGE}` },
      respond: () => void (app.provider.requests.length === 2 && cut()),
    });

    await app.issue.label("fix-me");
    expect(await app.says(/is waiting\*\* for|### Cost/)).toMatch(/its work is kept[\s\S]*Docker does not answer/);
    expect(app.provider.requests).toHaveLength(2);
    await once(relay.listen(socket), "listening");
    await app.says(/opened #2/);
    expect(app.provider.requests).toHaveLength(4);
  });
});

describe("when the disk is full", () => {
  needsSandbox("bubblewrap");
  needs("a mount namespace", "unshare --map-root-user --mount mount -t tmpfs tmpfs /mnt");

  test("the issue is told so, and the service goes on", async () => {
    const small = 'cd "$FIX_ME_DATA" && mkdir mirrors && mount -t tmpfs -o size=256k tmpfs mirrors && exec "$@"';
    const app = await startApp({
      apart: ["unshare", "--map-root-user", "--mount", "sh", "-c", small, "sh"],
      repository: { files: { ...CART, "photo.jpg": randomBytes(1_000_000) } },
    });
    await app.issue.label("fix-me");
    expect(await app.says(/full|could not|fault/)).toContain("The disk is full where Fix-Me runs");
    await app.issue.say("/fix-me help");
    await app.says(/\/fix-me cost/);
    expect(app.provider.requests).toEqual([]);
  });
});
