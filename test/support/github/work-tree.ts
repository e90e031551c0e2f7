import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

/** Null removes a file. */
export type Files = Record<string, string | Uint8Array | null>;

export const GIT_ENV = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };

const PERSON = ["-c", "user.name=Maintainer", "-c", "user.email=maintainer@example.com"];

/** Runs git as a person would, apart from this machine's own settings. */
export function runGitBytes(
  dir: string,
  args: string[],
  extra: { input?: Buffer | string; env?: object } = {},
): Buffer {
  const env = { ...GIT_ENV, ...extra.env };
  return execFileSync("git", [...PERSON, ...args], {
    cwd: dir,
    env,
    input: extra.input,
    stdio: "pipe",
    maxBuffer: 1 << 28,
  });
}

export function runGit(dir: string, ...args: string[]): string {
  return runGitBytes(dir, args).toString().trim();
}

export function commitFiles(dir: string, files: Files, message: string): string {
  for (const [path, content] of Object.entries(files)) {
    const file = join(dir, path);
    if (content === null) {
      rmSync(file, { recursive: true });
    } else {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, content);
    }
  }
  runGit(dir, "add", "--all", "--force");
  runGit(dir, "commit", "--allow-empty", "--message", message);
  return runGit(dir, "rev-parse", "HEAD");
}

export class TemporaryFolders {
  private readonly made: string[] = [];

  make(): string {
    const dir = realpathSync(mkdtempSync(join(tmpdir(), "fix-me-test-")));
    this.made.push(dir);
    return dir;
  }

  remove(): void {
    for (const dir of this.made.splice(0)) rmSync(dir, { recursive: true, force: true });
  }
}
