import type { Environment } from "../../core/environment.js";
import type { Sandbox } from "../../core/ports/sandbox.js";
import { type CommandRun, inCleanRoom } from "../clean-room.js";
import type { Testbed } from "../testbed.js";
import { patchOf } from "../trees.js";

/** A tree in a clean room that is closed when the signal fires, so that even a build ends with the time for evidence. */
export async function inRoomUntilSignal<Result>(
  testbed: Testbed,
  environment: Environment,
  tree: string,
  work: (sandbox: Sandbox, builds: CommandRun[]) => Promise<Result>,
): Promise<Result> {
  const { signal } = testbed;
  signal.throwIfAborted();
  let opened: Sandbox | undefined;
  const close = (): void => void opened?.close().catch(() => {});
  // A sandbox that was started ahead of time heeds only the signal of the whole run.
  async function open(): Promise<Sandbox> {
    opened = await environment.open(signal);
    if (signal.aborted) await opened.close();
    signal.throwIfAborted();
    return opened;
  }
  signal.addEventListener("abort", close);
  try {
    const room = { environment: { ...environment, open }, signal };
    return await inCleanRoom(room, await patchOf(testbed, tree), work);
  } finally {
    signal.removeEventListener("abort", close);
    // However the closing ended the commands, they have shown nothing.
    signal.throwIfAborted();
  }
}
