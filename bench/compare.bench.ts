import { join } from "node:path";
import { pastForge } from "../src/adapters/git/past-forge.js";
import { reproduce } from "../src/agents/judging/reproduce.js";
import type { JudgingContext } from "../src/agents/loop/context.js";
import { createJudgeServices } from "../src/app/wiring.js";
import { resolveConfig } from "../src/core/config/file.js";
import { ExplainedError } from "../src/core/errors.js";
import { sha256 } from "../src/core/hash.js";
import type { RivalTrial } from "../src/core/journal/issue-shapes.js";
import type { Reproduction } from "../src/core/report.js";
import { shellWord } from "../src/core/shell.js";
import { vote } from "../src/core/vote.js";
import { inTestbed } from "../src/jobs/evaluate/testbed.js";
import { ranked } from "../src/jobs/rivals/ranking.js";
import { tryRival } from "../src/jobs/rivals/trial.js";
import { withBaselines } from "../src/jobs/run/with-baselines.js";
import type { Baselines } from "../src/judge/baseline.js";
import { patchKey } from "../src/judge/patch-key.js";
import { patchOf } from "../src/judge/trees.js";
import { type Benchmark, readRows, subjectFolder } from "./benchmark.js";
import { mean, overTies, type PublishedCandidate, treeWith, worth } from "./candidates.js";
import { inWorkFolder } from "./fixes/real-fix.js";

interface Instance {
  instance_id: string;
  repo: string;
  base_commit: string;
  problem_statement: string;
}

interface PublishedTest {
  instance_id: string;
  path: string;
  content: string;
}

interface Choice {
  /** A place in the pool. */
  chosen: number;
  keys: (string | null)[];
  /** How many of the published tests fail on the base, and how many candidates pass them all. */
  reproductions: number;
  passing: number;
}

/** For each candidate's existing tests, likeliest first. A run has minutes for this. */
const SECONDS_EACH = 15;
/**
 * Its minutes only decide how long the whole suite is waited for on the base: 20 seconds. The published tests are pytest's,
 * so no other test command is tried.
 */
const CONFIG = resolveConfig({ budget: { minutes: 5 }, environment: { test: "python3 -m pytest" } });

/** Which of an issue's published patches `/fix-me compare` ranks first, given its published tests, valid or not. */
const compare: Benchmark = (options, print) =>
  inWorkFolder(options, async (folder) => {
    const dataDir = join(folder, "data");
    const env = { FIX_ME_SANDBOX: "bubblewrap", ...process.env, FIX_ME_DATA: dataDir };
    const services = await createJudgeServices(env, { info() {}, warn() {}, error: console.error });
    const candidates = readRows<PublishedCandidate>(options, "candidates.jsonl");
    const published = readRows<PublishedTest>(options, "reproductions.jsonl");
    const only = options.only?.split(",");
    const results: (Choice & { pool: PublishedCandidate[] })[] = [];
    let didNotRun = 0;

    for (const instance of readRows<Instance>(options, "instances.jsonl")) {
      const { instance_id, repo, base_commit: commit, problem_statement: body } = instance;
      const isHere = (row: { instance_id: string }): boolean => row.instance_id === instance_id;
      // Ties go to the first, and the rows' own order would give the systems away.
      const pool = candidates.filter(isHere).sort((a, b) => sha256(a.patch).localeCompare(sha256(b.patch)));
      const tests = published.filter(isHere);
      if (pool.length === 0 || tests.length === 0 || only?.every((name) => name !== repo && name !== instance_id))
        continue;

      const { signal } = new AbortController();
      const issue = { number: null, title: "", body, author: null, comments: [] };
      const forge = await pastForge({ origin: { dir: subjectFolder(options, repo) }, commit, issue, dataDir, signal });
      const checkout = await forge.checkout(null, signal);
      const patches = pool.map(({ patch }) => patch);
      const choice = await inTestbed(services, { repository: repo, checkout, config: CONFIG, signal }, (testbed) =>
        withBaselines({ ...testbed, config: CONFIG, issue }, (context, baselines) =>
          choose(context, baselines, patches, tests),
        ),
      ).catch((error: unknown) => {
        if (error instanceof ExplainedError) return error.message;
        throw error;
      });
      if (typeof choice === "string") {
        didNotRun++;
        print({ instance_id, system: null, why: choice });
        continue;
      }
      const { chosen, reproductions, passing } = choice;
      print({ instance_id, system: pool[chosen]?.system, reproductions, passing, of: pool.length });
      results.push({ ...choice, pool });
    }

    const isLabelled = results.length > 0 && candidates.some(({ resolved }) => resolved !== undefined);
    const over = (score: (result: (typeof results)[number]) => number): number | null =>
      isLabelled ? mean(results.map(score)) : null;
    return {
      instances: results.length,
      did_not_run: didNotRun,
      without_a_reproduction: results.filter(({ reproductions }) => reproductions === 0).length,
      resolved: over(({ pool, chosen }) => worth(pool[chosen])),
      random: over(({ pool }) => mean(pool.map(worth))),
      vote: over(({ pool, keys }) => overTies(pool, keys)),
      oracle: over(({ pool }) => Math.max(...pool.map(worth))),
    };
  });

