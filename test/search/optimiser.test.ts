import { describe, expect, test } from "vitest";
import { contest, ROUNDS } from "../../bench/search/contest.js";
import { LANDSCAPES } from "../../bench/search/landscapes.js";
import { searchSchema } from "../../src/core/config/search.js";
import { ExplainedError } from "../../src/core/errors.js";
import type { Vector } from "../../src/core/ports/embedder.js";
import type { Verdict } from "../../src/core/verdict.js";
import type { Decoder } from "../../src/search/decoder.js";
import { searchIntentions } from "../../src/search/intention.js";
import { poolDecoder } from "../../src/search/pool-decoder.js";
import { seeded } from "../../src/search/random.js";
import { resample } from "../../src/search/resample.js";
import { select } from "../../src/search/select.js";
import { softTokenDecoder } from "../../src/search/soft-token-decoder.js";
import type { Objective, Trial } from "../../src/search/trials.js";
import { distance, lengthOf } from "../../src/search/vectors.js";
import { Walk } from "../../src/search/walk.js";
import { GREEN, measured, suiteOf } from "../judge/measured.js";

type Fixer = (intention: string | null, number: number) => Partial<Trial> | Promise<Partial<Trial>>;

const FAILED: Trial = { approach: "", score: 1 / 60, progress: false, patchKey: null, final: false };

/** Texts mean the same when their first words are the same. */
const embed = async (_: string, texts: string[]) =>
  texts.map((text) => ({ text, vector: seeded(text.split(" ")[0] ?? "").direction(256) }));

function objective(fixer: Fixer = () => ({})): Objective<Trial> {
  return {
    affordable: async (wanted) => wanted,
    attempt: async (number, intention) => ({
      ...FAILED,
      approach: intention ?? `unguided${number}`,
      patchKey: `patch ${number}`,
      ...(await fixer(intention, number)),
    }),
  };
}

const pool = (propose: (path: string) => string[]) => poolDecoder<Trial>({ embed, propose: async (at) => propose(at) });
const LETTERS = [..."abcdefghijkl"];

async function search(
  settings: object,
  {
    fixer,
    decoder = pool(() => LETTERS),
    earlier = [],
  }: { fixer?: Fixer; decoder?: Decoder<Trial>; earlier?: string[] },
) {
  const lost: string[] = [];
  const guide = { decoder, earlier, random: seeded("test"), onLost: (reason: string) => lost.push(reason) };
  const trials = await searchIntentions(objective(fixer), searchSchema.parse(settings), guide);
  const all = trials.map(({ approach }) => approach);
  return { all, intentions: all.filter((text) => !text.startsWith("unguided")), lost };
}

describe("the pool", () => {
  test("three unguided attempts and fifty rounds try fifty different intentions", async () => {
    const decoder = pool((path) => LETTERS.map((letter) => letter + path));
    const { all, intentions } = await search({ bootstrap: 3, rounds: 50 }, { decoder });
    expect([all.length, new Set(intentions).size]).toEqual([53, 50]);
  });

  test("a paraphrase waits until nothing else is left, and a repeat is never tried", async () => {
    const decoder = pool(() => ["guard it", "Guard it.", "guard against it", "cache", "sort"]);
    const { intentions } = await search({ rounds: 9 }, { decoder });
    expect(
      intentions
        .map((text) => text.split(" ")[0])
        .slice(0, 3)
        .sort(),
    ).toEqual(["cache", "guard", "sort"]);
    expect(intentions.toSorted()).toEqual(["cache", "guard against it", "guard it", "sort"]);
  });

  test("an intention may be tried again after its tenure, but never one from an earlier run", async () => {
    const decoder = pool(() => ["a", "b", "old"]);
    const { intentions } = await search({ rounds: 4, tenure: 1 }, { decoder, earlier: ["old"] });
    expect(intentions.join("")).toMatch(/^(abab|baba)$/);
  });

  test("the strategist is asked again after a new best, and its failure then loses no written intention", async () => {
    const asked: string[] = [];
    const decoder = pool((path) => {
      if (asked.push(path) > 1) throw new ExplainedError("down");
      return LETTERS;
    });
    const { intentions, lost } = await search(
      { rounds: 4 },
      { decoder, fixer: (_, n) => (n === 4 ? { score: 0.5 } : {}) },
    );
    expect([asked, intentions.length, lost]).toEqual([["3", "5"], 4, []]);
  });

  test("the search stops once three rounds bring no better score and no new patch", async () => {
    const { intentions } = await search({ rounds: 9 }, { fixer: () => ({ patchKey: "the same" }) });
    expect(intentions).toHaveLength(3);
  });

  test("it beats an untried entry at random where credit is smooth", async () => {
    let gain = 0;
    for (let draw = 0; draw < 60; draw++) {
      const solved = await contest(LANDSCAPES.smooth(seeded(`test ${draw}`)), `test ${draw}`);
      gain += Number(solved.intention <= ROUNDS) - Number(solved.random <= ROUNDS);
    }
    expect(gain).toBeGreaterThan(5);
  });

  test("it keeps up with an untried entry at random where credit misleads", async () => {
    const solved = { intention: 0, random: 0 };
    for (let draw = 0; draw < 60; draw++) {
      const rounds = await contest(LANDSCAPES.deceptive(seeded(`test ${draw}`)), `test ${draw}`);
      for (const method of ["intention", "random"] as const) solved[method] += Number(rounds[method] <= ROUNDS);
    }
    expect(solved.intention).toBeGreaterThan(0.7 * solved.random);
  });
});

