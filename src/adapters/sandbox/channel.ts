import { randomBytes } from "node:crypto";
import type { Readable, Writable } from "node:stream";
import { SandboxLost } from "../../core/errors.js";
import { BoundedOutput } from "./bounded-output.js";

/** The standard streams of a process that runs `BOOT_COMMAND`. */
export interface ChannelStreams {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
}

/** Receives the bytes that come before an answer's mark. */
export type Sink = (bytes: Buffer) => void;

interface AwaitedAnswer {
  mark: string;
  sink: Sink;
  resolve(status: number): void;
  reject(reason: unknown): void;
  giveUp(): void;
}

const STATUS_DIGITS = 3;
const UNREAD_LIMIT = 4 * 2 ** 20;
const SILENCE_LIMIT_MS = 60_000;

/** No command can guess a mark, so nothing that it prints passes for the end of an answer. */
export function newMark(): string {
  return randomBytes(16).toString("hex");
}

/** The near end of a channel: see `CHANNEL_PROGRAM`. One answer is awaited at a time. */
export class Channel {
  private readonly ending = new AbortController();
  private readonly complaints = new BoundedOutput(2000);
  private unread: Buffer = Buffer.alloc(0);
  private awaited: AwaitedAnswer | undefined;
  /** Fires, with the reason, once the channel is of no more use. */
  readonly ended = this.ending.signal;

  constructor(private readonly streams: ChannelStreams) {
    streams.stderr.on("data", (chunk: Buffer) => this.complaints.add(chunk));
    streams.stdout.on("data", (chunk: Buffer) => this.receive(chunk));
    // A failed write is followed by the end of both outputs, which is worth waiting for: they say why.
    for (const stream of [streams.stdin, streams.stdout, streams.stderr]) stream.on("error", () => {});
    const closings = [streams.stdout, streams.stderr].map((stream) => new Promise((done) => stream.on("close", done)));
    void Promise.all(closings).then(() => this.fail("stopped unexpectedly"));
  }

  /** Sends each text as a NUL-terminated field, and bytes as they are. */
  send(...parts: (string | Uint8Array)[]): void {
    for (const part of parts) this.streams.stdin.write(typeof part === "string" ? `${part}\0` : part);
  }

  /** The status behind `mark`, or null once `ms` have passed without it. */
  async statusWithin(ms: number, mark: string, sink: Sink): Promise<number | null> {
    this.ended.throwIfAborted();
    let timer: NodeJS.Timeout | undefined;
    return new Promise<number | null>((resolve, reject) => {
      const giveUp = (): void => {
        sink(this.take(this.unread.length));
        this.awaited = undefined;
        resolve(null);
      };
      timer = setTimeout(giveUp, Math.min(ms, 2 ** 31 - 1));
      this.awaited = { mark, sink, resolve, reject, giveUp };
      this.deliver();
    }).finally(() => clearTimeout(timer));
  }

  /** The status of a request that has no reason to be slow. */
  async status(mark: string, sink: Sink = () => {}): Promise<number> {
    const status = await this.statusWithin(SILENCE_LIMIT_MS, mark, sink);
    if (status !== null) return status;
    this.fail("stopped answering");
    throw this.ended.reason;
  }

  /** Ends the wait for the answer behind `mark`, as if its time had passed. */
  stopWaiting(mark: string): void {
    if (this.awaited?.mark === mark) this.awaited.giveUp();
  }

  end(reason: unknown): void {
    this.ending.abort(reason);
    this.awaited?.reject(this.ended.reason);
    this.awaited = undefined;
  }

  private fail(how: string): void {
    const message =
      `The sandbox ${how}. Docker may have gone down, or a command may have killed its shell or used up its memory or processes. ` +
      "Try again, and if it happens again raise FIX_ME_SANDBOX_MEMORY or FIX_ME_SANDBOX_PIDS.";
    this.end(new SandboxLost(message, { output: this.complaints.text() }));
  }

  private receive(chunk: Buffer): void {
    this.unread = Buffer.concat([this.unread, chunk]);
    this.deliver();
    // An answer's second part may come just before it is awaited. Anything so much longer is noise.
    if (this.unread.length > UNREAD_LIMIT) this.take(this.unread.length);
  }

  private deliver(): void {
    if (!this.awaited) return;
    const { mark, sink, resolve } = this.awaited;
    const answerLength = mark.length + STATUS_DIGITS;
    const at = this.unread.indexOf(mark);
    sink(this.take(at >= 0 ? at : Math.max(0, this.unread.length - mark.length)));
    if (at < 0 || this.unread.length < answerLength) return;
    this.awaited = undefined;
    resolve(Number(this.take(answerLength).subarray(mark.length).toString()));
  }

  private take(count: number): Buffer {
    const taken = this.unread.subarray(0, count);
    this.unread = this.unread.subarray(count);
    return taken;
  }
}
