import { expect, test } from "vitest";
import { resolveConfig } from "../../../src/core/config/file.js";
import { type Configuration, layerOf } from "../../../src/search/tuning/configuration.js";
import { type PastRun, tuneLimits } from "../../../src/search/tuning/limits.js";

const STEPS = "agents.fixer.steps";
const limits = { "agents.reporter.steps": 40, [STEPS]: 60, "search.rounds": 3, "budget.usd_per_issue": 2 };
const success: PastRun = {
  merged: true,
  steps: { reporter: [30], fixer: [20] },
  attempts: 1,
  chosenAttempt: 1,
  usd: 0.5,
  limits,
  hit: [],
};
const waste: PastRun = {
  ...success,
  merged: false,
  steps: { reporter: [40], fixer: [60, 60, 60, 60, 60] },
  attempts: 5,
  chosenAttempt: null,
  usd: 2,
  hit: [STEPS, "search.rounds"],
};
const times = (count: number, run: PastRun) => Array<PastRun>(count).fill(run);
const past = [...times(29, success), ...times(5, waste)];
const under = (steps: number, run: PastRun): PastRun => ({ ...run, limits: { ...limits, [STEPS]: steps } });
const cutShort = (steps: number) => under(steps, { ...waste, merged: null, steps: { reporter: [9], fixer: [steps] } });

function decide(runs: PastRun[], tuned: Configuration = {}, file = {}) {
  const config = resolveConfig(layerOf(tuned), file);
  const decisions = tuneLimits({ runs, config, untuned: resolveConfig(file), written: [file] });
  return Object.fromEntries(decisions.map((decision) => [decision.key, decision]));
}

test("limits fall to what every success needed and a margin, with what that would have saved", () => {
  expect(decide(past)).toMatchObject({
    "agents.reporter.steps": { kind: "kept", reason: "little-to-save" },
    [STEPS]: { kind: "lowered", from: 60, to: 30, most: 20, successes: 29, used: 2080, saved: 750, runsCut: 5 },
    "search.rounds": { kind: "lowered", to: 1, saved: 10 },
    "budget.usd_per_issue": { kind: "lowered", to: 0.75, saved: 6.25 },
  });
});

test("28 successes are too few, and an open issue is not one", () => {
  const decision = decide([...past.slice(1), { ...success, merged: null }])[STEPS];
  expect(decision).toMatchObject({ kind: "kept", reason: "too-few-successes", successes: 28, needed: 29 });
});

test("one hard-won success keeps the limits that it needed", () => {
  const decisions = decide([...past, { ...waste, merged: true, chosenAttempt: 4 }]);
  expect(Object.values(decisions).map(({ kind }) => kind)).toEqual(["kept", "kept", "kept", "kept"]);
});

test("limits stay when they cut nothing, when a maintainer wrote them, and when prices are unknown", () => {
  expect(decide(times(50, success))[STEPS]).toMatchObject({ reason: "little-to-save" });
  expect(decide(past, {}, { agents: { fixer: { steps: 60 } } })[STEPS]).toMatchObject({ reason: "written" });
  expect(decide(past.map((run) => ({ ...run, usd: null })))["budget.usd_per_issue"]?.kind).toBe("kept");
});

test("a lowered limit stays while it cuts no more runs than was foreseen", () => {
  const since = [...times(17, under(30, success)), ...times(3, cutShort(30))];
  expect(decide([...past, ...since], { [STEPS]: 30 })[STEPS]?.kind).toBe("kept");
});

test("it rises when runs begin to hit it, never above the untuned value, and does not fall straight back", () => {
  const runs = [...past, ...times(2, cutShort(35))];
  expect(decide(runs, { [STEPS]: 35 })[STEPS]).toMatchObject({ kind: "raised", reason: "hit-often", to: 60, hits: 2 });
  expect(decide(runs)[STEPS]).toMatchObject({ kind: "kept", reason: "was-too-tight" });
});

test("it rises when a success comes close to it", () => {
  const close = under(30, { ...success, steps: { reporter: [9], fixer: [28] } });
  expect(decide([...past, close], { [STEPS]: 30 })[STEPS]).toMatchObject({ reason: "close-call", to: 42 });
});
