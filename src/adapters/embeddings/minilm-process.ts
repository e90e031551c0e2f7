import { on } from "node:events";
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { Tokenizer } from "@huggingface/tokenizers";
import { env, InferenceSession, Tensor } from "#onnx";
import { messageOf } from "../../core/errors.js";
import type { Vector } from "../../core/ports/embedder.js";

/** The first request brings the model. */
export interface EncodeRequest {
  model?: { vocabulary: Uint8Array; settings: Uint8Array; weights: Uint8Array };
  texts: string[];
}

export type EncodeAnswer = { vectors: Vector[] } | { fault: string };

type Encode = (text: string) => Promise<Vector>;

/** The model was trained on no more. */
const MOST_TOKENS = 256;

async function load({ vocabulary, settings, weights }: NonNullable<EncodeRequest["model"]>): Promise<Encode> {
  const json = (bytes: Uint8Array): object => JSON.parse(new TextDecoder().decode(bytes));
  // Worker threads would keep the process alive, and gain nothing on a sentence.
  env.wasm.numThreads = 1;
  env.wasm.wasmBinary = gunzipSync(readFileSync(new URL("../../../dist/onnx/runtime.wasm.gz", import.meta.url)));
  const tokenizer = new Tokenizer(json(vocabulary), json(settings));
  const session = await InferenceSession.create(weights);

  return async (text) => {
    const all: number[] = tokenizer.encode(text).ids;
    const ids = [...all.slice(0, -1).slice(0, MOST_TOKENS - 1), ...all.slice(-1)];
    const row = (values: number[]): Tensor => new Tensor("int64", BigInt64Array.from(values, BigInt), [1, ids.length]);
    const output = await session.run({
      input_ids: row(ids),
      attention_mask: row(ids.map(() => 1)),
      token_type_ids: row(ids.map(() => 0)),
    });
    return meanOfRows(output.last_hidden_state?.data as Float32Array, ids.length);
  };
}

function meanOfRows(matrix: Float32Array, rows: number): Vector {
  const mean = new Float32Array(matrix.length / rows);
  for (const [at, value] of matrix.entries()) mean[at % mean.length] = (mean[at % mean.length] ?? 0) + value / rows;
  return mean;
}

const answer = (message: EncodeAnswer): unknown => process.send?.(message);
let encode: Encode | undefined;
process.on("disconnect", () => process.exit());
for await (const [{ model, texts }] of on(process, "message") as AsyncIterable<[EncodeRequest]>) {
  try {
    encode ??= await load(model as NonNullable<typeof model>);
    const vectors: Vector[] = [];
    // In a batch, a quantised model's numbers for one text would depend on the others.
    for (const text of texts) vectors.push(await encode(text));
    answer({ vectors });
  } catch (error) {
    answer({ fault: messageOf(error) });
  }
}
