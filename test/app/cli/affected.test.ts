import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../../support/cli.js";
import { makeFolder, makeRepository } from "../../support/git.js";

const PATCH = "--- a/tax.py\n+++ b/tax.py\n@@ -1 +1 @@\n-RATE = 1\n+RATE = 2\n";
const CRLF = PATCH.replaceAll("\n", "\r\n");

async function affected(patch: string | Buffer, source = "RATE = 1\n") {
  const { dir, git } = makeRepository({ "tax.py": source, "test_a.py": "import tax", "test_b.py": "" });
  const file = join(makeFolder(), "fix.diff");
  writeFileSync(file, patch);
  const state = (): string[] => [git("count-objects"), git("status", "--porcelain", "--ignored")];
  const before = state();
  const result = await runCli(["affected", dir, "--patch", file, "--json"]);
  expect(state()).toEqual(before);
  return result;
}

test.each<[string, string | Buffer, string?]>([
  ["as git writes it", PATCH],
  ["with a BOM and CRLF, and no last line end", `\ufeff${CRLF.trimEnd()}`],
  ["as UTF-16", Buffer.from(`\ufeff${CRLF}`, "utf16le")],
  ["with CRLF, for a file that has it too", CRLF, "RATE = 1\r\n"],
])("fix-me affected takes a patch saved %s, and leaves the repository as it was", async (_, patch, source) => {
  const { stdout, status } = await affected(patch, source);
  expect(JSON.parse(stdout)).toEqual({ files: [{ path: "test_a.py", score: expect.any(Number) }], total: 2 });
  expect(status).toBe(0);
});

test.each([
  ["\n", /is empty\. Make one with/],
  ["Fix the rate", /is not a patch\. Make one with/],
  [PATCH.replace("1\n+", "7\n+"), /does not apply to HEAD.*tax\.py/s],
])("fix-me affected explains why it cannot use %j", async (patch, stderr) => {
  expect(await affected(patch)).toEqual({ status: 2, stdout: "", stderr: expect.stringMatching(stderr) });
});
