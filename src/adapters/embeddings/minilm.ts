import { ExplainedError, messageOf } from "../../core/errors.js";
import type { Embedder, Vector } from "../../core/ports/embedder.js";
import type { ModelFiles } from "./model-files.js";

export const MINILM = "Xenova/all-MiniLM-L6-v2";

/** The model was trained on no more. */
const MOST_TOKENS = 256;

type Encode = (text: string) => Promise<Vector>;

/** all-MiniLM-L6-v2 in this process. A load that fails is tried again by the next request. */
export function miniLm(files: ModelFiles): Embedder {
  let loading: Promise<Encode> | undefined;
  return {
    paidModel: null,
    async embed({ texts }) {
      try {
        loading ??= load(files);
        const encode = await loading;
        const vectors: Vector[] = [];
        // In a batch, a quantised model's numbers for one text would depend on the others.
        for (const text of texts) vectors.push(await encode(text));
        return { kind: "embeddings", vectors, usage: null };
      } catch (error) {
        loading = undefined;
        const message =
          error instanceof ExplainedError
            ? error.message
            : `${MINILM} could not be loaded (${messageOf(error)}). Check HF_ENDPOINT and FIX_ME_EMBEDDING_DIR, or set EMBEDDING_MODEL.`;
        return { kind: "failure", cause: "final", message, maybeBilled: false };
      }
    },
  };
}

async function load(files: ModelFiles): Promise<Encode> {
  const json = async (name: string): Promise<object> => JSON.parse(new TextDecoder().decode(await files.read(name)));
  const vocabulary = await json("tokenizer.json");
  const settings = await json("tokenizer_config.json");
  const weights = await files.read("onnx/model_quantized.onnx");

  const { Tokenizer } = await import("@huggingface/tokenizers");
  const { env, InferenceSession, Tensor } = await import("onnxruntime-web");
  // Worker threads would keep the process alive, and gain nothing on a sentence.
  env.wasm.numThreads = 1;
  const tokenizer = new Tokenizer(vocabulary, settings);
  const session = await InferenceSession.create(weights);
  await files.keep();

  return async (text) => {
    const all: number[] = tokenizer.encode(text).ids;
    const ids = [...all.slice(0, -1).slice(0, MOST_TOKENS - 1), ...all.slice(-1)];
    const row = (values: number[]): InstanceType<typeof Tensor> =>
      new Tensor("int64", BigInt64Array.from(values, BigInt), [1, ids.length]);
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
