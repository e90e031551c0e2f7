import { describe, expect, test } from "vitest";
import { makeRepository } from "../support/git.js";
import { needs } from "../support/needs.js";
import { needsSandbox, testSandboxes } from "../support/sandboxes.js";
import { counter, prepare, printed, signal } from "./rig.js";

describe.each(["none", "bubblewrap", "docker"] as const)("in the %s sandbox", (kind) => {
  needsSandbox(kind);
  const sandboxes = testSandboxes(kind);

  test("an earlier commit shares a later one's installation, and sees nothing of that commit", async () => {
    const project = makeRepository({ "deps.lock": "1", "code.txt": "old" });
    const earlier = project.head;
    const later = project.commit({ "code.txt": "FUTURE", "added/file.txt": "FUTURE" });
    const installs = await counter();
    const settings = { setup: `${installs.command}; cp deps.lock "installed [1].txt"; echo rewritten > deps.lock` };

    const first = await prepare(sandboxes, project, { settings, env: installs.env });
    const second = await prepare(sandboxes, project, { settings, env: installs.env, commit: earlier });

    // Access times on Docker's overlay file system miss `cp`, so configured set-up runs for each commit there.
    if (kind !== "docker") expect(installs.count()).toBe(1);
    expect(second.key).not.toBe(first.key);
    expect(await printed(second, "git status --porcelain; LC_ALL=C ls; cat code.txt deps.lock installed*")).toBe(
      "code.txt\ndeps.lock\ninstalled [1].txt\nold11",
    );
    const search = `grep -rl -e FUTURE -e ${later} . ~; git cat-file -e ${later} || echo unknown`;
    expect(await printed(second, search)).toBe("unknown");
  });

  test("set-up that copies the source runs again when that source changes", async () => {
    const project = makeRepository({ "src/a.js": "one", "notes.txt": "" });
    const settings = { setup: 'cp -r src "$HOME/copy"' };
    const copy = async () => printed(await prepare(sandboxes, project, { settings }), "cat ~/copy/*");

    expect(await copy()).toBe("one");
    project.commit({ "src/a.js": "two" });
    expect(await copy()).toBe("two");
    project.commit({ "src/b.js": "three" });
    expect(await copy()).toBe("twothree");
  });
});

describe.each(["bubblewrap", "docker"] as const)("a suite that needs PostgreSQL, in %s", (kind) => {
  needsSandbox(kind);
  if (kind === "bubblewrap") needs("PostgreSQL", "ls /usr/lib/postgresql/*/bin/initdb");

  test("gets a server of its own in each sandbox", async () => {
    const project = makeRepository({
      "orders.test.js": `require("node:test")("stores an order", () => {
        const sql = "create table orders (n int); insert into orders values (7); select sum(n) from orders";
        const sum = require("node:child_process").execFileSync("psql", ["-qtAc", sql]);
        require("node:assert").equal(sum.toString(), "7\\n");
      });`,
    });
    const environment = await prepare(testSandboxes(kind), project, {
      settings: {
        setup: 'ln -s "$(ls -d /usr/lib/postgresql/*/bin | tail -1)" ~/postgres && initdb --no-sync -U postgres',
        start: 'pg_ctl start -l server.log -o "-k $TMPDIR"',
        test: "node --test --test-reporter=tap",
        env: { PATH: "$HOME/postgres:$PATH", PGDATA: "$HOME/pgdata", PGHOST: "127.0.0.1", PGUSER: "postgres" },
      },
    });

    const command = `${environment.test}; git status --porcelain`;
    for (const output of await Promise.all([printed(environment, command), printed(environment, command)])) {
      expect(output).toContain("# pass 1");
      expect(output).not.toContain("server.log");
    }
  });
});

