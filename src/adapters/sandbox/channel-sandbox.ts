import { posix } from "node:path";
import pLimit from "p-limit";
import { ExplainedError, SandboxLost } from "../../core/errors.js";
import type { CommandOptions, CommandResult, Sandbox } from "../../core/ports/sandbox.js";
import { shellWord } from "../../core/shell.js";
import { BoundedOutput, withoutColour } from "./bounded-output.js";
import { Channel, type ChannelStreams, newMark } from "./channel.js";
import { CHANNEL_PROGRAM } from "./channel-program.js";
import { type DiskGauge, DiskShare } from "./disk-share.js";
import { Shells } from "./shells.js";
import { checkSnapshotName } from "./snapshot-name.js";
import { COMMON_VARIABLES, USER_PROFILE } from "./variables.js";
import type { WayOut } from "./way-out.js";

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
  /** Only for a sandbox with network. The sandbox closes it. */
  openWayOut?(): Promise<WayOut>;
  disk?: { shareBytes: number; gauge: DiskGauge };
  /** Throws the cause when a sandbox was lost through no fault of its own. */
  explainLoss?(): Promise<void>;
  /** The last call before `destroy`, which may finish its work. */
  save(name: string): Promise<void>;
  destroy(): Promise<void>;
}

/** Paths inside the kinds that have a file system of their own. No host keeps a toolchain under `/sandbox`. */
export const FIXED_PATHS: SandboxPaths = { root: "/sandbox/work", home: "/sandbox/home", tmp: "/tmp" };

/** Long enough for a command's result to reach the model without competing for the processor. */
const IDLE_MS = 10;
const NO_SUCH_FILE = 404;
const KILLED = 137;
const BATCH_BYTES = 4 * 2 ** 20;

/** The one `Sandbox`, whatever encloses it. Calls take turns. */
export class ChannelSandbox implements Sandbox {
  readonly root: string;
  readonly home: string;
  readonly tmp: string;
  private readonly channel: Channel;
  private readonly queue = pLimit(1);
  private readonly shells: Shells;
  private readonly disk: DiskShare | undefined;
  private wayOut: WayOut | undefined;
  private idle: NodeJS.Timeout | undefined;
  private destroyed: Promise<void> | undefined;

  static async open(enclosure: Enclosure, signal: AbortSignal): Promise<Sandbox> {
    const sandbox = new ChannelSandbox(enclosure, signal);
    const variables = { ...COMMON_VARIABLES, ...enclosure.variables, HOME: sandbox.home, TMPDIR: sandbox.tmp };
    const mark = newMark();
    try {
      sandbox.channel.send(CHANNEL_PROGRAM, `${exportsOf(variables)}${USER_PROFILE}answer ${mark} 0`);
      await sandbox.channel.status(mark);
      await sandbox.connect();
      return sandbox;
    } catch (error) {
      await sandbox.close();
      signal.throwIfAborted();
      throw error;
    }
  }

  private constructor(
    private readonly enclosure: Enclosure,
    signal: AbortSignal,
  ) {
    ({ root: this.root, home: this.home, tmp: this.tmp } = enclosure.paths);
    this.channel = new Channel(enclosure.streams);
    this.shells = new Shells(this.channel);
    this.disk =
      enclosure.disk &&
      new DiskShare(enclosure.disk.shareBytes, enclosure.disk.gauge, {
        stopCommand: () => this.shells.interrupt(),
        stopSandbox: (reason) => this.channel.end(reason),
      });
    const abort = (): void => this.channel.end(signal.reason);
    signal.addEventListener("abort", abort);
    this.channel.ended.addEventListener("abort", () => {
      signal.removeEventListener("abort", abort);
      this.disk?.close();
      this.wayOut?.close();
      this.destroyed = enclosure.destroy();
      this.destroyed.catch(() => {}); // `close` reports it.
    });
    if (signal.aborted) abort();
  }

  run(command: string, options: CommandOptions): Promise<CommandResult> {
    const { timeoutSeconds, env = {}, outputLimit = 16_000, routes } = options;
    return this.inTurn(async () => {
      const prelude = `cd ${shellWord(this.root)} || exit; ${exportsOf({ ...this.wayOut?.variables, ...env })}`;
      if (`${prelude}${command}`.includes("\0")) {
        return { exitCode: 126, output: "A command or variable cannot hold a NUL byte. Use printf '\\0'.\n", ms: 0 };
      }
      await this.wayOut?.follow(routes);
      const started = performance.now();
      const output = new BoundedOutput(outputLimit);
      const execute = (): Promise<number | null> =>
        this.shells.execute([prelude, command], timeoutSeconds, (bytes) => output.add(bytes));
      const exitCode = await (this.disk?.during(execute) ?? execute());
      const ms = Math.round(performance.now() - started);
      const result = await this.complete({ exitCode, output: withoutColour(output.text()), ms });
      this.prepareWhenIdle();
      return result;
    });
  }

  readFile(path: string, maxBytes = 64 * 2 ** 20): Promise<Uint8Array | null> {
    return this.inTurn(async () => {
      if (path.includes("\0")) return null;
      await this.shells.standDown();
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
      await this.shells.standDown();
      const file = this.absolute(path);
      await this.changeFile("create_file", file, posix.dirname(file));
      for await (const batch of batches(content instanceof Uint8Array ? [content] : content)) {
        await this.changeFile("append_file", file, String(batch.length), batch);
      }
    });
  }

  async snapshot(name: string): Promise<void> {
    const save = (): Promise<void> => this.enclosure.save(checkSnapshotName(name));
    await this.inTurn(() => this.disk?.unwatched(save) ?? save());
    await this.close();
  }

  async close(): Promise<void> {
    this.channel.end(new Error("The sandbox is closed."));
    await this.destroyed;
  }

  private async connect(): Promise<void> {
    this.wayOut = await this.enclosure.openWayOut?.();
    if (this.channel.ended.aborted) this.wayOut?.close();
  }

  /** Adds what the host saw of a command. */
  private async complete(result: CommandResult): Promise<CommandResult> {
    const notice = await this.disk?.takeNotice(result);
    const network = await this.wayOut?.report(result.exitCode !== 0);
    return {
      ...result,
      ...(notice ? { exitCode: result.exitCode ?? KILLED, output: `${result.output}\n${notice}\n` } : {}),
      ...(network ? { network } : {}),
    };
  }

  /** While a model thinks, the shell for its next command can start. Any failure shows in the next call. */
  private prepareWhenIdle(): void {
    clearTimeout(this.idle);
    this.idle = setTimeout(() => {
      if (this.queue.activeCount === 0) this.inTurn(async () => this.shells.standBy()).catch(() => {});
    }, IDLE_MS).unref();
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
    const turn = this.queue(async () => {
      ended.throwIfAborted();
      await this.shells.clear();
      ended.throwIfAborted();
      return new Promise<Result>((resolve, reject) => {
        const stop = (): void => reject(ended.reason);
        ended.addEventListener("abort", stop);
        void work()
          .then(resolve, reject)
          .finally(() => ended.removeEventListener("abort", stop));
      });
    });
    return turn.catch(async (error: unknown) => {
      if (error instanceof SandboxLost) await this.enclosure.explainLoss?.();
      throw error;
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
