import { oncePer } from "../core/memo.js";
import type { Vector } from "../core/ports/embedder.js";

function dot(a: Vector, b: Vector): number {
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += (a[at] as number) * (b[at] as number);
  return sum;
}

/** No vector is ever changed, and each is measured many times. */
export const lengthOf = oncePer((vector: Vector): number => Math.sqrt(dot(vector, vector)));

export function cosine(a: Vector, b: Vector): number {
  return dot(a, b) / (lengthOf(a) * lengthOf(b));
}

export function unit(vector: Vector): Vector {
  const length = lengthOf(vector);
  return vector.map((value) => value / length);
}

export function moved(from: Vector, direction: Vector, by: number): Vector {
  return from.map((value, at) => value + by * (direction[at] ?? 0));
}

export function distance(a: Vector, b: Vector): number {
  return lengthOf(moved(a, b, -1));
}

/** The median distance between any two; 0 when there are not two. */
export function spreadOf(vectors: Vector[]): number {
  return median(vectors.flatMap((a, at) => vectors.slice(at + 1).map((b) => distance(a, b))));
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? 0) + (sorted[Math.ceil(middle)] ?? 0)) / 2;
}
