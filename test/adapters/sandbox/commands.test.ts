import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { BoundedOutput } from "../../../src/adapters/sandbox/bounded-output.js";
import type { Sandbox } from "../../../src/core/ports/sandbox.js";
import { shellWord } from "../../../src/core/shell.js";
import { needsSandbox, startSandbox, testSandboxes } from "../../support/sandboxes.js";
import { KINDS, outputOf } from "./rig.js";

const limit = { timeoutSeconds: 100 };

describe.each(KINDS)("commands in a %s sandbox", (kind) => {
  const present = needsSandbox(kind);
  let sandbox: Sandbox;
  beforeAll(async () => {
    const secrets = { LLM_API_KEY: "s3cret", GITHUB_TOKEN: "s3cret", HTTPS_PROXY: "http://me:s3cret@127.0.0.1:9" };
    if (present) sandbox = await startSandbox(testSandboxes(kind, secrets));
  });

  test("a command gives its exit code and both outputs in order", async () => {
    const result = await sandbox.run("echo one; echo two >&2; printf three; exit 7", limit);
    expect(result).toMatchObject({ exitCode: 7, output: "one\ntwo\nthree" });
  });

  test("each command is a fresh shell at the root", async () => {
    await outputOf(sandbox, "cd /; export LEFT=over; set -e", { ONCE: "only" });
    const output = await outputOf(sandbox, 'false; echo "$PWD $HOME $TMPDIR [$LEFT$ONCE]"');
    expect(output).toBe(`${sandbox.root} ${sandbox.home} ${sandbox.tmp} []\n`);
  });

  test("commands see a UTF-8 CI machine, and none of the operator's secrets or open files", async () => {
    expect(await outputOf(sandbox, 'echo "$CI $(locale charmap)"')).toBe("true UTF-8\n");
    expect(await outputOf(sandbox, "env")).not.toMatch(/^(NO_COLOR|TERM|PAGER|GIT_EDITOR)=/m);
    expect(await outputOf(sandbox, String.raw`printf '\033[1;31mred\033[0m'`)).toBe("red");
    expect(await outputOf(sandbox, "env")).not.toContain("s3cret");
    expect(await outputOf(sandbox, "ls /dev/fd/")).toBe("0\n1\n2\n3\n");
  });

  test("500 MB of output leaves its start, its end, the status and a note, and fills neither memory nor disk", async () => {
    // Not the size itself: a toolchain that the host keeps under /tmp shows there too.
    const flood = `used() { du -sm "$TMPDIR" | cut -f1; }; before=$(used)
      echo start; head -c 500000000 /dev/zero; echo $(($(used) - before < 5)); echo failed >&2; exit 1`;
    const before = process.resourceUsage().maxRSS;
    const { exitCode, output } = await sandbox.run(flood, limit);
    expect(exitCode).toBe(1);
    expect(output).toMatch(/^start\n\0+\n\[… 499984015 bytes cut …\]\n\0+1\nfailed\n$/);
    expect(process.resourceUsage().maxRSS - before).toBeLessThan(200_000);
  });

  test("a command that prints for ever ends at its time limit, and the next gets its own output", async () => {
    const { exitCode, output } = await sandbox.run("yes", { timeoutSeconds: 1, outputLimit: 100 });
    expect(exitCode).toBeNull();
    expect(output).toMatch(/^[y\n]{50}\n\[… \d+ bytes cut …\]\n[y\n]{50}$/);
    expect(await outputOf(sandbox, "echo next")).toBe("next\n");
  });

  test("no pager opens on a long history, and a question meets closed input", async () => {
    const history = `git init -q history && cd history && git config core.pager 'sleep 600' &&
      git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m "$(seq 500)" && git --paginate log`;
    expect(await outputOf(sandbox, history)).toContain("500");
    expect(
      await outputOf(sandbox, "read -p 'Sure? ' a || echo closed; cat; cat 2>&- </dev/tty || echo no terminal"),
    ).toBe("closed\nno terminal\n");
  });

  test("any text survives in a command and in a variable", async () => {
    const unit = fc.oneof(
      fc.constantFrom(..."'\"\\$`\n\r\t\x01\x7f!*;#~{} é😀"),
      fc.string({ unit: "grapheme", maxLength: 1 }),
    );
    const survives = fc.asyncProperty(fc.string({ unit }), async (text) => {
      expect(await outputOf(sandbox, `printf %s ${shellWord(text)} "$TEXT"`, { TEXT: text })).toBe(text + text);
    });
    await fc.assert(survives, { seed: 1, numRuns: 25 });
  });

  test("a command longer than an argument may be still runs", async () => {
    expect(await outputOf(sandbox, `wc -c <<'EOF'\n${"x".repeat(200_000)}\nEOF`)).toBe("200001\n");
  });

  test.each([
    ["echo 'open", 2],
    ["echo a\0b", 126],
    ["kill -KILL 0", 137],
    ["exec >&- 2>&-; exit 3", 3],
    ["printf '%032d000' 0; printf 'end_command 0\\0' >&0; exit 4", 4],
    ["read -r _ _ _ shell _ </proc/$PPID/stat; for fd in /proc/$shell/fd/[12]; do seq 99999 >$fd; done; exit 5", 5],
    ["rm -rf $TMPDIR/*; export PATH=; exit 6", 6],
    ["", 0],
  ])("%j ends with %i and leaves the channel in order", async (command, exitCode) => {
    expect(await sandbox.run(command, limit)).toMatchObject({ exitCode });
    expect(await outputOf(sandbox, "echo next")).toBe("next\n");
  });

  test("a command that kills the shell waiting for it ends at its time limit", async () => {
    expect(await sandbox.run("kill -KILL $PPID", { timeoutSeconds: 0.5 })).toMatchObject({ exitCode: null });
    expect(await outputOf(sandbox, "echo next")).toBe("next\n");
  });

  test("after a pause, a file's bytes are not taken for a command, nor a command for bytes", async () => {
    for (const text of ["exit 9", "echo\0two"]) {
      await outputOf(sandbox, "true");
      await sleep(300);
      await sandbox.writeFile("paused", Buffer.from(text));
      expect(await outputOf(sandbox, "cat paused")).toBe(text);
      await sleep(300);
      expect(`${await sandbox.readFile("paused")}`).toBe(text);
    }
  });

  test("calls made at once each get their own answer", async () => {
    const names = ["a", "b", "c", "d", "e", "f"];
    const roundTrip = async (name: string) => {
      await sandbox.writeFile(name, Buffer.from(name));
      return `${await outputOf(sandbox, `cat ${name}`)}${await sandbox.readFile(name)}`;
    };
    expect(await Promise.all(names.map(roundTrip))).toEqual(names.map((name) => name + name));
  });
});

test("output is cut in the same places however it arrives, and never inside a character", () => {
  const pieces = fc.array(fc.string({ unit: fc.constantFrom("a", "é", "€", "😀") }));
  const cutsCleanly = fc.property(pieces, fc.nat(40), (texts, limit) => {
    const whole = texts.join("");
    const [atOnce, piecemeal] = [new BoundedOutput(limit), new BoundedOutput(limit)];
    atOnce.add(Buffer.from(whole));
    for (const text of texts) piecemeal.add(Buffer.from(text));
    expect(piecemeal.text()).toBe(atOnce.text());
    const [start = "", end = ""] = piecemeal.text().split(/\n.*\n/);
    expect(whole.startsWith(start) && whole.endsWith(end)).toBe(true);
    expect(start === whole).toBe(Buffer.byteLength(whole) <= limit);
  });
  fc.assert(cutsCleanly, { seed: 1 });
});
