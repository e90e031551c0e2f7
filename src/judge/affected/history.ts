import { load, store } from "../../core/stored.js";
import type { Testbed } from "../testbed.js";

const COMMITS = 4000;
/** A sweep through many files (formatting, a rename) says nothing about any two of them. */
const MAX_PATHS = 20;

/** The paths that each recent commit changed, newest first. */
export async function recentChanges({
  repository,
  base,
  cache,
}: Pick<Testbed, "repository" | "base" | "cache">): Promise<string[][]> {
  const key = `affected/history/${base}`;
  const stored = await load<string[][]>(cache, key);
  if (stored) return stored;
  const changes = (await repository.history(base, COMMITS))
    .map(({ paths }) => paths)
    .filter(({ length }) => length <= MAX_PATHS);
  await store(cache, key, changes);
  return changes;
}
