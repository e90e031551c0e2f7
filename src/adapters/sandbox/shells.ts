import { type Channel, newMark, type Sink } from "./channel.js";

const EMPTY_COMMAND_SECONDS = 60;

/** The fresh shell that each command gets over a channel: see `CHANNEL_PROGRAM`. One runs at a time. */
export class Shells {
  /** The last command's clearing up, which only the next request has to wait for. */
  cleared: Promise<unknown> = Promise.resolve();
  /** The exit mark of a shell that has started, and takes whatever is sent next for its command. */
  private waiting: string | undefined;

  constructor(private readonly channel: Channel) {}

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
    await this.cleared;
  }

  /** The exit status, or null for a command that was killed at its time limit. */
  async execute(texts: [prelude: string, command: string], seconds: number, sink: Sink): Promise<number | null> {
    const { channel } = this;
    const [exitMark, endMark] = [this.standBy(), newMark()];
    this.waiting = undefined;
    channel.send(texts.join("\0"));
    const exitCode = await channel.statusWithin(seconds * 1000, exitMark, sink);
    channel.send(`${exitCode === null ? "kill_command; " : ""}end_command ${endMark}`);
    // If it fails, the channel has ended, and the next call says why.
    this.cleared = channel.status(endMark).catch(() => {});
    if (exitCode === null) await this.cleared;
    return exitCode;
  }
}
