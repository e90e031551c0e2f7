import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import pLimit from "p-limit";
import { ExplainedError, messageOf } from "../../core/errors.js";
import type { Embedder, Vector } from "../../core/ports/embedder.js";
import type { EncodeAnswer, EncodeRequest } from "./minilm-process.js";
import type { ModelFiles } from "./model-files.js";

export const MINILM = "Xenova/all-MiniLM-L6-v2";

/** Always the built file, since tests and benchmarks load this one from src/. */
const PROGRAM = fileURLToPath(new URL("../../../dist/adapters/embeddings/minilm-process.js", import.meta.url));
const IDLE_MS = 10 * 60_000;

/**
 * all-MiniLM-L6-v2 in a process of its own, which ends when it is left idle. In this one it would hold up webhooks,
 * keep its memory for good, and slow the start of every other program. A load that fails is tried again by the next request.
 */
export function miniLm(files: ModelFiles): Embedder {
  const inTurn = pLimit(1);
  let child: ChildProcess | undefined;
  let idle: NodeJS.Timeout | undefined;

  function stop(): void {
    child?.kill();
    child = undefined;
  }

  async function encode(texts: string[]): Promise<Vector[]> {
    if (child?.connected) return ask(child, { texts });
    const vocabulary = await files.read("tokenizer.json");
    const settings = await files.read("tokenizer_config.json");
    const weights = await files.read("onnx/model_quantized.onnx");
    child = fork(PROGRAM, { serialization: "advanced", execArgv: [], env: {}, stdio: "ignore" });
    const vectors = await ask(child, { model: { vocabulary, settings, weights }, texts });
    await files.keep();
    return vectors;
  }

  return {
    paidModel: null,
    embed: ({ texts }) =>
      inTurn(async () => {
        clearTimeout(idle);
        try {
          const vectors = await encode(texts);
          idle = setTimeout(stop, IDLE_MS).unref();
          return { kind: "embeddings", vectors, usage: null };
        } catch (error) {
          stop();
          const message =
            error instanceof ExplainedError
              ? error.message
              : `${MINILM} could not be loaded (${messageOf(error)}). Check HF_ENDPOINT and FIX_ME_EMBEDDING_DIR, or set EMBEDDING_MODEL.`;
          return { kind: "failure", cause: "final", message, maybeBilled: false };
        }
      }),
  };
}

/** The child keeps this process alive only while an answer is awaited. */
async function ask(child: ChildProcess, request: EncodeRequest): Promise<Vector[]> {
  const answered = new AbortController();
  const { signal } = answered;
  child.ref();
  try {
    child.send(request);
    const [answer] = (await Promise.race([
      once(child, "message", { signal }),
      once(child, "exit", { signal }).then(() => [{ fault: "its process ended" }]),
    ])) as [EncodeAnswer];
    if ("fault" in answer) throw new Error(answer.fault);
    return answer.vectors;
  } finally {
    answered.abort();
    child.unref();
    child.channel?.unref();
  }
}
