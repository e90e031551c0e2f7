import { type ChildProcess, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { mkdir, mkdtemp, realpath } from "node:fs/promises";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { ExplainedError } from "../../core/errors.js";
import type { ChannelStreams } from "./channel.js";
import type { SandboxPaths } from "./channel-sandbox.js";

/** A sandbox's folder on the host. It and its processes go at `destroy`, or when this process ends, however it ends. */
export interface HostFolder {
  path: string;
  /** With `hasLink`, the command's file 3 is the other end of `link`. */
  launch(command: string[], hasLink?: boolean): ChannelStreams & { link: Duplex };
  destroy(): Promise<void>;
}

/** Removes the folder `$1`, even with read-only folders in it, such as Go's module cache. */
export const REMOVE_FOLDER = 'rm -rf "$1" 2>/dev/null || { chmod -R u+rwX "$1"; rm -rf "$1"; }';

// The tag is the limit on file locks, which Linux no longer applies. Every descendant inherits it and shows it in
// /proc, even one that left its session, closed its files and wiped its environment.
// Files that this process inherited open are closed first: bwrap would pass them on.
const LAUNCHER = `
for fd in $(ls /dev/fd); do [ "$fd" -le "$2" ] || eval "exec $fd>&-"; done
ulimit -S -x "$1" 2>/dev/null
shift 2
exec "$@"`;
const JANITOR = `
read -r _
killed=" " more=yes
while [ "$more" ]; do
  more=
  for pid in $(grep -ls "^Max file locks  *$2 " /proc/[0-9]*/limits | cut -d/ -f3); do
    case $killed in *" $pid "*) ;; *) kill -KILL "$pid"; killed="$killed$pid " more=yes ;; esac
  done
done
${REMOVE_FOLDER}`;

export function pathsIn(folder: string): SandboxPaths {
  return { root: join(folder, "work"), home: join(folder, "home"), tmp: join(folder, "tmp") };
}

export async function createHostFolder(parent: string, env: NodeJS.ProcessEnv): Promise<HostFolder> {
  await mkdir(parent, { recursive: true });
  const path = await mkdtemp(join(await realpath(parent), "fix-me-"));
  const tag = String(randomInt(2 ** 40, 2 ** 47));
  // Detached, so that Ctrl-C spares the janitor, and no command finds a terminal to prompt on.
  const options = { detached: true, cwd: "/", env: { PATH: env.PATH ?? process.env.PATH } };
  const janitor = spawn("bash", ["--norc", "-c", JANITOR, "janitor", path, tag], {
    ...options,
    stdio: ["pipe", "ignore", "ignore"],
  });
  const cleaned = new Promise((resolve) => janitor.on("exit", resolve));
  await once(janitor, "spawn").catch((cause: Error) => {
    throw new ExplainedError(`bash did not start (${cause.message}). Install it and put it on PATH.`, { cause });
  });
  await Promise.all(Object.values(pathsIn(path)).map((folder) => mkdir(folder)));
  let launched: ChildProcess | undefined;
  return {
    path,
    launch(command, hasLink = false) {
      const launcher = ["--norc", "-c", LAUNCHER, "bash", tag, hasLink ? "3" : "2", ...command];
      const child = spawn("bash", launcher, { ...options, stdio: ["pipe", "pipe", "pipe", "pipe"] });
      launched = child;
      child.on("error", () => {}); // Its streams close, which the channel reports.
      child.on("exit", () => janitor.stdin.destroy()); // What it left running would hold them open.
      return { stdin: child.stdin, stdout: child.stdout, stderr: child.stderr, link: child.stdio[3] as Duplex };
    },
    async destroy(): Promise<void> {
      // One that has only just started has no tag yet, so the janitor would miss it.
      launched?.kill("SIGKILL");
      janitor.stdin.destroy();
      await cleaned;
    },
  };
}
