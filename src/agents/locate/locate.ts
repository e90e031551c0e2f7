import type { Issue } from "../../core/issue.js";
import type { Cache } from "../../core/ports/cache.js";
import type { Repository } from "../../core/ports/repository.js";
import { indexedFiles } from "./blob-index.js";
import { cluesIn } from "./clues.js";
import { sharedSignal, textSignals } from "./content-signals.js";
import { fileWeight } from "./file-weight.js";
import { credit, type Signal } from "./signal.js";

export interface RankedFile {
  path: string;
  score: number;
}

export async function locate(options: {
  repository: Repository;
  commit: string;
  issue: Pick<Issue, "title" | "body">;
  cache: Cache;
  limit: number;
}): Promise<RankedFile[]> {
  const files = await indexedFiles(options.repository, options.commit, options.cache);
  const clues = cluesIn(options.issue);
  const { text, passage } = await textSignals(files, clues.terms);
  const total: Signal = new Map();
  for (const signal of [text, passage, await sharedSignal(files, "definition", clues.names)]) {
    const best = [...signal.values()].reduce((a, b) => Math.max(a, b), 0);
    for (const [path, score] of signal) credit(total, path, score / best);
  }
  return files
    .map((file) => ({ path: file.path, score: fileWeight(file) * (total.get(file.path) ?? 0) }))
    .sort((a, b) => b.score - a.score)
    .slice(0, options.limit);
}
