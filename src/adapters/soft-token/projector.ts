import { errorFunction } from "simple-statistics";
import { ExplainedError } from "../../core/errors.js";
import type { Vector } from "../../core/ports/embedder.js";
import { type Tensor, WrongFile, withSafetensors } from "./safetensors.js";

/** xRAG's bridge from an encoder's vector to one input embedding of a language model. */
export interface Projector {
  inputWidth: number;
  /** Takes a vector of `inputWidth` numbers. */
  project(vector: Vector): Vector;
}

interface Linear {
  inputs: number;
  weight: Float32Array;
  bias: Float32Array;
}

/** xRAG numbers the steps of Linear, GELU, Linear from 0. */
const FIRST = "projector.projector.0";
const SECOND = "projector.projector.2";

export async function loadProjector(path: string): Promise<Projector> {
  const [first, second] = await withSafetensors(path, readLayers).catch((error: NodeJS.ErrnoException) => {
    // The path is left out, since the message may be posted on an issue.
    const fault = error instanceof WrongFile ? error.message : `cannot be read (${error.code})`;
    throw new ExplainedError(
      `The projector's file ${fault}. Set \`FIX_ME_PROJECTOR\` to the safetensors shard that an xRAG checkpoint's ` +
        `index lists for ${FIRST}.weight.`,
      { cause: error },
    );
  });
  return { inputWidth: first.inputs, project: (vector) => apply(second, apply(first, vector).map(gelu)) };
}

async function readLayers(tensor: (name: string) => Promise<Tensor>): Promise<[Linear, Linear]> {
  async function linear(name: string): Promise<Linear> {
    const [weight, bias] = [await tensor(`${name}.weight`), await tensor(`${name}.bias`)];
    const [outputs, inputs, ...more] = weight.shape;
    if (!inputs || more.length > 0 || bias.values.length !== outputs)
      throw new WrongFile(`holds no linear layer in ${name}`);
    return { inputs, weight: weight.values, bias: bias.values };
  }
  const [first, second] = [await linear(FIRST), await linear(SECOND)];
  if (second.inputs !== first.bias.length) throw new WrongFile("holds two layers that do not fit each other");
  return [first, second];
}

function apply({ inputs, weight, bias }: Linear, vector: Vector): Vector {
  return bias.map((offset, row) => {
    let sum = offset;
    for (let at = 0; at < inputs; at++) sum += (weight[row * inputs + at] ?? 0) * (vector[at] ?? 0);
    return sum;
  });
}

/** The exact form, which is PyTorch's default, not the tanh approximation. */
function gelu(value: number): number {
  return (value * (1 + errorFunction(value / Math.SQRT2))) / 2;
}
