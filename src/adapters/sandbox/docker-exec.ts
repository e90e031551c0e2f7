import { text } from "node:stream/consumers";
import type Docker from "dockerode";
import type { ChannelStreams } from "./channel.js";
import { FIXED_PATHS } from "./channel-sandbox.js";
import type { DiskGauge } from "./disk-share.js";
import { hijack } from "./docker-container.js";

/** Starts a second process in a running container. Its streams come through the engine, wherever that is. */
export async function execute(docker: Docker, container: Docker.Container, command: string[]): Promise<ChannelStreams> {
  const { id } = await container.exec({ Cmd: command, AttachStdin: true, AttachStdout: true, AttachStderr: true });
  const body = { Detach: false, Tty: false };
  const streams = await hijack(docker, { path: `/exec/${id}/start`, options: body });
  streams.stderr.resume();
  return streams;
}

/** A container writes to its own layer, and to volumes: the temporary folder, and any that its image declares. */
export function containerGauge(docker: Docker, container: Docker.Container): DiskGauge {
  const inside = async (script: string, ...args: string[]): Promise<string> =>
    text((await execute(docker, container, ["sh", "-c", script, "sh", ...args])).stdout);
  return {
    periodMs: 2000,
    async free() {
      const [blocks, size] = (await inside('stat -f -c "%a %S" "$1"', FIXED_PATHS.tmp)).split(" ");
      const bytes = Number(blocks) * Number(size);
      return Number.isNaN(bytes) ? Number.POSITIVE_INFINITY : bytes;
    },
    async used() {
      const sized: Docker.ContainerInspectOptions & { size: boolean } = { size: true };
      const { SizeRw = 0, Mounts }: Docker.ContainerInspectInfo & { SizeRw?: number } = await container.inspect(sized);
      const volumes = Mounts.map(({ Destination }) => Destination);
      const kibibytes = Number.parseInt(await inside('du -sxkc -- "$@" | tail -n 1', ...volumes), 10);
      return SizeRw + (kibibytes || 0) * 1024;
    },
  };
}
