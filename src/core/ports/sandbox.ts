/** Where a sandbox with network may go, besides public addresses and FIX_ME_SETUP_ALLOW. A host may have a `:PORT`. */
export interface Routes {
  /** The public package registries. */
  registries: string[];
  /** The hosts in the operator's variables, which need not be public. */
  mirrors: string[];
  /** HTTPS_PROXY and its like, where the operator gave this repository its own. They stay on the host. */
  proxies: Record<string, string>;
  /** When not null, the only other public hosts that may be reached. */
  only: string[] | null;
}

/** A request that did not get through. `upstream` is the operator's own proxy. */
export type NetworkFault = { host: string } & (
  | { kind: "not-public" | "not-listed" | "not-found" | "upstream-down" | "upstream-refused" | "upstream-password" }
  | {
      kind: "down";
      /** An HTTP status, or an error's code. */
      how: string;
      /** Whether it is a registry, or a host that the operator named. */
      isSource: boolean;
      /** Whether it is a source that had answered this sandbox. */
      wasUp: boolean;
    }
);

export interface NetworkReport {
  faults: NetworkFault[];
  /** Whether a source was reached over TLS, where its answers cannot be seen. */
  usedTunnels: boolean;
}

export interface CommandOptions {
  /** When it passes, the command's whole process group is killed. */
  timeoutSeconds: number;
  env?: Record<string, string>;
  /** Output beyond this many bytes keeps its start and its end, with a note between. Default 16,000. */
  outputLimit?: number;
  /** For a sandbox with network, from this command on. */
  routes?: Routes;
}

export interface CommandResult {
  /** Null when the command was killed at its time limit. */
  exitCode: number | null;
  /** Standard output and error, as they interleaved. */
  output: string;
  ms: number;
  /** In a sandbox with network, what its proxy saw since the last command. */
  network?: NetworkReport;
}

/** An isolated place with a work tree. Paths are absolute, or relative to `root`, and resolve inside it. */
export interface Sandbox {
  /** The work tree, where every command starts. */
  readonly root: string;
  /** `$HOME`: writable, and kept in snapshots with `root`. */
  readonly home: string;
  /** `$TMPDIR`: writable, and left out of snapshots. */
  readonly tmp: string;
  /** Runs a fresh bash with input closed, and returns once that shell exits. What it left running lives until `close`. */
  run(command: string, options: CommandOptions): Promise<CommandResult>;
  /** Null when there is no such regular file. Throws an ExplainedError past `maxBytes` (default 64 MiB). */
  readFile(path: string, maxBytes?: number): Promise<Uint8Array | null>;
  /** Creates missing folders, and keeps an existing file's mode. */
  writeFile(path: string, content: Uint8Array | AsyncIterable<Uint8Array>): Promise<void>;
  /** Closes the sandbox, and saves its files under a name of `[a-z0-9-]`, replacing any snapshot of that name. */
  snapshot(name: string): Promise<void>;
  /** Ends every process and removes the files. Safe to call twice. */
  close(): Promise<void>;
}

export interface StartOptions {
  /** Sandboxes without images ignore the image and offer the host's toolchains. */
  from: { image: string } | { snapshot: string };
  /** Whether it may reach the public internet, through a proxy on the host. */
  network: boolean;
  /** Closes the sandbox when it fires; calls under way, and later ones, reject with its reason. */
  signal: AbortSignal;
}

export interface SnapshotInfo {
  name: string;
  bytes: number;
  /** Milliseconds since the epoch at which it was last saved or started from. */
  usedAt: number;
}

export type SandboxKind = "docker" | "bubblewrap" | "none";

export interface Sandboxes {
  readonly kind: SandboxKind;
  /** Throws an ExplainedError when this kind cannot work here. Resolves to warnings, such as a limit the kernel lacks. */
  probe(): Promise<string[]>;
  start(options: StartOptions): Promise<Sandbox>;
  snapshots(): Promise<SnapshotInfo[]>;
  /** Leaves alone a snapshot that a live sandbox needs. */
  removeSnapshot(name: string): Promise<void>;
  /** Removes the sandboxes and half-made snapshots that a crash left behind. */
  sweep(): Promise<void>;
}
