import { readFileSync } from "node:fs";
import { parse } from "yaml";
import type { Embedder, Vector } from "../../src/core/ports/embedder.js";
import type { Point } from "../../src/search/tabu.js";

export interface Pair {
  a: Point;
  b: Point;
  /** Two wordings of one strategy, rather than two strategies for one bug. */
  same: boolean;
}

export async function embeddedPairs(part: "calibration" | "held_out", embedder: Embedder): Promise<Pair[]> {
  const bugs: Record<string, string[][]> = parse(readFileSync(new URL("strategies.yml", import.meta.url), "utf8"))[
    part
  ];
  const pairs: Pair[] = [];
  for (const [bug, strategies] of Object.entries(bugs)) {
    const texts = strategies.flat();
    const answer = await embedder.embed({ path: bug, texts }, new AbortController().signal);
    if (answer.kind === "failure") throw new Error(answer.message);
    const points = texts.map((text, at) => ({ text, vector: answer.vectors[at] as Vector }));
    const same = (a: Point, b: Point): boolean =>
      strategies.some((one) => one.includes(a.text) && one.includes(b.text));
    pairs.push(...points.flatMap((a, at) => points.slice(at + 1).map((b) => ({ a, b, same: same(a, b) }))));
  }
  return pairs;
}
