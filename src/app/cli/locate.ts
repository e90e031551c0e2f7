import { localForge } from "../../adapters/git/local-forge.js";
import { locate } from "../../agents/locate/locate.js";
import { cacheFor, dataFolder } from "../data-folder.js";
import { readIssueFile } from "./inputs.js";

export async function locateCommand(dir: string, options: { issue: string; json?: boolean }): Promise<void> {
  const issue = await readIssueFile(options.issue);
  const dataDir = dataFolder(process.env);
  const { forge, name } = await localForge({ dir, issue, configFile: null, dataDir });
  const { repository, commit } = await forge.checkout(null, new AbortController().signal);
  const files = await locate({ repository, commit, issue, cache: cacheFor(dataDir, name), limit: 10 });
  if (options.json) console.log(JSON.stringify({ files }));
  else for (const { path, score } of files) console.log(`${score.toFixed(3)}  ${path}`);
}
