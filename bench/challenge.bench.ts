import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createServices } from "../src/app/wiring.js";
import { type ChallengeRound, isChange } from "../src/core/challenge.js";
import { dataOf } from "../src/core/journal/events.js";
import { formatJournal } from "../src/core/journal/file.js";
import type { Services } from "../src/jobs/run/services.js";
import { type Benchmark, type BenchmarkOptions, readRows } from "./benchmark.js";
import { canFill, type Draw, draw } from "./challenge/draw.js";
import { challengeOne } from "./challenge/one.js";
import { type Passing, screen } from "./challenge/screen.js";
import type { PublishedCandidate } from "./challenge/subject.js";
import { inWorkFolder } from "./fixes/real-fix.js";

const DRAW = new URL("challenge/draw.json", import.meta.url);

/** How one candidate's challenge ended. The counts are of cases that the judge confirmed. */
interface Result extends Pick<ChallengeRound, "kind"> {
  name: string;
  instance_id: string;
  changes: number;
  left_open: number;
  calls: number;
  tokens: number;
  words: string;
}

/**
 * How often the challenge breaks wrong and right patches that pass a reproduction, with the model of `LLM_BASE_URL`.
 * `--part draw` writes the draw anew. `--only` challenges these candidates and shows no label. `--part summary`
 * challenges none. A result in `--work` is never made twice.
 */
const challenge: Benchmark = (options, print) =>
  inWorkFolder(options, async (folder) => {
    if (options.part === "draw") {
      const isResolved = labelsIn(options);
      const site = { options, folder, services: await servicesIn(folder) };
      const passing = await screen(site, (found) => canFill(found, isResolved), print);
      writeFileSync(DRAW, `${JSON.stringify(draw(passing, isResolved), null, 2)}\n`);
      return { passing: passing.length, resolved: passing.filter(isResolved).length };
    }

    const all: Draw = JSON.parse(readFileSync(DRAW, "utf8"));
    const drawn = Object.keys(all).filter((name) => name.startsWith("drawn-"));
    const results: [Passing, Result][] = [];
    for (const name of options.only?.split(",") ?? drawn) {
      const candidate = all[name];
      if (!candidate) throw new Error(`The draw has no ${name}. It has: ${Object.keys(all).join(", ")}.`);
      const file = join(folder, "results", `${name}.json`);
      if (!existsSync(file) && options.part === "summary") continue;
      if (!existsSync(file)) await run(options, folder, name, candidate);
      const result: Result = JSON.parse(readFileSync(file, "utf8"));
      print(result);
      results.push([candidate, result]);
    }
    if (options.only && options.part !== "summary") return { challenged: results.length };

    const isResolved = labelsIn(options);
    const labelled = (label: boolean): Result[] =>
      results.flatMap(([candidate, result]) => (isResolved(candidate) === label ? result : []));
    return {
      challenged: results.length,
      of: options.only?.split(",").length ?? drawn.length,
      issues: new Set(results.map(([{ instance_id }]) => instance_id)).size,
      wrong: tally(labelled(false)),
      right: tally(labelled(true)),
    };
  });

export default challenge;

function servicesIn(folder: string): Promise<Services> {
  const defaults = { FIX_ME_SANDBOX: "bubblewrap", LLM_BASE_URL: "http://127.0.0.1:1/v1" };
  const env = { ...defaults, ...process.env, FIX_ME_DATA: join(folder, "data") };
  return createServices(env, { info() {}, warn() {}, error: console.error });
}

async function run(options: BenchmarkOptions, folder: string, name: string, candidate: Passing): Promise<void> {
  const services = await servicesIn(folder);
  const { round, journal } = await challengeOne({ options, folder, services }, services, candidate);
  const confirmed = round.kind === "found" ? round.trial.confirmed : [];
  const replies = dataOf(journal.events, "model");
  const words = round.kind === "undone" ? round.reason : round.summary;
  if (replies.length === 0) throw new Error(`The model never answered, so ${name} has no result. ${words}`);
  const result: Result = {
    name,
    instance_id: candidate.instance_id,
    kind: round.kind,
    changes: confirmed.filter(isChange).length,
    left_open: confirmed.filter((each) => !isChange(each)).length,
    calls: replies.length,
    tokens: replies.reduce((sum, { usage }) => sum + (usage ? usage.inputTokens + usage.outputTokens : 0), 0),
    words,
  };
  mkdirSync(join(folder, "results"), { recursive: true });
  writeFileSync(join(folder, "results", `${name}.journal.jsonl`), formatJournal(journal.events));
  writeFileSync(join(folder, "results", `${name}.json`), JSON.stringify(result));
}

function labelsIn(options: BenchmarkOptions): (candidate: Passing) => boolean {
  const right = readRows<PublishedCandidate>(options, "candidates.jsonl").filter(({ resolved }) => resolved);
  return ({ instance_id, system }) => right.some((row) => row.instance_id === instance_id && row.system === system);
}

/** A challenge that was not completed counts as one that found nothing. */
function tally(results: Result[]): object {
  const found = results.filter(({ kind }) => kind === "found");
  const mean = (key: "calls" | "tokens"): number => results.reduce((sum, each) => sum + each[key], 0) / results.length;
  return {
    patches: results.length,
    found: found.length,
    share: found.length / results.length,
    with_a_change_of_behaviour: found.filter(({ changes }) => changes > 0).length,
    undone: results.filter(({ kind }) => kind === "undone").length,
    mean_calls: mean("calls"),
    mean_tokens: Math.round(mean("tokens")),
  };
}
