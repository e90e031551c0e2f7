import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { diskFull, ExplainedError, SandboxLost } from "../../core/errors.js";
import type { Sandbox, Sandboxes, StartOptions } from "../../core/ports/sandbox.js";
import { FULL_DISK_BYTES } from "../../core/quota.js";
import { shellWord } from "../../core/shell.js";
import type { Toolchain } from "../../core/toolchains.js";
import { freeBytes } from "../disk-space.js";
import { ACCOUNT_LINES, USER_ID } from "./account.js";
import { bridgeCommand } from "./bridge.js";
import { filesFrom, moveFiles, overlayWorks, ownFiles } from "./bubblewrap-files.js";
import { readOnlyMounts, visiblePaths } from "./bubblewrap-mounts.js";
import { BOOT_COMMAND } from "./channel-program.js";
import { ChannelSandbox, FIXED_PATHS } from "./channel-sandbox.js";
import type { DiskGauge } from "./disk-share.js";
import { FolderSnapshots, removeAbandoned } from "./folder-snapshots.js";
import { createHostFolder, pathsIn } from "./host-folder.js";
import { runOnHost } from "./host-program.js";
import { findHostToolchains } from "./host-toolchains.js";
import { readLimits } from "./limits.js";
import { missingSnapshot } from "./snapshot-name.js";
import { readNetworkSettings, WayOut } from "./way-out.js";

const ISOLATION = [
  ...["--unshare-all", "--unshare-user", "--die-with-parent", "--new-session", "--clearenv", "--cap-drop", "ALL"],
  ...["--uid", String(USER_ID), "--gid", String(USER_ID), "--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"],
];
const ETC_FILES = {
  ...ACCOUNT_LINES,
  hosts: "127.0.0.1 localhost sandbox\n::1 localhost\n",
  "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
};

export function bubblewrapSandboxes(dataDir: string, env: NodeJS.ProcessEnv, known: Toolchain[]): Sandboxes {
  const home = join(dataDir, "sandboxes", "bubblewrap");
  const store = new FolderSnapshots(home);
  const toolchains = findHostToolchains(env, known);
  const { memoryBytes, pids, diskBytes } = readLimits(env);
  const settings = readNetworkSettings(env);
  let visible: string[] | undefined;
  let canOverlay: Promise<boolean> | undefined;

  /** bwrap and its arguments, less the work tree, the home and the command. */
  async function confine(folder: string): Promise<string[]> {
    visible ??= visiblePaths(toolchains, dataDir);
    const files = Object.entries({ ...ETC_FILES, empty: "" });
    await Promise.all(files.map(([name, text]) => writeFile(join(folder, name), text)));
    return [
      ...["bwrap", ...ISOLATION, "--setenv", "PATH", toolchains.pathFolders.join(":")],
      ...["--bind", pathsIn(folder).tmp, FIXED_PATHS.tmp, "--symlink", FIXED_PATHS.tmp, "/var/tmp"],
      ...Object.keys(ETC_FILES).flatMap((name) => ["--ro-bind", join(folder, name), join("/etc", name)]),
      ...(await readOnlyMounts(visible, dataDir, join(folder, "empty"))),
    ];
  }

  /** The script that becomes the sandbox's shell. Where the host's own limit is lower, that one stays. */
  function firstScript(shareBytes: number, network: boolean): string {
    const limits = ["-c 0", `-d ${memoryBytes / 1024}`, `-u ${pids}`, `-f ${Math.ceil(shareBytes / 1024)}`];
    const bridge = network ? `(${bridgeCommand().map(shellWord).join(" ")} <&3 >&3 3<&- &);` : "";
    return `{ ${limits.map((limit) => `ulimit ${limit};`).join(" ")} ${bridge} } 2>/dev/null; exec "$@" 3<&-`;
  }

  async function start({ from, network, signal }: StartOptions): Promise<Sandbox> {
    signal.throwIfAborted();
    await removeAbandoned(join(home, "live"));
    if ((await freeBytes(home)) < FULL_DISK_BYTES) throw diskFull();
    const folder = await createHostFolder(join(home, "live"), env);
    let files = ownFiles(folder.path);
    let saving: ReturnType<typeof store.draft> | undefined;
    async function destroy(): Promise<void> {
      // A cancel may come in the middle of a save.
      const publish = await saving?.catch(() => undefined);
      await folder.destroy();
      // Only now is no process left that could write to the saved files.
      await publish?.();
      await files.release();
    }
    try {
      const bwrap = await confine(folder.path);
      if ("image" in from) await toolchains.furnishHome(pathsIn(folder.path).home);
      else {
        // A busy machine can fail one trial, and a "no" costs every snapshot that has layers.
        const trial = (): Promise<boolean> => overlayWorks(join(home, "live"), bwrap);
        const tryOverlay = (): Promise<boolean> => (canOverlay ??= trial().then((works) => works || trial()));
        const snapshot = await store.borrow(from.snapshot, folder.path);
        if (snapshot.layersBelow.length > 0 && !(await tryOverlay())) {
          // It was saved when this machine's bubblewrap had overlays.
          await store.remove(from.snapshot).then(snapshot.release);
          throw missingSnapshot(from.snapshot);
        }
        files = await filesFrom(snapshot, folder.path, tryOverlay);
      }
      const freeAtStart = await freeBytes(home);
      const shareBytes = Math.min(diskBytes, Math.max(freeAtStart / 2, FULL_DISK_BYTES));
      const disk = {
        shareBytes,
        gauge: { ...folderGauge(folder.path, files.bytesAtStart), freeAtStart },
      };
      const shell = ["bash", "--norc", "-c", firstScript(shareBytes, network), "bash", ...BOOT_COMMAND];
      const streams = folder.launch([...bwrap, ...files.mounts, "--remount-ro", "/", "--", ...shell], network);
      const { link } = streams;
      const openWayOut = network ? () => WayOut.bridged(settings, { stdin: link, stdout: link }) : undefined;
      const variables: Record<string, string> = { ...toolchains.variables, USER: "sandbox" };
      // It doubles the time that Node takes to start, and with no network there is nobody to trust.
      if (!network) delete variables.NODE_EXTRA_CA_CERTS;
      const save = async (name: string): Promise<void> => {
        saving = store.draft(name, (copy) => moveFiles(folder.path, copy), files.below);
        await saving;
      };
      const enclosure = { paths: FIXED_PATHS, streams, variables, openWayOut, disk, save, destroy };
      return await ChannelSandbox.open(enclosure, signal).catch((error: unknown) => {
        throw error instanceof SandboxLost && !signal.aborted ? startFailure(error) : error;
      });
    } catch (error) {
      await destroy();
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

function folderGauge(folder: string, bytesAtStart: number): DiskGauge {
  // Files come and go while du reads them, which it counts as a failure.
  const du = ["bash", "--norc", "-c", 'du -sxk "$1" 2>/dev/null; true', "bash", folder];
  return {
    periodMs: 250,
    free: () => freeBytes(folder),
    used: async () => (Number.parseInt(await runOnHost(du), 10) || 0) * 1024 - bytesAtStart,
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