export default compare;

/** It is given no label. A string says why the issue does not run here. */
async function choose(
  context: JudgingContext,
  baselines: Baselines,
  patches: string[],
  tests: PublishedTest[],
): Promise<Choice | string> {
  const { repository, base, syntax } = context;
  const found = await reproductionOf(context, baselines, tests);
  if (typeof found === "string") return found;
  const { reproduction, reproductions } = found;

  const keys: Choice["keys"] = [];
  const entries: { place: number; tree: string; trial: RivalTrial }[] = [];
  for (const [place, patch] of patches.entries()) {
    const tree = await treeWith(repository, base, patch);
    keys.push(tree && (await patchKey(repository, base, tree, syntax)));
    if (!tree || !reproduction) continue;
    const known = entries.find((entry) => entry.tree === tree)?.trial;
    const trial = known ?? (await tryRival(context, baselines, { tree, reproduction, seconds: 0, evidenceMinutes: 0 }));
    entries.push({ place, tree, trial });
  }
  // Existing tests can only lower a candidate, so giving them to each leader in turn finds the same first choice.
  const tested = new Set<string>();
  for (let [first] = ranked(entries); reproduction && first && !tested.has(first.tree); [first] = ranked(entries)) {
    const { tree } = first;
    const trial = await tryRival(context, baselines, { tree, reproduction, seconds: SECONDS_EACH, evidenceMinutes: 0 });
    for (const entry of entries) if (entry.tree === tree) entry.trial = trial;
    tested.add(tree);
  }
  // With no failing test the command ranks nothing. The issue still counts, with the vote's choice.
  const chosen = ranked(entries)[0]?.place ?? vote(keys)[0]?.first ?? 0;
  const passing = entries.filter(
    ({ trial }) => trial.kind === "judged" && trial.reproduction.passed === trial.reproduction.total,
  ).length;
  return { chosen, keys, reproductions, passing };
}

/** All the published tests that fail on the base, as one reproduction. Each is checked as a reporter's would be. */
async function reproductionOf(
  context: JudgingContext,
  baselines: Baselines,
  tests: PublishedTest[],
): Promise<{ reproduction: Reproduction | null; reproductions: number } | string> {
  async function attempt(some: [path: string, content: Uint8Array][]): ReturnType<typeof reproduce> {
    const files = some.map(([path]) => path);
    const patch = await patchOf(context, await context.repository.write(context.base, new Map(some)));
    return reproduce(context, baselines, {
      patch,
      files,
      command: `python -m pytest ${files.map(shellWord).join(" ")}`,
    });
  }
  const distinct = [...new Map(tests.map((test) => [test.content, test])).values()];
  const failing: { file: [string, Uint8Array]; reproduction: Reproduction }[] = [];
  let hasRun = false;
  for (const [index, { path, content }] of distinct.entries()) {
    // The runs' tests share one path, and a dash cannot be in a module's name.
    const file: [string, Uint8Array] = [path.replace(/[^/]+$/, `test_published_${index}.py`), Buffer.from(content)];
    const result = await attempt([file]);
    // One that cannot load would stop pytest before it ran the others.
    const fails = result.kind === "reproduced" && result.reproduction.failing.length > 0;
    if (fails) failing.push({ file, reproduction: result.reproduction });
    hasRun ||= fails || (result.kind === "refused" && result.passingTest !== undefined);
  }
  if (!hasRun) return "None of its published tests ran a case here.";
  const joined = failing.length > 1 ? await attempt(failing.map(({ file }) => file)) : null;
  return joined?.kind === "reproduced"
    ? { reproduction: joined.reproduction, reproductions: failing.length }
    : { reproduction: failing[0]?.reproduction ?? null, reproductions: Math.min(1, failing.length) };
}
