import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { testDockerEnv } from "../support/sandboxes.js";

test("the demo replays its recording to a verified pull request, and says that it is a replay", async () => {
  const env = { ...process.env, ...testDockerEnv(), FIX_ME_SANDBOX: "none" };
  const { stdout } = await promisify(execFile)("npm", ["run", "demo"], {
    cwd: join(import.meta.dirname, "../.."),
    env,
  });
  expect(stdout).toMatch(
    /Sandbox: none[\s\S]*recording is replayed[\s\S]*Fixes #1[\s\S]*Verified[\s\S]*A challenge broke[\s\S]*### Cost: \$/,
  );
});
