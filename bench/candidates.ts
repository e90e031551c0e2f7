import type { Repository } from "../src/core/ports/repository.js";
import { vote } from "../src/core/vote.js";

/** A row of candidates.jsonl. */
export interface PublishedCandidate {
  instance_id: string;
  system: string;
  patch: string;
  resolved?: boolean;
}

/** Null for a patch that does not apply. */
export async function treeWith(repository: Repository, commit: string, patch: string): Promise<string | null> {
  const result = await repository.apply(commit, Buffer.from(patch.endsWith("\n") ? patch : `${patch}\n`));
  return result.kind === "applied" ? result.tree : null;
}

/** What a random pick among the candidates with the most votes is worth. */
export function overTies(pool: PublishedCandidate[], keys: (string | null)[]): number {
  const tallies = vote(keys);
  const best = tallies.filter(({ count }) => count === tallies[0]?.count);
  return mean(pool.filter((_, at) => best.length === 0 || best.some(({ key }) => key === keys[at])).map(worth));
}

export function worth(candidate: PublishedCandidate | undefined): number {
  return candidate?.resolved ? 1 : 0;
}

export function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}
