import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ExplainedError } from "../../core/errors.js";
import type { Sandbox, Sandboxes, StartOptions } from "../../core/ports/sandbox.js";
import { ACCOUNT_LINES, USER_ID } from "./account.js";
import { readOnlyMounts, visiblePaths } from "./bubblewrap-mounts.js";
import { BOOT_COMMAND } from "./channel-program.js";
import { ChannelSandbox, FIXED_PATHS } from "./channel-sandbox.js";
import { FolderSnapshots, removeAbandoned } from "./folder-snapshots.js";
import { createHostFolder, pathsIn } from "./host-folder.js";
import { runOnHost } from "./host-program.js";
import { findHostToolchains } from "./host-toolchains.js";
import { readLimits } from "./limits.js";
import { proxyVariables } from "./variables.js";

const ISOLATION = [
  ...["--unshare-all", "--unshare-user", "--die-with-parent", "--new-session", "--clearenv", "--cap-drop", "ALL"],
  ...["--uid", String(USER_ID), "--gid", String(USER_ID), "--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"],
];
const NETWORK = ["--share-net", ...["/etc/resolv.conf", "/etc/hosts"].flatMap((path) => ["--ro-bind-try", path, path])];
const ETC_FILES = {
  ...ACCOUNT_LINES,
  hosts: "127.0.0.1 localhost sandbox\n::1 localhost\n",
  "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
};

export function bubblewrapSandboxes(dataDir: string, env: NodeJS.ProcessEnv): Sandboxes {
  const home = join(dataDir, "sandboxes", "bubblewrap");
  const store = new FolderSnapshots(home);
  const toolchains = findHostToolchains(env);
  const { memoryBytes, pids } = readLimits(env);
  // Where the host's own limit is lower, that one stays.
  const rlimits = `{ ulimit -c 0; ulimit -d ${memoryBytes / 1024}; ulimit -u ${pids}; } 2>/dev/null; exec "$@"`;
  let visible: string[] | undefined;

  /** bwrap and its arguments, up to the command. */
  async function confine(folder: string): Promise<string[]> {
    visible ??= visiblePaths(toolchains, dataDir);
    const files = Object.entries({ ...ETC_FILES, empty: "" });
    await Promise.all(files.map(([name, text]) => writeFile(join(folder, name), text)));
    const paths = pathsIn(folder);
    return [
      ...["bwrap", ...ISOLATION, "--setenv", "PATH", toolchains.pathFolders.join(":")],
      ...(["root", "home", "tmp"] as const).flatMap((place) => ["--bind", paths[place], FIXED_PATHS[place]]),
      ...["--symlink", FIXED_PATHS.tmp, "/var/tmp"],
      ...Object.keys(ETC_FILES).flatMap((name) => ["--ro-bind", join(folder, name), join("/etc", name)]),
      ...(await readOnlyMounts(visible, dataDir, join(folder, "empty"))),
    ];
  }

  async function start({ from, network, signal }: StartOptions): Promise<Sandbox> {
    signal.throwIfAborted();
    await removeAbandoned(join(home, "live"));
    const folder = await createHostFolder(join(home, "live"), env);
    try {
      if ("image" in from) await toolchains.furnishHome(pathsIn(folder.path).home);
      else await store.restore(from.snapshot, folder.path);
      const bwrap = await confine(folder.path);
      const shell = ["bash", "--norc", "-c", rlimits, "bash", ...BOOT_COMMAND];
      const streams = folder.launch([...bwrap, ...(network ? NETWORK : []), "--remount-ro", "/", "--", ...shell]);
      const variables = { ...toolchains.variables, ...proxyVariables(env, network), USER: "sandbox" };
      // The copy is confined too: a process in the sandbox could swap a folder for a link to the host's files meanwhile.
      const save = (name: string): Promise<void> =>
        store.save(name, async (copy) => {
          const cp = ["cp", "-a", FIXED_PATHS.root, FIXED_PATHS.home, "/sandbox/copy"];
          await runOnHost([...bwrap, "--bind", copy, "/sandbox/copy", "--", ...cp]);
        });
      const enclosure = { paths: FIXED_PATHS, streams, variables, save, destroy: folder.destroy };
      return await ChannelSandbox.open(enclosure, signal).catch((error: unknown) => {
        throw error instanceof ExplainedError && !signal.aborted ? startFailure(error) : error;
      });
    } catch (error) {
      await folder.destroy();
      throw error;
    }
  }

  async function probe(): Promise<string[]> {
    const sandbox = await start({ from: { image: "" }, network: false, signal: new AbortController().signal });
    await sandbox.close();
    const warnings = ["bubblewrap limits memory for each process, not in all, and has no CPU limit or seccomp filter."];
    if (process.getuid?.() === 0) warnings.push("Under root, bubblewrap has no process limit. Run as another user.");
    return warnings;
  }

  return {
    kind: "bubblewrap",
    probe,
    start,
    snapshots: () => store.list(),
    removeSnapshot: (name) => store.remove(name),
    sweep: () => removeAbandoned(join(home, "live")).then(() => store.sweep()),
  };
}

function startFailure(cause: ExplainedError): ExplainedError {
  const said = cause.output?.trim() ?? "";
  const message = /bwrap: not found/.test(said)
    ? "bubblewrap is not installed. Install it (on Debian, `apt install bubblewrap`), or set FIX_ME_SANDBOX=docker."
    : `bubblewrap cannot start a sandbox here (${said}). It needs version 0.5 or later and user namespaces, which ` +
      "Ubuntu 24.04 and most containers restrict. Allow them for bwrap, or set FIX_ME_SANDBOX=docker.";
  return new ExplainedError(message, { cause });
}
