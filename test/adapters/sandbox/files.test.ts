import { createHash, randomBytes } from "node:crypto";
import { beforeAll, describe, expect, test } from "vitest";
import { ExplainedError } from "../../../src/core/errors.js";
import type { Sandbox } from "../../../src/core/ports/sandbox.js";
import { needsSandbox, startSandbox, testSandboxes } from "../../support/sandboxes.js";
import { KINDS, outputOf } from "./rig.js";

describe.each(KINDS)("files in a %s sandbox", (kind) => {
  const present = needsSandbox(kind);
  let sandbox: Sandbox;
  beforeAll(async () => {
    if (present) sandbox = await startSandbox(testSandboxes(kind));
  });

  test.each(["plain", "-rf", "new/deep/er", "it's $(a) `b` *\n\\é😀\n"])("every byte survives in %j", async (path) => {
    const bytes = Buffer.from(Array.from({ length: 512 }, (_, index) => index % 256));
    await sandbox.writeFile(path, bytes);
    expect(await sandbox.readFile(`${sandbox.root}/${path}`)).toEqual(bytes);
    await sandbox.writeFile(path, Buffer.alloc(0));
    expect(await sandbox.readFile(path)).toEqual(Buffer.alloc(0));
  });

  test("a rewritten script can still be run", async () => {
    await outputOf(sandbox, "echo 'echo a much longer one' >script; chmod 750 script");
    await sandbox.writeFile("script", Buffer.from("echo new"));
    expect(await outputOf(sandbox, "./script; stat -c %a script")).toBe("new\n750\n");
  });

  test("only a regular file is read", async () => {
    await outputOf(sandbox, "mkdir folder; mkfifo pipe; ln -s nowhere dangling; ln -s /dev/zero endless");
    for (const path of ["missing", "folder", "pipe", "dangling", "endless", "a\0b"]) {
      expect(await sandbox.readFile(path)).toBeNull();
    }
  });

  test("a file past the limit is refused, and one at it is read", async () => {
    await outputOf(sandbox, "truncate -s 10G huge; printf 12345 >five");
    await expect(sandbox.readFile("huge", 5)).rejects.toThrow("huge is larger than the limit of 5 bytes");
    expect(String(await sandbox.readFile("five", 5))).toBe("12345");
  });

  test("a write that cannot be made is explained, and its bytes are never run", async () => {
    await outputOf(sandbox, "mkdir taken; mkfifo blocking; touch file");
    const content = Buffer.from("touch ran\0".repeat(1000));
    for (const path of ["taken", "blocking", "file/below", "a\0b"]) {
      await expect(sandbox.writeFile(path, content)).rejects.toThrow(ExplainedError);
    }
    expect(await outputOf(sandbox, "find / -maxdepth 1 -name ran; find . -name ran")).toBe("");
  });

  test("a source that fails half-way fails the write and not the sandbox", async () => {
    async function* failing() {
      yield Buffer.alloc(5e6);
      throw new Error("git died");
    }
    await expect(sandbox.writeFile("partial", failing())).rejects.toThrow("git died");
    expect(await outputOf(sandbox, "echo next")).toBe("next\n");
  });

  test("300 MB stream in whole, in bounded memory", async () => {
    const hash = createHash("md5");
    const block = randomBytes(100_000);
    async function* archive() {
      for (let index = 0; index < 3000; index++) {
        const chunk = Buffer.concat([block, Buffer.from(String(index))]);
        hash.update(chunk);
        yield chunk;
      }
    }
    const before = process.resourceUsage().maxRSS;
    await sandbox.writeFile(`${sandbox.tmp}/big.tar`, archive());
    expect(process.resourceUsage().maxRSS - before).toBeLessThan(200_000);
    expect(await outputOf(sandbox, 'cd "$TMPDIR"; md5sum <big.tar; rm big.tar')).toContain(hash.digest("hex"));
  });
});
