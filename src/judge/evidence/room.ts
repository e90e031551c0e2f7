import type { Environment } from "../../core/environment.js";
import type { Sandbox } from "../../core/ports/sandbox.js";
import { type CommandRun, inCleanRoom } from "../clean-room.js";
import type { Testbed } from "../testbed.js";
import { patchOf } from "../trees.js";

/** A tree in a clean room. When the signal fires, the room closes and this throws, whatever the work had come to. */
export async function inRoomUntilSignal<Result>(
  testbed: Testbed,
  environment: Environment,
  tree: string,
  work: (sandbox: Sandbox, builds: CommandRun[]) => Promise<Result>,
): Promise<Result> {
  const { signal } = testbed;
  signal.throwIfAborted();
  try {
    return await inCleanRoom({ environment, signal }, await patchOf(testbed, tree), work);
  } finally {
    // However the closing ended the commands, they have shown nothing.
    signal.throwIfAborted();
  }
}
