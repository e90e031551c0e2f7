import type { Socket } from "node:net";
import { PassThrough } from "node:stream";
import { buffer } from "node:stream/consumers";
import type Docker from "dockerode";
import tar from "tar-stream";
import { ACCOUNT_LINES, USER_ID } from "./account.js";
import type { ChannelStreams } from "./channel.js";
import { BOOT_COMMAND } from "./channel-program.js";
import { FIXED_PATHS } from "./channel-sandbox.js";
import { ignoring } from "./docker-engine.js";
import type { Limits } from "./limits.js";

/** On every container, and so on every snapshot. Its value tells data folders apart. */
export const OWNER_LABEL = "fix-me.owner";

export interface ContainerPlan {
  image: string;
  labels: Record<string, string>;
  runtime: string | undefined;
  limits: Limits;
}

export function createContainer(docker: Docker, plan: ContainerPlan): Promise<Docker.Container> {
  const { memoryBytes, cpus, pids, diskBytes } = plan.limits;
  return docker.createContainer({
    Image: plan.image,
    Labels: plan.labels,
    Entrypoint: BOOT_COMMAND,
    Healthcheck: { Test: ["NONE"] },
    User: `${USER_ID}:${USER_ID}`,
    WorkingDir: "/",
    Tty: false,
    // When this process dies, the shell's input ends, the shell exits, and the engine removes the container.
    AttachStdin: true,
    OpenStdin: true,
    StdinOnce: true,
    HostConfig: {
      AutoRemove: true,
      Init: true,
      CapDrop: ["ALL"],
      SecurityOpt: ["no-new-privileges"],
      NetworkMode: "none",
      Runtime: plan.runtime,
      Memory: memoryBytes,
      MemorySwap: memoryBytes,
      NanoCpus: Math.round(cpus * 1e9),
      PidsLimit: pids,
      ShmSize: 512 * 2 ** 20,
      Ulimits: [
        { Name: "core", Soft: 0, Hard: 0 },
        { Name: "fsize", Soft: diskBytes, Hard: diskBytes },
      ],
      // The engine would keep a copy on disk of all that crosses the channel.
      LogConfig: { Type: "none", Config: {} },
      // A volume stays out of a commit.
      Mounts: [{ Type: "volume", Source: "", Target: FIXED_PATHS.tmp }],
    },
  });
}

/** Gives a container that has not started the user's account and folders, so that nothing ever runs in it as root. */
export async function furnish(container: Docker.Container): Promise<void> {
  const archive = tar.pack();
  for (const [file, line] of Object.entries(ACCOUNT_LINES)) {
    const lines = (await readText(container, `/etc/${file}`)).trimEnd();
    archive.entry({ name: `etc/${file}`, mode: 0o644 }, `${lines}\n${line}`);
  }
  for (const folder of [FIXED_PATHS.root, FIXED_PATHS.home]) {
    archive.entry({ name: folder.slice(1), type: "directory", uid: USER_ID, gid: USER_ID });
  }
  archive.finalize();
  await container.putArchive(await buffer(archive), { path: "/" });
}

async function readText(container: Docker.Container, path: string): Promise<string> {
  const archive = await container.getArchive({ path }).catch(ignoring(404));
  if (!archive) return "";
  const entries = tar.extract();
  entries.end(await buffer(archive));
  for await (const entry of entries) return (await buffer(entry)).toString();
  return "";
}

export function attach(docker: Docker, container: Docker.Container): Promise<ChannelStreams> {
  // dockerode's own `attach` sends its options as a body too, which can end up on the container's input.
  return hijack(docker, {
    path: `/containers/${container.id}/attach?`,
    options: { stream: true, stdin: true, stdout: true, stderr: true },
    file: Buffer.alloc(0),
  });
}

/** Makes a call whose connection then carries a process's standard streams. */
export async function hijack(
  docker: Docker,
  call: { path: string; options: object; file?: Buffer },
): Promise<ChannelStreams> {
  const request = { ...call, method: "POST", isStream: true, hijack: true, statusCodes: {} };
  const socket = await new Promise<Socket>((resolve, reject) => {
    docker.modem.dial(request, (error, stream) => (error ? reject(error) : resolve(stream as Socket)));
  });
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  socket.setTimeout(0);
  socket.on("error", () => {}); // `close` follows.
  socket.on("end", () => socket.destroy());
  socket.on("close", () => {
    stdout.end();
    stderr.end();
  });
  docker.modem.demuxStream(socket, stdout, stderr);
  return { stdin: socket, stdout, stderr };
}

export async function removeContainer(container: Docker.Container): Promise<void> {
  try {
    await container.remove({ force: true, v: true });
  } catch (error) {
    ignoring(404, 409)(error as { statusCode?: number });
    // The engine has begun to remove it already.
    await container.wait({ condition: "removed" }).catch(ignoring(404));
  }
}

/** Removes containers that a crash left before they started, or whose shell never noticed. */
export async function removeAbandonedContainers(docker: Docker): Promise<void> {
  for (const { Id, State, Created } of await docker.listContainers({ all: true, filters: { label: [OWNER_LABEL] } })) {
    const hours = (Date.now() / 1000 - Created) / 3600;
    if (hours > (State === "running" || State === "paused" ? 48 : 1)) await removeContainer(docker.getContainer(Id));
  }
}
