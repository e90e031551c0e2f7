import { type Channel, newMark, type Sink } from "./channel.js";

const EMPTY_COMMAND_SECONDS = 60;

/** The fresh shell that each command gets over a channel: see `CHANNEL_PROGRAM`. One runs at a time. */
export class Shells {
  private needsClearing = false;
  /** The exit mark of a shell that has started, and takes whatever is sent next for its command. */
  private waiting: string | undefined;
  private running: string | undefined;

  constructor(private readonly channel: Channel) {}

  /** Clears up after the last command. Its result does not wait for this, but the next request must. */
  async clear(): Promise<void> {
    if (!this.needsClearing) return;
    this.needsClearing = false;
    await this.request("end_command");
  }

  /** Starts the next command's shell, unless one is waiting. */
  standBy(): string {
    if (this.waiting === undefined) {
      this.waiting = newMark();
      this.channel.send(`begin_command ${this.waiting}`);
    }
    return this.waiting;
  }

  /** Frees the channel for a request that is no command. */
  async standDown(): Promise<void> {
    if (this.waiting === undefined) return;
    await this.execute(["", ""], EMPTY_COMMAND_SECONDS, () => {});
    await this.clear();
  }

  /** The exit status, or null for a command that was killed at its time limit. */
  async execute(texts: [prelude: string, command: string], seconds: number, sink: Sink): Promise<number | null> {
    const { channel } = this;
    const mark = this.standBy();
    this.waiting = undefined;
    this.running = mark;
    channel.send(texts.join("\0"));
    const exitCode = await channel.statusWithin(seconds * 1000, mark, sink);
    this.needsClearing = exitCode !== null;
    // If it fails, the channel has ended, and the next call says why.
    if (exitCode === null) await this.request("kill_command; end_command").catch(() => {});
    return exitCode;
  }

  /** Kills the command that is running, as its time limit would. */
  interrupt(): void {
    if (this.running !== undefined) this.channel.stopWaiting(this.running);
  }

  private async request(line: string): Promise<void> {
    const mark = newMark();
    this.channel.send(`${line} ${mark}`);
    await this.channel.status(mark);
  }
}