describe("attempts side by side", () => {
  test("neighbours differ, and are the same whichever finishes first", async () => {
    const settings = { rounds: 3, neighbours: 3 };
    const scored = (intention: string | null) => ({ score: seeded(intention ?? "").uniform(), progress: true });
    const backwards: Fixer = async (intention, number) => {
      for (let tick = number; tick < 50; tick++) await null;
      return scored(intention);
    };
    const alone = await search(settings, { fixer: scored });
    expect(new Set(alone.intentions).size).toBe(9);
    expect(await search({ ...settings, parallel: 3 }, { fixer: backwards })).toEqual(alone);
  });

  test("the first runs alone", async () => {
    const trials = await resample(
      objective(() => ({ final: true })),
      searchSchema.parse({ parallel: 4 }),
    );
    expect(trials).toHaveLength(1);
  });

  test("an outage ends the search, unless a fix was found beside it", async () => {
    const run = (fixes: number) =>
      resample(
        objective((_, number) =>
          number === 2 ? Promise.reject(new ExplainedError("down")) : { final: number === fixes },
        ),
        searchSchema.parse({ parallel: 2 }),
      );
    expect((await run(3)).at(-1)?.final).toBe(true);
    await expect(run(4)).rejects.toThrow("down");
  });
});

describe("a walk", () => {
  const at = (x: number, trial: Partial<Trial> = {}) => ({
    place: Float32Array.of(x, 0),
    trial: { ...FAILED, ...trial },
  });
  const climbing = { score: 0.5, progress: true };
  const walkWith = (settings: object) =>
    new Walk([at(0, climbing), at(10)], searchSchema.parse(settings), seeded("walk"));

  test("steps in distances between anchors, which halve over the search", () => {
    const walk = walkWith({ kick_probability: 1 });
    const steps = [0.6, 0.7, 0.8].map((score) => {
      const step = lengthOf(walk.nextMove().aim([]));
      walk.endRound([at(0, { ...climbing, score })]);
      return Math.round(step);
    });
    expect(steps).toEqual([20, 14, 10]);
  });

  test.each([
    { last: 0.6, heads: "uphill" },
    { last: 0.4, heads: "downhill" },
  ])("its last round heads $heads when the one before scored $last against 0.5", ({ last, heads }) => {
    const walk = walkWith({ kick_probability: 0, rounds: 2 });
    walk.endRound([at(0, { ...climbing, score: last })]);
    const [x = 0] = walk.nextMove().aim([]);
    expect(x < 0 ? "uphill" : "downhill").toBe(heads);
  });

  test("moves to an equal score, and always kicks once it stagnates", () => {
    const walk = walkWith({ kick_probability: 0, stagnation: 1, kick_step: 0 });
    expect(walk.nextMove().kick).toBe(false);
    walk.endRound([at(7, climbing)]);
    const { kick, aim } = walk.nextMove();
    expect([kick, ...aim([])]).toEqual([true, 7, 0]);
  });
});

describe("the soft-token decoder", () => {
  const raw = async (path: string, texts: string[]) =>
    (await embed(path, texts)).map(({ text, vector }) => ({ text, vector: vector.map((value) => value * 300) }));

  test("redraws junk and tabu sentences, and goes on from the raw vector that it decoded", async () => {
    const said = [
      "",
      "the the the the the the",
      "}{ ]] 0x00 a b c ;;;;;;",
      "unguided1 said another way",
      "sort the rows first",
    ];
    const vectors: Vector[] = [];
    const verbalise = async (_: string, vector: Vector) => said[vectors.push(vector) - 1] ?? "cache the last page";
    const settings = { rounds: 2, kick_probability: 0, local_step: 0 };
    const fixer: Fixer = (intention) => (intention ? { score: 0.5, progress: true } : {});
    const { intentions } = await search(settings, { decoder: softTokenDecoder({ embed: raw, verbalise }), fixer });
    expect(intentions).toEqual(["sort the rows first", "cache the last page"]);
    const [accepted, next] = vectors.slice(4) as [Vector, Vector];
    expect(lengthOf(accepted)).toBeGreaterThan(300);
    expect(distance(accepted, next)).toBe(0);
  });

  test("gives way to resampling after fifteen redraws of junk", async () => {
    let draws = 0;
    const { all, lost } = await search(
      {},
      { decoder: softTokenDecoder({ embed: raw, verbalise: async () => `${++draws}` }) },
    );
    expect([draws, all.length, lost]).toEqual([16, 5, [expect.stringContaining("search.kick_step")]]);
  });
});

test("selection goes by result, regressions, cases mended, votes and order", () => {
  const candidate = (patchKey: string, broken: number, mended: number, result: Verdict["result"] = "failed") => {
    const measurements = measured({
      reproduction: { command: "test", byName: true, cases: Array(mended).fill({ after: "passed" }) },
      suites: [suiteOf(GREEN, GREEN, { regressions: Array(broken).fill({}) })],
    });
    return { patchKey, verdict: { result, measurements } };
  };
  const rejected = { patchKey: null, verdict: { result: "failed" as const, measurements: null } };
  const rising = [
    [rejected],
    [candidate("a", 1, 3)],
    [candidate("b", 0, 1)],
    [candidate("c", 0, 2)],
    [candidate("d", 0, 2), candidate("d", 0, 2)],
    [candidate("e", 0, 2, "unverified")],
    [candidate("f", 0, 2, "fixed")],
  ];
  for (const [at, [best]] of rising.entries()) expect(select(rising.slice(0, at + 1).flat())[0]).toBe(best);
});
