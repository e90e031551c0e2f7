import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Sandbox, Sandboxes, StartOptions } from "../../core/ports/sandbox.js";
import type { Toolchain } from "../../core/toolchains.js";
import { BOOT_COMMAND } from "./channel-program.js";
import { ChannelSandbox } from "./channel-sandbox.js";
import { copyInto, FolderSnapshots } from "./folder-snapshots.js";
import { createHostFolder, pathsIn } from "./host-folder.js";
import { runOnHost } from "./host-program.js";
import { findHostToolchains } from "./host-toolchains.js";
import { recordMentions, relocate } from "./relocation.js";
import { readNetworkSettings, WayOut } from "./way-out.js";

/** No isolation: a temporary folder, and an environment without the operator's secrets. */
export function unisolatedSandboxes(dataDir: string, env: NodeJS.ProcessEnv, known: Toolchain[]): Sandboxes {
  const store = new FolderSnapshots(join(dataDir, "sandboxes", "none"));
  const toolchains = findHostToolchains(env, known);
  const settings = readNetworkSettings(env);

  async function start({ from, network, signal }: StartOptions): Promise<Sandbox> {
    signal.throwIfAborted();
    // Not in the data folder, which may lie in a project whose node_modules and settings tools would find above them.
    const folder = await createHostFolder(env.TMPDIR || tmpdir(), env);
    const paths = pathsIn(folder.path);
    try {
      if ("image" in from) await toolchains.furnishHome(paths.home);
      else {
        await copyInto(folder.path, await store.borrow(from.snapshot, folder.path));
        await relocate(folder.path);
      }
    } catch (error) {
      await folder.destroy();
      throw error;
    }
    const variables = {
      ...toolchains.variables,
      GIT_CEILING_DIRECTORIES: folder.path,
      // Java takes the home folder from the user's account, not from HOME.
      MAVEN_OPTS: `-Duser.home=${paths.home}`,
      GRADLE_USER_HOME: join(paths.home, ".gradle"),
    };
    let saving: ReturnType<typeof store.draft> | undefined;
    const save = async (name: string): Promise<void> => {
      saving = store.draft(name, async (copy) => {
        await runOnHost(["cp", "-a", paths.root, paths.home, copy]);
        await recordMentions(copy, folder.path);
      });
      await saving;
    };
    async function destroy(): Promise<void> {
      // A cancel may come in the middle of a save.
      const publish = await saving?.catch(() => undefined);
      await folder.destroy();
      await publish?.();
    }
    const streams = folder.launch(["env", `HOME=${paths.home}`, ...BOOT_COMMAND]);
    const openWayOut = network ? () => WayOut.local(settings) : undefined;
    return ChannelSandbox.open({ paths, streams, variables, openWayOut, save, destroy }, signal);
  }

  return {
    kind: "none",
    probe: async () => ["The sandbox is `none`: commands run as you, with your files and your network."],
    start,
    snapshots: () => store.list(),
    removeSnapshot: (name) => store.remove(name),
    sweep: () => store.sweep(),
  };
}
