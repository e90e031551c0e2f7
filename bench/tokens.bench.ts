import { existsSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import type { JournalEvent } from "../src/core/journal/events.js";
import { parseJournal } from "../src/core/journal/file.js";
import type { Benchmark } from "./benchmark.js";

/** What mini-swe-agent used, input and output together, on the five issues of docs/benchmarks.md that both resolved. */
const PEER_TOKENS = {
  "caddyserver__caddy-6051": 10_859,
  "sympy__sympy-13647": 6_162,
  "sympy__sympy-18211": 132_207,
  "sympy__sympy-21612": 13_618,
  "sympy__sympy-24661": 9_869,
};

type Reply = Extract<JournalEvent, { kind: "model" }>;

/** Fix-Me's tokens beside the peer's. `--work` holds, for each issue, a folder of its name that `fix-me eval` wrote to. */
const tokens: Benchmark = async ({ work }, print) => {
  if (!work) throw new Error("Pass --work with the folder that holds each issue's `fix-me eval --out ID`.");
  const rows = Object.entries(PEER_TOKENS).flatMap(([id, peer]) => {
    const read = (file: string): string => readFileSync(join(work, id, id, file), "utf8");
    if (!existsSync(join(work, id, id, "result.json"))) return [];
    const { outcome, grade } = JSON.parse(read("result.json"));
    const replies = parseJournal(id, read("journal.jsonl")).filter((event) => event.kind === "model");
    // Mending a finding is part of what the challenge costs.
    const challenge = replies.filter(({ path }) => path.includes("/challenge/"));
    const own = replies.filter((reply) => !challenge.includes(reply));
    const row = {
      instance_id: id,
      outcome,
      grade: grade?.kind ?? null,
      calls: own.length,
      tokens: tokensOf(own),
      peer_tokens: peer,
      ratio: rounded(tokensOf(own) / peer),
      cacheable_share: rounded(cacheableShare(own)),
      challenge_calls: challenge.length,
      challenge_tokens: tokensOf(challenge),
    };
    print(row);
    return [row];
  });
  return {
    issues: rows.length,
    resolved: rows.filter(({ grade }) => grade === "resolved").length,
    median_ratio: median(rows.map(({ ratio }) => ratio)),
    median_cacheable_share: median(rows.map(({ cacheable_share }) => cacheable_share)),
    median_challenge_tokens: median(rows.map(({ challenge_tokens }) => challenge_tokens)),
  };
};

export default tokens;

const inputOf = (reply: Reply | undefined): number => reply?.data.usage?.inputTokens ?? 0;

function tokensOf(replies: Reply[]): number {
  return replies.reduce((sum, reply) => sum + inputOf(reply) + (reply.data.usage?.outputTokens ?? 0), 0);
}

/** The share of input that repeats the conversation's previous request. What roles share with each other is left out. */
function cacheableShare(replies: Reply[]): number {
  let [repeated, all] = [0, 0];
  for (const [at, reply] of replies.entries()) {
    const previous = replies.slice(0, at).findLast(({ path }) => posix.dirname(path) === posix.dirname(reply.path));
    repeated += Math.min(inputOf(previous), inputOf(reply));
    all += inputOf(reply);
  }
  return repeated / all;
}

function median(values: number[]): number | null {
  const sorted = values.toSorted((a, b) => a - b);
  const [low, high] = [sorted[Math.ceil(sorted.length / 2) - 1], sorted[Math.floor(sorted.length / 2)]];
  return low === undefined || high === undefined ? null : (low + high) / 2;
}

function rounded(value: number): number {
  return Number(value.toFixed(2));
}
