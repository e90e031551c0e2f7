import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { type Contexts, resolved } from "./expressions.js";

export type Cell = Record<string, unknown>;

/** GitHub's own limit. */
const MOST_CELLS = 256;
const cell = z.record(z.string(), z.unknown());
const cells = z.array(cell).catch([]);

/** Every combination of a job's matrix. A part that another job computes is left out. */
export function cellsOf(matrix: unknown, contexts: Contexts): Cell[] {
  const entries = Object.entries(cell.catch({}).parse(resolved(matrix, contexts)));
  const { include, exclude, ...axes } = Object.fromEntries(
    entries.map(([key, value]) => [key, resolved(value, contexts)]),
  );
  let product: Cell[] = [{}];
  for (const [key, values] of Object.entries(axes)) {
    if (!Array.isArray(values)) continue;
    product = product.flatMap((each) => values.map((value) => ({ ...each, [key]: value }))).slice(0, MOST_CELLS);
  }
  const excluded = cells.parse(exclude);
  const originals = product.filter(
    (each) => Object.keys(each).length > 0 && !excluded.some((part) => fits(each, part)),
  );
  const added: Cell[] = [];
  for (const extra of cells.parse(include)) {
    const onAxes = Object.fromEntries(Object.entries(extra).filter(([key]) => key in axes));
    const extended = originals.filter((each) => fits(each, onAxes));
    for (const each of extended) Object.assign(each, extra);
    if (extended.length === 0) added.push(extra);
  }
  const all = [...originals, ...added].slice(0, MOST_CELLS);
  return all.length > 0 ? all : [{}];
}

function fits(whole: Cell, part: Cell): boolean {
  return Object.entries(part).every(([key, value]) => isDeepStrictEqual(whole[key], value));
}
