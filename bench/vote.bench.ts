import { treeSitterSyntax } from "../src/adapters/syntax/tree-sitter.js";
import { vote } from "../src/core/vote.js";
import { GRAMMARS } from "../src/ecosystems/ecosystems.js";
import { patchKey } from "../src/judge/patch-key.js";
import { type Benchmark, readRows } from "./benchmark.js";
import { type Base, withBases } from "./borrowed.js";

interface Candidate {
  instance_id: string;
  system: string;
  patch: string;
  resolved?: boolean;
}

type Keys = (string | null)[];

const syntax = treeSitterSyntax(GRAMMARS);

const voting: Benchmark = (options, print) =>
  withBases(options, async (baseOf) => {
    const candidates = readRows<Candidate>(options, "candidates.jsonl");
    const pools: { pool: Candidate[]; keys: Keys }[] = [];
    for (const id of new Set(candidates.map((row) => row.instance_id))) {
      const pool = candidates.filter((row) => row.instance_id === id);
      const keys: Keys = [];
      for (const { patch } of pool) keys.push(await treeKey(patch, baseOf(id)));
      print({ instance_id: id, system: pool[winner(keys)]?.system, votes: vote(keys)[0]?.count ?? 0, of: pool.length });
      pools.push({ pool, keys });
    }
    const labelled = candidates.some((row) => row.resolved !== undefined);
    const over = (score: (pool: Candidate[], keys: Keys) => number): number | null =>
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
  const result = await repository.apply(commit, Buffer.from(patch.endsWith("\n") ? patch : `${patch}\n`));
  return result.kind === "applied" ? patchKey(repository, commit, result.tree, syntax) : null;
}

/** The baseline: each file's changed lines, with whitespace dropped. */
function textKey({ patch }: Candidate): string {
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

/** What a random pick among the candidates with the most votes is worth. */
function overTies(pool: Candidate[], keys: Keys): number {
  const tallies = vote(keys);
  const best = tallies.filter(({ count }) => count === tallies[0]?.count);
  return mean(pool.filter((_, at) => best.length === 0 || best.some(({ key }) => key === keys[at])).map(worth));
}

function worth(candidate: Candidate | undefined): number {
  return candidate?.resolved ? 1 : 0;
}

function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}
