import { withBorrowed } from "../../adapters/git/borrowed.js";
import { openSource } from "../../adapters/git/local-source.js";
import { count } from "../../core/text.js";
import { affectedTests } from "../../judge/affected/affected.js";
import { cacheFor, dataFolder } from "../data-folder.js";
import { patchedTree, readPatchFile } from "./patch-file.js";

export async function affectedCommand(dir: string, options: { patch: string; json?: boolean }): Promise<void> {
  const patch = await readPatchFile(options.patch);
  const source = await openSource(dir);
  const cache = cacheFor(dataFolder(process.env), `local/${source.name}`);
  const { files, all } = await withBorrowed(source, async (repository) => {
    const tree = await patchedTree(repository, source.head, options.patch, patch);
    const { signal } = new AbortController();
    return affectedTests({ repository, base: source.head, cache, signal }, tree);
  });
  if (options.json) return console.log(JSON.stringify({ files, total: all.length }));
  for (const { path, score } of files) console.log(`${score.toFixed(3).padStart(7)}  ${path}`);
  console.error(
    all.length === 0
      ? "No test files were found in this repository."
      : `The patch may affect ${files.length} of ${count(all.length, "test file")}.`,
  );
}
