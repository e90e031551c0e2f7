import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import pLimit from "p-limit";
import type { Answer, OffLoopCall } from "./off-loop-process.js";

/** Parsing this much takes a few milliseconds, which is less than handing it over would. */
const SMALL_BYTES = 16 * 1024;
const MOST_SECONDS = 120;
const HEAP_MIB = 256;
const IDLE_MS = 10_000;

/** Tests and benchmarks load this file from src/, and then the child needs tsx to read TypeScript. */
const IS_SOURCE = import.meta.url.endsWith(".ts");
const addressOf = (path: string): URL =>
  new URL(`../${IS_SOURCE ? path.replace(/\.js$/, ".ts") : path}`, import.meta.url);

/** One child at a time, so that its memory is bounded however many runs are parsing. */
let child: ChildProcess | undefined;
let idle: NodeJS.Timeout | undefined;
const inTurn = pLimit(1);

/**
 * Makes a pure function safe to call on large input. Past a small size it runs in a child process, since webhooks and
 * lease renewals share the event loop, and a thread that runs out of memory can take its whole process down.
 * `work` must be an export of `module`, a path from the root of the built code, and take and give plain data.
 * The result is `undefined` when it needs more time, memory or stack than there is.
 */
export function offLoop<Input, Result>(
  module: string,
  work: (input: Input) => Result | Promise<Result>,
): (input: Input, bytes: number) => Promise<Result | undefined> {
  return async (input, bytes) => {
    if (bytes > SMALL_BYTES)
      return (await inTurn(inChild, { module: addressOf(module).href, name: work.name, input })) as Result;
    try {
      return await work(input);
    } catch (error) {
      if (error instanceof RangeError) return undefined;
      throw error;
    }
  };
}

async function inChild(task: OffLoopCall): Promise<unknown> {
  clearTimeout(idle);
  // A child's exit and the end of its channel are heard of in either order.
  const own = child?.connected && child.exitCode === null && child.signalCode === null ? child : start();
  child = own;
  const end = (): void => {
    own.kill("SIGKILL");
    child = undefined;
  };
  const answered = new AbortController();
  const { signal } = answered;
  // The child keeps this process alive only while an answer is awaited.
  own.ref();
  const deadline = setTimeout(end, MOST_SECONDS * 1000);
  try {
    own.send(task, () => {}); // A child that dies before it has read its task is heard of below.
    const died = once(own, "exit", { signal }).then(() => [{ result: undefined }]);
    const [answer] = (await Promise.race([once(own, "message", { signal }), died])) as [Answer];
    if ("fault" in answer) throw new Error(answer.fault);
    return answer.result;
  } finally {
    answered.abort();
    clearTimeout(deadline);
    own.unref();
    own.channel?.unref();
    idle = setTimeout(end, IDLE_MS).unref();
  }
}

function start(): ChildProcess {
  const execArgv = [`--max-old-space-size=${HEAP_MIB}`, "--max-semi-space-size=8"];
  if (IS_SOURCE) execArgv.push("--import", "tsx");
  return fork(addressOf("core/off-loop-process.js"), {
    serialization: "advanced",
    execArgv,
    cwd: new URL(".", import.meta.url),
    env: {},
    stdio: "ignore",
  });
}
