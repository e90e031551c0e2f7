import { diskFull, SandboxLost } from "../../core/errors.js";
import type { CommandResult } from "../../core/ports/sandbox.js";
import { FULL_DISK_BYTES } from "../../core/quota.js";

/** How a kind of sandbox sees the disk that it is on. Both are in bytes. */
export interface DiskGauge {
  /** Cheap, so it is asked often. */
  free(): Promise<number>;
  /** What the sandbox has added since it started. It walks the files, so it is asked only when `free` has changed enough. */
  used(): Promise<number>;
  /** Where it is known, which spares the first walk. */
  freeAtStart?: number;
  /** Between two looks, while a command runs. */
  periodMs: number;
}

export interface DiskWatcher {
  /** Kills the command that is running, if one is. */
  stopCommand(): void;
  stopSandbox(reason: Error): void;
}

/** The exit status after SIGXFSZ: no one file may be larger than the share. */
const FILE_TOO_LARGE = 153;
const WRITE_FAILURE = /File too large|File size limit|No space left|ENOSPC|EFBIG/;
const IDLE_PERIODS = 8;
/** Others may free space as fast as a sandbox takes it, so `used` is asked now and then in any case. */
const WALK_EVERY_MS = 30_000;
/** On a disk that is running out, a sandbox is stopped if it took at least one part in this many. */
const BLAME_SHARE = 10;
/** What a command may add while the sandbox is past its share, as one that clears up does. */
const SLACK_BYTES = 16 * 2 ** 20;

/**
 * Keeps a sandbox within its share, and from taking more than it leaves free. The first time, its command is stopped,
 * and it is told why. If it goes on growing, the sandbox is ended.
 */
export class DiskShare {
  private timer: NodeJS.Timeout | undefined;
  private dueAt = Number.POSITIVE_INFINITY;
  private looking: Promise<void> = Promise.resolve();
  private lastFree: number | undefined;
  /** The last measure of `used`, plus every change of `free` since. */
  private mostUsed = 0;
  /** The most room that the disk has had, counting what this sandbox took. */
  private mostFree = 0;
  private looks = 0;
  /** While past the share: what was in use once the command had been stopped. */
  private stoppedAt: number | "unmeasured" | undefined;
  private notice = "";
  private isBusy = false;
  private isClosed = false;

  constructor(
    private readonly shareBytes: number,
    private readonly gauge: DiskGauge,
    private readonly watcher: DiskWatcher,
  ) {
    this.lastFree = gauge.freeAtStart;
  }

  /** Looks often while `command` runs. */
  async during<Result>(command: () => Promise<Result>): Promise<Result> {
    this.isBusy = true;
    this.schedule();
    try {
      return await command();
    } finally {
      this.isBusy = false;
    }
  }

  /** Does `work` between two looks. Docker hangs if a container is paused while a process is being started in it. */
  unwatched(work: () => Promise<void>): Promise<void> {
    const done = this.looking.then(work);
    this.looking = done.catch(() => {});
    return done;
  }

  /** What the sandbox has yet to be told, after a command. Usually nothing. */
  async takeNotice({ exitCode, output }: CommandResult): Promise<string> {
    const isSuspect = exitCode === FILE_TOO_LARGE || WRITE_FAILURE.test(output);
    if (isSuspect || this.stoppedAt === "unmeasured") await this.look(true);
    const { notice } = this;
    this.notice = "";
    return notice;
  }

  /** Never rejects: a sandbox that cannot be measured is ending, or is measured the next time. */
  private look(isThorough = false): Promise<void> {
    this.looking = this.looking.then(() => (this.isClosed ? undefined : this.measure(isThorough))).catch(() => {});
    return this.looking;
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
  }

  private schedule(): void {
    const delay = this.gauge.periodMs * (this.isBusy ? 1 : IDLE_PERIODS);
    if (this.isClosed || this.dueAt <= performance.now() + delay) return;
    clearTimeout(this.timer);
    this.dueAt = performance.now() + delay;
    this.timer = setTimeout(async () => {
      await this.look();
      this.dueAt = Number.POSITIVE_INFINITY;
      this.schedule();
    }, delay).unref();
  }

  private async measure(isThorough: boolean): Promise<void> {
    // A sandbox that has used up its processes may be unable to say.
    const free = await this.gauge.free().catch(() => Number.POSITIVE_INFINITY);
    const limit = Math.min(this.shareBytes, Math.max(free, FULL_DISK_BYTES));
    const change = Math.abs((this.lastFree ?? Number.POSITIVE_INFINITY) - free);
    this.mostUsed += Number.isFinite(change) ? change : limit;
    const isDue = ++this.looks % Math.ceil(WALK_EVERY_MS / this.gauge.periodMs) === 0;
    this.lastFree = free;
    if (isThorough || this.mostUsed >= limit || isDue) {
      this.mostUsed = await this.gauge.used();
    }
    this.mostFree = Math.max(this.mostFree, Number.isFinite(free) ? free + this.mostUsed : 0);
    // Room that others took is no fault of this sandbox's.
    const isToBlame = this.mostUsed >= Math.min(this.shareBytes, this.mostFree / BLAME_SHARE);
    if (this.mostUsed >= limit && isToBlame) return this.enforce(this.mostUsed, limit);
    this.stoppedAt = undefined;
    if (free < FULL_DISK_BYTES) this.watcher.stopSandbox(diskFull());
  }

  private enforce(used: number, limit: number): void {
    const fact = `The sandbox has written ${sizeOf(used)}, and its share of the disk is ${sizeOf(limit)}`;
    const remedy = limit < this.shareBytes ? "free some disk space" : "raise FIX_ME_SANDBOX_DISK";
    if (this.stoppedAt === undefined) {
      this.stoppedAt = "unmeasured";
      this.notice = `${fact}, so it was stopped. Delete what is not needed before writing more. Whoever operates Fix-Me can ${remedy}.`;
      this.watcher.stopCommand();
    } else if (this.stoppedAt === "unmeasured") this.stoppedAt = used;
    else if (used > this.stoppedAt + SLACK_BYTES) {
      const message = `${fact}. It went on writing, so it was ended. If this repository needs more, whoever operates Fix-Me can ${remedy}.`;
      this.watcher.stopSandbox(new SandboxLost(message));
    }
  }
}

function sizeOf(bytes: number): string {
  return bytes < 2 ** 30 ? `${Math.round(bytes / 2 ** 20)} MiB` : `${(bytes / 2 ** 30).toFixed(1)} GiB`;
}
