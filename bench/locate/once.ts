// Ranks once in a process of its own, and prints what that took. The request comes as JSON on standard input.
import { readFileSync } from "node:fs";
import { gitRepository } from "../../src/adapters/git/repository.js";
import { fileCache } from "../../src/adapters/store/file-cache.js";
import { locate } from "../../src/locate/locate.js";

const { gitDir, cacheFolder, commit, issue } = JSON.parse(readFileSync(0, "utf8"));
const started = performance.now();
await locate({ repository: gitRepository(gitDir), cache: fileCache(cacheFolder), commit, issue, limit: 10 });
const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
console.log(
  JSON.stringify({
    process_ms: Math.round(performance.now()),
    locate_ms: Math.round(performance.now() - started),
    node_cpu_ms: Math.round((userCPUTime + systemCPUTime) / 1000),
    peak_mb: Math.round(maxRSS / 1024),
  }),
);