describe("settings", () => {
  const sandboxes = testSandboxes();
  const scripts = { test: "node --test dist/", build: "node build.js" };
  const built = {
    "package.json": JSON.stringify({ scripts }),
    "build.js": 'require("fs").cpSync("src", "dist", { recursive: true })',
    "src/a.js": "one",
  };

  test("each key overrides its own detected value, and an empty list means none", async () => {
    const project = makeRepository(built);
    const detected = await prepare(sandboxes, project);
    const overridden = await prepare(sandboxes, project, { settings: { build: [], format: "tidy", image: "mine" } });

    expect(detected).toMatchObject({ build: ["npm run build"], test: "npm test", image: "fix-me-test:base" });
    expect(overridden).toMatchObject({ build: [], test: "npm test", image: "mine", format: [{ command: "tidy" }] });
    expect((await prepare(sandboxes, project, { settings: { test: [] } })).test).toBeNull();
  });

  test("every test command runs, and one failure fails the whole", async () => {
    const settings = { test: ["echo first; exit 3 # a comment", "echo second"] };
    const environment = await prepare(sandboxes, makeRepository({ a: "" }), { settings });
    expect(await printed(environment, `${environment.test}\necho $?`)).toBe("first\nsecond\n1");
  });

  test("variables reach set-up and every command as text, with only three names expanded", async () => {
    const settings = { setup: 'echo "$TEXT" > ~/seen', env: { TEXT: "$(id) $HOMELY 'a'", HERE: "$ROOT/x" } };
    const environment = await prepare(sandboxes, makeRepository({ a: "" }), { settings });
    expect(await printed(environment, 'cat ~/seen; [ "$HERE" = "$PWD/x" ] && echo same')).toBe(
      "$(id) $HOMELY 'a'\nsame",
    );
  });

  test("npm retries a download during set-up, and not where there is no network", async () => {
    const settings = { setup: "npm config get fetch-retries > ~/seen" };
    const environment = await prepare(sandboxes, makeRepository({ a: "" }), { settings });
    expect(await printed(environment, "cat ~/seen; npm config get fetch-retries")).toBe("2\n0");
  });

  test("configured set-up is not told of a virtualenv that only detected set-up would make", async () => {
    const project = makeRepository({ "requirements.txt": "six\n", "test_a.py": "def test_a(): pass\n" });
    const environment = await prepare(sandboxes, project, { settings: { setup: [] } });
    expect(await printed(environment, "printenv VIRTUAL_ENV UV_PROJECT_ENVIRONMENT || echo unset")).toBe("unset");
  });

  test("a detected build that cannot follow configured set-up is left out, with a note", async () => {
    const project = makeRepository({ ...built, "build.js": 'require("not-installed")' });
    const environment = await prepare(sandboxes, project, { settings: { setup: [] } });
    expect(environment).toMatchObject({ build: [], notes: [expect.stringContaining("environment.build")] });
  });

  test("a build at the end of set-up is redone for each commit and each patch, without installing again", async () => {
    const project = makeRepository({ ...built, "src/gone.js": "gone" });
    const installs = await counter();
    const settings = { setup: [installs.command, "npm --version && npm run build"] };
    await prepare(sandboxes, project, { settings });
    project.commit({ "src/a.js": "two", "src/gone.js": null });

    const environment = await prepare(sandboxes, project, { settings });

    expect(installs.count()).toBe(1);
    expect(environment.build).toEqual(["npm run build"]);
    expect(await printed(environment, "cat dist/*")).toBe("two");
  });

  test("a maintainer is told when set-up takes a copy of the source that no patch will reach", async () => {
    const settings = { setup: 'cp -r src "$HOME/copy"' };
    const { notes } = await prepare(sandboxes, makeRepository({ "src/a.js": "one" }), { settings });
    expect(notes).toEqual([expect.stringContaining("`src/a.js`")]);
  });

  test("OpenHands' set-up script is run, unless set-up is configured", async () => {
    const project = makeRepository({ ".openhands/setup.sh": "echo one > ~/made" });
    const made = async (settings = {}) => printed(await prepare(sandboxes, project, { settings }), "cat ~/made");

    expect(await made()).toBe("one");
    project.commit({ ".openhands/setup.sh": "echo two > ~/made" });
    expect(await made()).toBe("two");
    expect(await made({ setup: "echo mine > ~/made" })).toBe("mine");
  });

  test("configured set-up that fails stops at that command, shows its output and keeps nothing", async () => {
    const own = testSandboxes();
    const later = await counter();
    const settings = { setup: ["echo no such package\nfalse\necho unreached", later.command] };

    await expect(prepare(own, makeRepository({ a: "" }), { settings })).rejects.toMatchObject({
      message: expect.stringContaining("echo no such package"),
      output: "no such package\nExit status 1.",
    });
    expect(later.count()).toBe(0);
    expect(await own.snapshots()).toEqual([]);
  });

  test("set-up that hangs is stopped at the operator's limit", async () => {
    const choices = { settings: { setup: "sleep 600" }, env: { FIX_ME_SETUP_MINUTES: "0.01" } };
    await expect(prepare(sandboxes, makeRepository({ a: "" }), choices)).rejects.toMatchObject({
      output: expect.stringContaining("time limit"),
    });
  });

  test("a service that does not start is explained with its output", async () => {
    const settings = { start: "echo port taken; exit 1" };
    const environment = await prepare(sandboxes, makeRepository({ a: "" }), { settings });
    await expect(environment.open(signal)).rejects.toMatchObject({
      message: expect.stringContaining("environment.start"),
      output: expect.stringContaining("port taken"),
    });
  });
});
