import { openSource } from "../../adapters/git/local-source.js";
import { gitRepository } from "../../adapters/git/repository.js";
import { locate } from "../../locate/locate.js";
import { cacheFor, dataFolder } from "../data-folder.js";
import { readIssueFile } from "./inputs.js";

/** Ranking only reads, so it needs no mirror, which would take longer to make than the ranking does. */
export async function locateCommand(dir: string, options: { issue: string; json?: boolean }): Promise<void> {
  const issue = await readIssueFile(options.issue);
  const source = await openSource(dir);
  const cache = cacheFor(dataFolder(process.env), `local/${source.name}`);
  const files = await locate({ repository: gitRepository(source.dir), commit: source.head, issue, cache, limit: 10 });
  if (options.json) console.log(JSON.stringify({ files }));
  else for (const { path, score } of files) console.log(`${score.toFixed(3)}  ${path}`);
}
