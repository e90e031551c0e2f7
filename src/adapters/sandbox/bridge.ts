import { readFileSync } from "node:fs";
import { Duplex, type Readable, type Writable } from "node:stream";

/** The standard streams of a process in a sandbox that runs `bridgeCommand()`. */
export interface BridgeStreams {
  stdin: Writable;
  stdout: Readable;
}

/**
 * A frame is a letter, a connection's id, a length and that many bytes. The sandbox's ids are odd, and the host's even.
 * `l`isten and `o`pen hold an address, and the sandbox answers `y`es or `c`lose. Each `d`ata frame waits for the other
 * side's `a`cknowledgement, so that a slow reader holds up only its own connection. `e`nd closes one direction.
 */
type Kind = "l" | "o" | "y" | "d" | "a" | "e" | "c";

const HEADER_BYTES = 9;
const CHUNK_BYTES = 256 * 1024;
const MOST_CONNECTIONS = 1024;
const MOST_UNSENT_BYTES = 256 * 2 ** 20;

/** The program travels in a variable, so that no `pkill -f WORD` finds its word in the arguments. */
export function bridgeCommand(): string[] {
  const program = readFileSync(new URL("../../../probes/network/bridge.pl", import.meta.url), "utf8");
  return ["env", `BRIDGE=${program}`, "perl", "-e", "eval $ENV{BRIDGE}; die $@"];
}

/** The host's end of the bridge. The other end is not trusted: one that breaks the rules is cut off. */
export class Bridge {
  private readonly connections = new Map<number, Connection>();
  private readonly questions = new Map<number, (yes: boolean) => void>();
  private readonly listeners = new Map<string, (connection: Duplex) => void>();
  private unread: Buffer = Buffer.alloc(0);
  private lastId = 0;
  private isClosed = false;

  constructor(private readonly streams: BridgeStreams) {
    streams.stdout.on("data", (chunk: Buffer) => this.receive(chunk));
    streams.stdout.on("close", () => this.close());
    for (const stream of [streams.stdin, streams.stdout]) stream.on("error", () => this.close());
  }

  /** Listens on the sandbox's loopback, unless that address is taken. False when the bridge is not running. */
  listen(address: string, accept: (connection: Duplex) => void): Promise<boolean> {
    this.listeners.set(address, accept);
    return this.ask("l", this.newId(), address);
  }

  /** Null when nothing in the sandbox listens at that address. */
  async connect(address: string): Promise<Duplex | null> {
    const id = this.newId();
    const connection = this.add(id);
    return (await this.ask("o", id, address)) ? connection : null;
  }

  close(): void {
    this.isClosed = true;
    this.streams.stdin.destroy();
    for (const connection of this.connections.values()) connection.destroy();
    for (const answer of this.questions.values()) answer(false);
  }

  private newId(): number {
    this.lastId += 2;
    return this.lastId;
  }

  private async ask(kind: Kind, id: number, address: string): Promise<boolean> {
    if (this.isClosed) return false;
    const answer = new Promise<boolean>((resolve) => this.questions.set(id, resolve));
    this.send(kind, id, Buffer.from(address));
    return answer.finally(() => this.questions.delete(id));
  }

  private add(id: number): Connection {
    const connection = new Connection((kind, payload) => this.send(kind, id, payload));
    this.connections.set(id, connection);
    return connection.on("close", () => this.connections.delete(id));
  }

  private send(kind: Kind, id: number, payload: Buffer = Buffer.alloc(0)): void {
    if (this.isClosed) return;
    const header = Buffer.alloc(HEADER_BYTES, kind);
    header.writeUInt32BE(id, 1);
    header.writeUInt32BE(payload.length, 5);
    this.streams.stdin.write(Buffer.concat([header, payload]));
    if (this.streams.stdin.writableLength > MOST_UNSENT_BYTES) this.close();
  }

  private receive(chunk: Buffer): void {
    if (this.isClosed) return;
    this.unread = Buffer.concat([this.unread, chunk]);
    while (!this.isClosed && this.unread.length >= HEADER_BYTES) {
      const end = HEADER_BYTES + this.unread.readUInt32BE(5);
      if (end > HEADER_BYTES + CHUNK_BYTES) this.close();
      if (this.unread.length < end) return;
      const frame = this.unread.subarray(0, end);
      this.unread = this.unread.subarray(end);
      this.obey(frame.toString("latin1", 0, 1), frame.readUInt32BE(1), frame.subarray(HEADER_BYTES));
    }
  }

  private obey(kind: string, id: number, payload: Buffer): void {
    if (kind === "y" || kind === "c") this.questions.get(id)?.(kind === "y");
    const connection = this.connections.get(id);
    if (connection) connection.receive(kind, payload);
    else if (kind === "o") {
      const accept = this.connections.size < MOST_CONNECTIONS ? this.listeners.get(payload.toString()) : undefined;
      if (accept) accept(this.add(id));
      else this.send("c", id);
    }
  }
}

class Connection extends Duplex {
  private mayReceive = true;
  private hasEnded = false;
  private acknowledged: (() => void) | undefined;

  constructor(private readonly send: (kind: Kind, payload?: Buffer) => void) {
    super({ highWaterMark: CHUNK_BYTES });
  }

  receive(kind: string, payload: Buffer): void {
    if (kind === "a") {
      const { acknowledged } = this;
      this.acknowledged = undefined;
      acknowledged?.();
    } else if ((kind === "d" || kind === "e") && this.mayReceive) {
      this.mayReceive = false;
      this.hasEnded = kind === "e";
      this.push(this.hasEnded ? null : payload);
    } else if (kind !== "y") this.destroy();
  }

  override _read(): void {
    if (this.mayReceive || this.hasEnded) return;
    this.mayReceive = true;
    this.send("a");
  }

  override _writev(chunks: { chunk: Buffer }[], done: () => void): void {
    const bytes = Buffer.concat(chunks.map(({ chunk }) => chunk));
    if (bytes.length === 0) done();
    else {
      this.acknowledged = done;
      this.send("d", bytes);
    }
  }

  override _final(done: () => void): void {
    this.send("e");
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.send("c");
    done(error);
  }
}
