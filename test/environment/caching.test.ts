import { describe, expect, test, vi } from "vitest";
import { parse } from "yaml";
import type { Repair } from "../../src/core/repair.js";
import { writtenSetup } from "../../src/environment/recipe.js";
import { makeRepository } from "../support/git.js";
import { needsSandbox, TEST_IMAGE, testSandboxes } from "../support/sandboxes.js";
import { npmRegistry } from "./registries.js";
import { counter, prepare, printed } from "./rig.js";

describe("installations", () => {
  const sandboxes = testSandboxes();

  test("detected set-up installs again only when a manifest changes", async () => {
    const registry = await npmRegistry();
    const env = { npm_config_registry: registry.address };
    const project = makeRepository({ "package.json": '{"dependencies":{"left":"1"}}', "a.js": "console.log(1)" });
    await prepare(sandboxes, project, { env });
    registry.requests.length = 0;

    project.commit({ "a.js": 'console.log(require("left"))' });
    expect(await printed(await prepare(sandboxes, project, { env }), "node a.js; git status --porcelain")).toBe("left");
    expect(registry.requests).toEqual([]);

    project.commit({ "package.json": '{"dependencies":{"right":"1"}}' });
    expect(await printed(await prepare(sandboxes, project, { env }), "ls node_modules")).toBe("right");
  });

  test("what an install script built from one commit's source is not tested at another", async () => {
    const env = { npm_config_registry: (await npmRegistry()).address };
    const manifest = { dependencies: { left: "1" }, scripts: { prepare: "cp a.js made.js" } };
    const project = makeRepository({ "package.json": JSON.stringify(manifest), "a.js": "one" });
    await prepare(sandboxes, project, { env });
    project.commit({ "a.js": "two" });
    expect(await printed(await prepare(sandboxes, project, { env }), "cat made.js")).toBe("two");
  });

  test("set-up that takes the source from git runs again at each commit", async () => {
    const project = makeRepository({ a: "one" });
    const settings = { setup: "git show HEAD:a > ~/copy" };
    await prepare(sandboxes, project, { settings });
    project.commit({ a: "two" });
    expect(await printed(await prepare(sandboxes, project, { settings }), "cat ~/copy")).toBe("two");
  });

  test("runs that start together install once, and another repository shares nothing", async () => {
    const project = makeRepository({ a: "one" });
    const commits = [project.head, project.head, project.commit({ a: "two" })];
    const installs = await counter();
    const settings = { setup: installs.command };

    const all = await Promise.all(commits.map((commit) => prepare(sandboxes, project, { settings, commit })));

    expect(installs.count()).toBe(1);
    expect(await Promise.all(all.map((environment) => printed(environment, "cat a")))).toEqual(["one", "one", "two"]);
    await prepare(sandboxes, project, { settings, name: "someone/else" });
    expect(installs.count()).toBe(2);
  });

  test("a run that is cancelled while installing does not take the one behind it along", async () => {
    const project = makeRepository({ a: "" });
    const installs = await counter();
    const setup = `${installs.command}; [ "$GOSUMDB" = quick ] || sleep 600`;
    const cancel = new AbortController();
    const first = prepare(sandboxes, project, { settings: { setup }, signal: cancel.signal });
    await vi.waitUntil(() => installs.count() === 1, 60_000);
    const second = prepare(sandboxes, project, { settings: { setup }, env: { GOSUMDB: "quick" } });

    cancel.abort(new Error("stopped"));

    await expect(first).rejects.toThrow("stopped");
    expect((await second).failedSetup).toBeNull();
  });

  test("the least recently used snapshots go first, and never those of a run under way", async () => {
    const own = testSandboxes();
    const project = makeRepository({ big: Buffer.alloc(1_000_000) });
    const run = async (name: string, gigabytes: string) => {
      const end = new AbortController();
      const environment = await prepare(own, project, {
        name,
        env: { FIX_ME_DISK_GB: gigabytes },
        signal: end.signal,
      });
      return { environment, end };
    };
    const [working, old, recent] = [await run("a/working", "1"), await run("a/old", "1"), await run("a/recent", "1")];
    old.end.abort();
    recent.end.abort();

    const three = (await own.snapshots()).reduce((sum, { bytes }) => sum + bytes, 0);
    await run("a/new", String((three * 1.15) / 0.7 / 1e9));

    expect(await own.snapshots()).toHaveLength(3);
    expect(await printed(working.environment, "ls")).toBe("big");
    expect(await printed(recent.environment, "ls")).toBe("big");
    await expect(printed(old.environment, "ls")).rejects.toThrow();
  });

  test.each([
    ["pip install .", "pip install -e ."],
    ['python -m pip install -q ".[test]" && echo .', 'python -m pip install -q -e ".[test]" && echo .'],
    ["uv pip install pytest .[a,b]", "uv pip install pytest -e .[a,b]"],
    ["pip install -e .", "pip install -e ."],
    ["pip install --find-links . six", "pip install --find-links . six"],
    ["pip install -r ./requirements.txt", "pip install -r ./requirements.txt"],
  ])("`%s` is run as `%s`, so that a patch is what tests import", (written, run) => {
    const { install, custom } = writtenSetup("configured", [written]);
    expect([...install, ...custom]).toEqual([run]);
  });
});

