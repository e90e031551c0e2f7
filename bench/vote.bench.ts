import { treeSitterSyntax } from "../src/adapters/syntax/tree-sitter.js";
import { vote } from "../src/core/vote.js";
import { GRAMMARS } from "../src/ecosystems/ecosystems.js";
import { patchKey } from "../src/judge/patch-key.js";
import { type Benchmark, readRows } from "./benchmark.js";
import { type Base, withBases } from "./borrowed.js";
import { mean, overTies, type PublishedCandidate, treeWith, worth } from "./candidates.js";

type Keys = (string | null)[];

const syntax = treeSitterSyntax(GRAMMARS);

const voting: Benchmark = (options, print) =>
  withBases(options, async (baseOf) => {
    const candidates = readRows<PublishedCandidate>(options, "candidates.jsonl");
    const pools: { pool: PublishedCandidate[]; keys: Keys }[] = [];
    for (const id of new Set(candidates.map((row) => row.instance_id))) {
      const pool = candidates.filter((row) => row.instance_id === id);
      const keys: Keys = [];
      for (const { patch } of pool) keys.push(await treeKey(patch, baseOf(id)));
      print({ instance_id: id, system: pool[winner(keys)]?.system, votes: vote(keys)[0]?.count ?? 0, of: pool.length });
      pools.push({ pool, keys });
    }
    const labelled = candidates.some((row) => row.resolved !== undefined);
    const over = (score: (pool: PublishedCandidate[], keys: Keys) => number): number | null =>
      labelled ? mean(pools.map(({ pool, keys }) => score(pool, keys))) : null;
    return {
      instances: pools.length,
      resolved: over((pool, keys) => worth(pool[winner(keys)])),
      // Ties go to the earliest, so `resolved` leans on the order of the rows. This does not.
      resolved_over_ties: over(overTies),
      random: over((pool) => mean(pool.map(worth))),
      text_vote: over((pool) => overTies(pool, pool.map(textKey))),
      oracle: over((pool) => Math.max(...pool.map(worth))),
      without_a_vote: pools.flatMap(({ keys }) => keys).filter((key) => key === null).length / candidates.length,
    };
  });

export default voting;

async function treeKey(patch: string, { repository, commit }: Base): Promise<string | null> {
  const tree = await treeWith(repository, commit, patch);
  return tree && patchKey(repository, commit, tree, syntax);
}

/** The baseline: each file's changed lines, with whitespace dropped. */
function textKey({ patch }: PublishedCandidate): string {
  const files = patch.split(/^--- .*\n\+\+\+ /m).slice(1);
  const changed = files.map((file) => {
    const [path = "", ...lines] = file.split("\n");
    return [path.split("\t")[0], ...lines.map((line) => /^[-+].*/.exec(line)?.[0].replace(/\s/g, "") ?? "")]
      .filter((line = "") => line.length > 1)
      .join("\n");
  });
  return changed.sort().join("\n");
}

function winner(keys: Keys): number {
  return vote(keys)[0]?.first ?? 0;
}
