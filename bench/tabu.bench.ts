import { dataFolder } from "../src/app/data-folder.js";
import { searchAids } from "../src/app/search-aids.js";
import { Tabu } from "../src/search/tabu.js";
import type { Benchmark } from "./benchmark.js";
import { embeddedPairs, type Pair } from "./search/pairs.js";

interface Rates {
  threshold: number;
  paraphrases_tabu: number;
  different_tabu: number;
}

/** Chooses `search.tabu_similarity` for the configured embedder. The baseline is a tabu on equal text alone. */
const tabu: Benchmark = async (_, print) => {
  const { embedder } = searchAids({ env: process.env, dataDir: dataFolder(process.env) });
  const calibration = await embeddedPairs("calibration", embedder);
  const rows = Array.from({ length: 70 }, (_, at) => ratesAt((30 + at) / 100, calibration));
  for (const row of rows) print(row);
  // An entry is compared with every tried one, so false alarms add up, and one of them can cost the fix.
  const chosen = rows.find((row) => row.different_tabu === 0) ?? ratesAt(1, calibration);

  const heldOut = await embeddedPairs("held_out", embedder);
  return {
    calibration: chosen,
    held_out: ratesAt(chosen.threshold, heldOut),
    held_out_by_text: ratesAt(1, heldOut),
    held_out_paraphrases: heldOut.filter(({ same }) => same).length,
    held_out_different: heldOut.filter(({ same }) => !same).length,
  };
};

export default tabu;

function ratesAt(threshold: number, pairs: Pair[]): Rates {
  const share = (some: Pair[]): number =>
    some.filter(({ a, b }) => new Tabu({ tenure: 1, tabu_similarity: threshold }, [a]).forbids(b)).length / some.length;
  return {
    threshold,
    paraphrases_tabu: share(pairs.filter(({ same }) => same)),
    different_tabu: share(pairs.filter(({ same }) => !same)),
  };
}
