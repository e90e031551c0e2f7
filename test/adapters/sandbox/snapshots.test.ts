import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { Sandboxes } from "../../../src/core/ports/sandbox.js";
import { needs } from "../../support/needs.js";
import { needsSandbox, scratchFolder, startSandbox, testSandboxes } from "../../support/sandboxes.js";
import { KINDS, outputOf } from "./rig.js";

const startFrom = (sandboxes: Sandboxes, snapshot: string) => startSandbox(sandboxes, { from: { snapshot } });

describe.each(KINDS)("snapshots of a %s sandbox", (kind) => {
  needsSandbox(kind);

  test("a snapshot keeps the work tree and home, drops the rest, and can be built on", async () => {
    const sandboxes = testSandboxes(kind);
    const first = await startSandbox(sandboxes);
    const setUp =
      "echo 1 >one; touch -d @86400 one; mkdir ~/mod; echo 2 >~/mod/two; chmod -R a-w ~/mod; touch $TMPDIR/gone";
    await outputOf(first, setUp, { INDEX_TOKEN: "s3cret" });
    await first.snapshot("first");
    await expect(outputOf(first, "echo later >one")).rejects.toThrow("closed");
    const second = await startFrom(sandboxes, "first");
    await outputOf(second, "echo 3 >three");
    await second.snapshot("second");
    await sandboxes.removeSnapshot("first");
    const third = await startFrom(sandboxes, "second");
    const look = 'cat one ~/mod/two three; stat -c %Y one; ls "$TMPDIR/gone" 2>&-; echo "[$INDEX_TOKEN]"';
    expect(await outputOf(third, look)).toBe("1\n2\n3\n86400\n[]\n");
  });

  test("another process lists, uses, replaces and removes them", async () => {
    const dataDir = scratchFolder();
    const [ours, theirs] = [testSandboxes(kind, {}, dataDir), testSandboxes(kind, {}, dataDir)];
    await (await startSandbox(ours)).snapshot("deps");
    const sandbox = await startSandbox(ours);
    await expect(sandbox.snapshot("../out")).rejects.toThrow("[a-z0-9-]");
    await outputOf(sandbox, "head -c 2000000 /dev/urandom >big");
    await sandbox.snapshot("deps");
    const listed = await theirs.snapshots();
    expect(listed).toEqual([{ name: "deps", bytes: expect.closeTo(2e6, -6), usedAt: expect.any(Number) }]);
    expect(await testSandboxes(kind).snapshots()).toEqual([]);

    const user = await startFrom(theirs, "deps");
    expect((await ours.snapshots())[0]?.usedAt).toBeGreaterThan(listed[0]?.usedAt ?? Number.NaN);
    await ours.removeSnapshot("deps");
    expect(await outputOf(user, "wc -c <big")).toBe("2000000\n");
    await user.close();
    await ours.removeSnapshot("deps");
    expect(await theirs.snapshots()).toEqual([]);
    await expect(startFrom(theirs, "deps")).rejects.toThrow("The saved environment deps is gone");
  });

  test("a start that races with saves gets one whole version", async () => {
    const sandboxes = testSandboxes(kind);
    const save = async (version: number) => {
      const writer = await startSandbox(sandboxes);
      await outputOf(writer, `for name in {1..300}; do echo ${version} >$name; done`);
      await writer.snapshot("moving");
    };
    const read = async () => outputOf(await startFrom(sandboxes, "moving"), "cat * | sort | uniq -c");
    await save(0);
    for (const version of [1, 2]) {
      const [seen] = await Promise.all([read(), save(version), save(version + 2)]);
      expect(seen).toMatch(/^ *300 \d\n$/);
    }
  });

  describe("with Python", () => {
    if (kind !== "docker") needs("Python's venv", "python3 -c 'import venv'");

    test("a venv, an editable install and links lead to the new sandbox's code, not the old one's", async () => {
      const sandboxes = testSandboxes(kind);
      const old = await startSandbox(sandboxes);
      const install = `set -e; python3 -m venv --without-pip ~/venv; mkdir src; echo 'print("old")' >src/app.py
        echo "$PWD/src" >"$(echo ~/venv/lib/*/site-packages)/app.pth"; ln -s "$PWD/src/app.py" ~/link
        printf '#!%s\\nimport app' ~/venv/bin/python >~/venv/bin/app; chmod 555 ~/venv/bin/app`;
      await outputOf(old, install);
      await old.snapshot("installed");
      await (await startFrom(sandboxes, "installed")).snapshot("again");
      const fresh = await startFrom(sandboxes, "again");
      await fresh.writeFile("src/app.py", Buffer.from('print("new")'));
      const output = await outputOf(fresh, ". ~/venv/bin/activate; app; python ~/link; echo $VIRTUAL_ENV");
      expect(output).toBe(`new\nnew\n${fresh.home}/venv\n`);
    });
  });
});

describe("a large snapshot in bubblewrap", () => {
  needsSandbox("bubblewrap");

  test("is not copied where bwrap has overlays, yet each sandbox has its own files for as long as it lives", async () => {
    const dataDir = join(scratchFolder(), "a, b: c");
    const sandboxes = testSandboxes("bubblewrap", {}, dataDir);
    const first = await startSandbox(sandboxes);
    await outputOf(first, "head -c 20M /dev/urandom >big; mkdir a b; echo old | tee a/old b/old kept gone ~/note");
    // An overlay cannot keep its changes on another overlay, which is what a container's own disk is.
    const isOnOverlay = (await outputOf(first, "stat -f -c %T .")).includes("overlay");
    await first.snapshot("large");
    const [one, other] = [await startFrom(sandboxes, "large"), await startFrom(sandboxes, "large")];
    const hasOverlays = execFileSync("bwrap", ["--help"], { encoding: "utf8" }).includes("--overlay-src");
    const isOverlaid = (await outputOf(one, "stat -f -c %T .")).includes("overlay");
    expect(isOverlaid).toBe(hasOverlays || isOnOverlay);

    await outputOf(one, "rm -r a gone; mkdir a; touch a/new; mv b c; echo new | tee -a kept ~/note");
    const look = "echo * */*; cat kept ~/note";
    const changed = "a big c kept a/new c/old\nold\nnew\nold\nnew\n";
    expect(await outputOf(one, look)).toBe(changed);
    await one.snapshot("changed");
    await (await startFrom(sandboxes, "changed")).snapshot("again");
    await Promise.all(["large", "changed"].map((name) => sandboxes.removeSnapshot(name)));
    const later = await startFrom(sandboxes, "again");
    await sandboxes.removeSnapshot("again");
    expect(await outputOf(later, look)).toBe(changed);
    expect(await outputOf(other, look)).toBe("a b big gone kept a/old b/old\nold\nold\n");
    for (const sandbox of [other, later]) await sandbox.close();
    for (const part of ["copies", "pins", "live"]) {
      expect(readdirSync(join(dataDir, "sandboxes", "bubblewrap", part))).toEqual([]);
    }
  });
});
