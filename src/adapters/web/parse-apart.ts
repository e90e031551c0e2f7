import { execFile } from "node:child_process";
import { createRequire } from "node:module";
import { promisify } from "node:util";
import type { Unread } from "../../core/ports/documents.js";

export interface Parser {
  /** The package that `parse` is given. */
  library: string;
  /** The source of `async (library, bytes, options) => result`, where the last two are JSON. */
  parse: string;
}

const SECONDS = 30;
const MEMORY_MIB = 512;
const OUTPUT_BYTES = 8 * 2 ** 20;

/**
 * Runs a parser on untrusted bytes in a process of its own, with no variables and no `eval`. A worker thread would
 * not do: its memory limit leaves out buffers, which is where a compression bomb grows.
 */
export async function parseApart<Result>(
  { library, parse }: Parser,
  bytes: Uint8Array,
  options: object,
  signal: AbortSignal,
): Promise<{ kind: "parsed"; result: Result } | Unread> {
  const program = `
    const [library, options] = process.argv.slice(1);
    console.log = console.info = () => {};
    require("node:stream/consumers").buffer(process.stdin)
      .then((bytes) => (${parse})(require(library), new Uint8Array(bytes), JSON.parse(options)))
      .then((result) => ({ kind: "parsed", result }), (error) => ({ kind: "unread", reason: String(error.message) }))
      .then((answer) => process.stdout.write(JSON.stringify(answer), () => process.exit()));`;
  // Node 24 reserves 512 MiB for compiled code, which would count against the limit.
  const node = [process.execPath, "--jitless", "--disallow-code-generation-from-strings", "--eval", program];
  const limited = `ulimit -c 0; ulimit -d ${MEMORY_MIB * 1024}; ulimit -t ${SECONDS}; exec "$@"`;
  const running = promisify(execFile)(
    "/bin/sh",
    ["-c", limited, "sh", ...node, createRequire(import.meta.url).resolve(library), JSON.stringify(options)],
    // Processor time is the limit that a busy machine cannot trip. The clock only ends a parser that waits for ever.
    { env: {}, signal, timeout: 4 * SECONDS * 1000, killSignal: "SIGKILL", maxBuffer: OUTPUT_BYTES },
  );
  running.child.stdin?.on("error", () => {}).end(bytes); // A parser that dies early is reported below.
  try {
    return JSON.parse((await running).stdout);
  } catch {
    signal.throwIfAborted();
    return { kind: "unread", reason: `Reading it takes more than ${SECONDS} s or ${MEMORY_MIB} MiB.` };
  }
}
