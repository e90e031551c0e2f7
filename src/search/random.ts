import { createHash } from "node:crypto";
import { randomLcg, randomNormal } from "d3-random";
import type { Vector } from "../core/ports/embedder.js";
import { unit } from "./vectors.js";

export interface Random {
  /** From 0 up to 1. */
  uniform(): number;
  normal(): number;
  /** Of length 1, and as likely to point one way as another. */
  direction(dimensions: number): Vector;
}

/** The same seed gives the same draws, in any process. */
export function seeded(seed: string): Random {
  const uniform = randomLcg(createHash("sha256").update(seed).digest().readUInt32LE() / 2 ** 32);
  const normal = randomNormal.source(uniform)();
  return { uniform, normal, direction: (dimensions) => unit(new Float32Array(dimensions).map(() => normal())) };
}