describe("in Docker, which does not tell what set-up read,", () => {
  needsSandbox("docker");

  test("a configured call of the package manager still installs only when a manifest changes", async () => {
    const sandboxes = testSandboxes("docker");
    const registry = await npmRegistry();
    const options = {
      env: { npm_config_registry: registry.address },
      settings: { image: TEST_IMAGE, setup: "npm install --no-audit" },
    };
    const project = makeRepository({ "package.json": '{"dependencies":{"left":"1"}}', "a.js": "" });
    await prepare(sandboxes, project, options);
    expect(registry.requests.splice(0)).not.toEqual([]);
    project.commit({ "a.js": 'console.log(require("left"))' });
    expect(await printed(await prepare(sandboxes, project, options), "node a.js")).toBe("left");
    expect(registry.requests).toEqual([]);
  });
});

describe("detected set-up that fails", () => {
  const sandboxes = testSandboxes();
  const broken = () => makeRepository({ ".openhands/setup.sh": "echo half > ~/half; echo broken; exit 1", a: "one" });

  test("is repaired once, without secrets, and the repair is offered and remembered", async () => {
    const project = broken();
    const env = { FIX_ME_SETUP_SECRETS: "TOKEN", TOKEN: "dummy-token-1234" };
    const setup = ["printenv TOKEN | wc -c > ~/seen # ```"];
    const repair = vi.fn<Repair>(async ({ round, failed, open }) => {
      if (round === 2) return failed.output.includes("still wrong") ? { setup, test: "my-tests" } : null;
      const sandbox = await open();
      expect((await sandbox.run("cat a; ls ~", { timeoutSeconds: 60 })).output).toBe("onehalf\n");
      await sandbox.close();
      return { setup: ["echo still wrong; false"] };
    });
    await prepare(sandboxes, project, { repair, env });
    project.commit({ a: "two" });

    const environment = await prepare(sandboxes, project, { repair, env });

    expect(repair).toHaveBeenCalledTimes(2);
    expect(environment).toMatchObject({ failedSetup: null, test: "my-tests" });
    expect(await printed(environment, "cat ~/seen a")).toBe("0\ntwo");
    expect(parse(environment.notes[0]?.split("````")[1]?.replace("yaml", "") ?? "")).toEqual({
      environment: { setup, test: "my-tests" },
    });
  });

  test("past repair, leaves the checkout with what did install, and is tried again by the next run", async () => {
    const project = broken();
    const repair = vi.fn<Repair>(async () => ({ setup: ["false"] }));

    const environment = await prepare(sandboxes, project, { repair });

    expect(repair).toHaveBeenCalledTimes(2);
    expect(environment.failedSetup).toEqual({ command: "bash .openhands/setup.sh", output: "broken\nExit status 1." });
    expect(await printed(environment, "cat ~/half a")).toBe("half\none");
    const next = await prepare(sandboxes, project, { repair: async () => ({ setup: [] }) });
    expect(next.failedSetup).toBeNull();
    expect(next.key).not.toBe(environment.key);
  });
});
