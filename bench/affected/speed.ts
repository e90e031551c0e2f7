import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const COMMAND = join(import.meta.dirname, "../../dist/app/main.js");
const REPORT_MEMORY = `data:text/javascript,process.on("exit", () => console.error(process.resourceUsage().maxRSS))`;

/** Times the built command from start to exit, twice, with a data folder that starts empty. */
export function speed(instance: { base_commit: string; patch?: string }, subject: string, scratch: string): object {
  if (!existsSync(COMMAND)) return { error: "Run `npm run build` to have the command timed." };
  const [clone, patch] = [join(scratch, "clone"), join(scratch, "patch.diff")];
  execFileSync("git", ["clone", "--quiet", "--bare", "--shared", subject, clone]);
  execFileSync("git", ["update-ref", "--no-deref", "HEAD", instance.base_commit], { cwd: clone });
  writeFileSync(patch, instance.patch ?? "");
  const once = (): object => {
    const started = performance.now();
    const { status, stderr } = spawnSync(
      process.execPath,
      ["--import", REPORT_MEMORY, COMMAND, "affected", clone, "--patch", patch, "--json"],
      {
        env: { ...process.env, FIX_ME_DATA: join(scratch, "data") },
        encoding: "utf8",
        stdio: ["ignore", "ignore", "pipe"],
      },
    );
    if (status !== 0) throw new Error(`fix-me affected failed: ${stderr}`);
    const kilobytes = Number(stderr.trim().split("\n").at(-1));
    return { ms: Math.round(performance.now() - started), peak_mb: Math.round(kilobytes / 1024) };
  };
  return { cold: once(), warm: once() };
}
