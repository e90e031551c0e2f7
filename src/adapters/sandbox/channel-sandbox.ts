import { posix } from "node:path";
import pLimit from "p-limit";
import { ExplainedError } from "../../core/errors.js";
import type { CommandOptions, CommandResult, Sandbox } from "../../core/ports/sandbox.js";
import { shellWord } from "../../core/shell.js";
import { BoundedOutput } from "./bounded-output.js";
import { Channel, type ChannelStreams, newMark } from "./channel.js";
import { CHANNEL_PROGRAM } from "./channel-program.js";
import { checkSnapshotName } from "./snapshot-name.js";
import { COMMON_VARIABLES } from "./variables.js";

export interface SandboxPaths {
  root: string;
  home: string;
  tmp: string;
}

/** What a kind of sandbox supplies: a started shell, and the means to save and to end what surrounds it. */
export interface Enclosure {
  paths: SandboxPaths;
  streams: ChannelStreams;
  variables: Record<string, string>;
  save(name: string): Promise<void>;
  destroy(): Promise<void>;
}

/** Paths inside the kinds that have a file system of their own. No host keeps a toolchain under `/sandbox`. */
export const FIXED_PATHS: SandboxPaths = { root: "/sandbox/work", home: "/sandbox/home", tmp: "/tmp" };

const NO_SUCH_FILE = 404;
const BATCH_BYTES = 4 * 2 ** 20;

/** The one `Sandbox`, whatever encloses it. Calls take turns. */
export class ChannelSandbox implements Sandbox {
  readonly root: string;
  readonly home: string;
  readonly tmp: string;
  private readonly channel: Channel;
  private readonly queue = pLimit(1);
  /** The last command's clearing up, which only the next call has to wait for. */
  private cleared: Promise<unknown> = Promise.resolve();
  private destroyed: Promise<void> | undefined;

  static async open(enclosure: Enclosure, signal: AbortSignal): Promise<Sandbox> {
    const sandbox = new ChannelSandbox(enclosure, signal);
    const variables = { ...COMMON_VARIABLES, ...enclosure.variables, HOME: sandbox.home, TMPDIR: sandbox.tmp };
    const mark = newMark();
    try {
      sandbox.channel.send(CHANNEL_PROGRAM, `${exportsOf(variables)}answer ${mark} 0`);
      await sandbox.channel.status(mark);
      return sandbox;
    } catch (error) {
      await sandbox.close();
      throw error;
    }
  }

  private constructor(
    private readonly enclosure: Enclosure,
    signal: AbortSignal,
  ) {
    ({ root: this.root, home: this.home, tmp: this.tmp } = enclosure.paths);
    this.channel = new Channel(enclosure.streams);
    const abort = (): void => this.channel.end(signal.reason);
    signal.addEventListener("abort", abort);
    this.channel.ended.addEventListener("abort", () => {
      signal.removeEventListener("abort", abort);
      this.destroyed = enclosure.destroy();
      this.destroyed.catch(() => {}); // `close` reports it.
    });
    if (signal.aborted) abort();
  }

  run(command: string, { timeoutSeconds, env = {}, outputLimit = 16_000 }: CommandOptions): Promise<CommandResult> {
    return this.inTurn(async () => {
      const prelude = `cd ${shellWord(this.root)} || exit; ${exportsOf(env)}`;
      if (`${prelude}${command}`.includes("\0")) {
        return { exitCode: 126, output: "A command or variable cannot hold a NUL byte. Use printf '\\0'.\n", ms: 0 };
      }
      const started = performance.now();
      const output = new BoundedOutput(outputLimit);
      const [exitMark, endMark] = [newMark(), newMark()];
      this.channel.send(`begin_command ${exitMark}`, prelude, command);
      const exitCode = await this.channel.statusWithin(timeoutSeconds * 1000, exitMark, (bytes) => output.add(bytes));
      this.channel.send(`${exitCode === null ? "kill_command; " : ""}end_command ${endMark}`);
      // If it fails, the channel has ended, and the next call says why.
      this.cleared = this.channel.status(endMark).catch(() => {});
      if (exitCode === null) await this.cleared;
      return { exitCode, output: output.text(), ms: Math.round(performance.now() - started) };
    });
  }

  readFile(path: string, maxBytes = 64 * 2 ** 20): Promise<Uint8Array | null> {
    return this.inTurn(async () => {
      if (path.includes("\0")) return null;
      const mark = newMark();
      const chunks: Buffer[] = [];
      let size = 0;
      this.channel.send(`send_file ${mark} ${shellWord(this.absolute(path))} ${maxBytes + 1}`);
      await this.channel.status(mark);
      const status = await this.channel.status(mark, (bytes) => {
        size += bytes.length;
        if (size <= maxBytes) chunks.push(bytes);
      });
      if (status === NO_SUCH_FILE) return null;
      if (status !== 0) throw new ExplainedError(`${path} cannot be read. Check its permissions.`);
      if (size <= maxBytes) return Buffer.concat(chunks);
      throw new ExplainedError(`${path} is larger than the limit of ${maxBytes} bytes. Use a smaller file.`);
    });
  }

  writeFile(path: string, content: Uint8Array | AsyncIterable<Uint8Array>): Promise<void> {
    return this.inTurn(async () => {
      if (path.includes("\0")) throw new ExplainedError("A path cannot hold a NUL byte. Choose another name.");
      const file = this.absolute(path);
      await this.changeFile("create_file", file, posix.dirname(file));
      for await (const batch of batches(content instanceof Uint8Array ? [content] : content)) {
        await this.changeFile("append_file", file, String(batch.length), batch);
      }
    });
  }

  snapshot(name: string): Promise<void> {
    return this.inTurn(() => this.enclosure.save(checkSnapshotName(name)));
  }

  async close(): Promise<void> {
    this.channel.end(new Error("The sandbox is closed."));
    await this.destroyed;
  }

  private absolute(path: string): string {
    return posix.isAbsolute(path) ? path : `${this.root}/${path}`;
  }

  private async changeFile(request: string, file: string, argument: string, ...data: Uint8Array[]): Promise<void> {
    const mark = newMark();
    const complaint = new BoundedOutput(1000);
    this.channel.send([request, mark, file, argument].map(shellWord).join(" "), ...data);
    if ((await this.channel.status(mark, (bytes) => complaint.add(bytes))) === 0) return;
    const cause = complaint.text().trim().split(": ").at(-1);
    throw new ExplainedError(`${file} cannot be written (${cause}). Check the path and the free disk space.`);
  }

  /** The channel's end rejects the call even while it waits for something else, such as a stalled source of bytes. */
  private inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const { ended } = this.channel;
    return this.queue(async () => {
      await this.cleared;
      ended.throwIfAborted();
      return new Promise<Result>((resolve, reject) => {
        const stop = (): void => reject(ended.reason);
        ended.addEventListener("abort", stop);
        void work()
          .then(resolve, reject)
          .finally(() => ended.removeEventListener("abort", stop));
      });
    });
  }
}

function exportsOf(variables: Record<string, string>): string {
  return Object.entries(variables)
    .map(([name, value]) => `export -- ${shellWord(`${name}=${value}`)}; `)
    .join("");
}

/** Each batch costs a round trip and a few processes, so small chunks travel together. */
async function* batches(chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>): AsyncIterable<Buffer> {
  let held: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    held.push(chunk);
    size += chunk.length;
    if (size < BATCH_BYTES) continue;
    yield Buffer.concat(held);
    held = [];
    size = 0;
  }
  if (size > 0) yield Buffer.concat(held);
}
