import fc from "fast-check";
import { expect, test } from "vitest";
import { seeded } from "../../../src/search/random.js";
import type { Configuration } from "../../../src/search/tuning/configuration.js";
import type { Measure, NamedTask, Problem, TrialResult } from "../../../src/search/tuning/problem.js";
import { estimate, tune } from "../../../src/search/tuning/tune.js";

type World = (task: number, configuration: Configuration) => TrialResult;

const measured = (measure: Partial<Measure>): TrialResult => ({
  kind: "measured",
  resolved: true,
  usd: 1,
  seconds: 60,
  ...measure,
});
const choice = (name: string, ...values: string[]) => ({
  name,
  options: [{}, ...values.map((value) => ({ [name]: value }))],
  ordered: false,
  weight: 1,
});
const budget = { usd: 1000, trials: 1000, mostUsdPerTrial: 2, usualUsdPerTrial: 1 };
const ids = (from: number, to: number) => Array.from({ length: to - from }, (_, at) => String(from + at));
const tasksUpTo = (count: number) => ids(0, count).map((id) => ({ id }));
const strongIsBetter: World = (task, { model }) => measured({ resolved: model === "strong" || task % 2 === 0 });
const noisy: World = (task, configuration) => {
  const random = seeded(JSON.stringify([task, configuration]));
  return measured({ resolved: random.uniform() < 0.5, usd: 2 * random.uniform() });
};

/** 90 tasks, so the holdout is tasks 60 to 89. */
function rig(world: World, changes: Partial<Problem<NamedTask>> = {}) {
  const calls: { task: number; configuration: Configuration; phase: string }[] = [];
  const problem: Problem<NamedTask> = {
    tasks: tasksUpTo(90),
    space: [choice("model", "weak", "strong")],
    budget,
    seed: "seed",
    lastHoldout: [],
    trial: async ({ id }, configuration, phase) => {
      calls.push({ task: Number(id), configuration, phase });
      return world(Number(id), configuration);
    },
    ...changes,
  };
  return { problem, calls };
}

test("a better setting is found on the older tasks and adopted after one interleaved test on the newest", async () => {
  const { problem, calls } = rig(strongIsBetter);
  const tuning = await tune(problem);

  expect(tuning).toMatchObject({
    kind: "adopted",
    test: { claim: "better", b: 15, c: 0, challenger: { configuration: { model: "strong" }, resolved: 30 } },
    holdout: ids(60, 90),
    trials: calls.length,
    usd: calls.length,
  });
  expect(tuning.elites.map(({ configuration }) => configuration)).toEqual([{ model: "strong" }, {}]);
  expect(calls.slice(0, -60).every(({ task, phase }) => task < 60 && phase === "race")).toBe(true);
  expect(calls.slice(-60).map(({ task }) => String(task))).toEqual(ids(60, 90).flatMap((id) => [id, id]));
  expect(new Set(calls.map((call) => JSON.stringify(call))).size).toBe(calls.length);
});

test("a setting that shone only in the race is refused", async () => {
  const { problem } = rig((task, configuration) => strongIsBetter(task, task < 68 ? configuration : {}));
  expect(await tune(problem)).toMatchObject({ kind: "refused", reason: "not-significant", test: { b: 4, c: 0 } });
});

test("when nothing beats the settings in force, the holdout stays unopened", async () => {
  const { problem, calls } = rig((task) => strongIsBetter(task, {}));
  expect(await tune(problem)).toMatchObject({ kind: "untested", reason: { kind: "incumbent-won" } });
  expect(calls.filter(({ task }) => task >= 60)).toEqual([]);
});

test.each<[string, (task: number) => Partial<Measure>, object]>([
  ["is adopted", () => ({ usd: 0.5 }), { kind: "adopted" }],
  ["is refused for a small saving", () => ({ usd: 0.9 }), { reason: "small-saving" }],
  ["is refused for lost fixes", (task) => ({ usd: 0.5, resolved: task > 61 }), { reason: "may-resolve-fewer" }],
  ["is refused for a fluke", (task) => ({ usd: task % 2 ? 0.1 : 1.1 }), { reason: "not-significant" }],
])("a setting that halved the race's cost %s", async (_, onHoldout, decision) => {
  const { problem } = rig((task, { model }) => {
    if (model !== "weak") return measured({});
    return measured(task < 60 ? { usd: 0.5 } : onHoldout(task));
  });
  expect(await tune(problem)).toMatchObject({ ...decision, test: { claim: "cheaper" } });
});

test("a task that faults for one side is dropped for both", async () => {
  const { problem } = rig((task, configuration) =>
    task % 10 === 1 && configuration.model ? { kind: "dropped", usd: 0.5 } : strongIsBetter(task, configuration),
  );
  const tuning = await tune(problem);
  expect(tuning).toMatchObject({ test: { b: 12, challenger: { tasks: 27 }, incumbent: { tasks: 27, usd: 27 } } });
  expect(tuning.dropped).toEqual(expect.arrayContaining(["61", "71", "81"]));
});

test.each<[string, number, TrialResult, string]>([
  ["an outage in the race", 0, { kind: "dropped", usd: 0 }, "too-many-dropped"],
  ["an outage in the test", 69, { kind: "dropped", usd: 0 }, "too-many-dropped"],
  ["an empty purse in the race", 0, { kind: "out-of-money" }, "out-of-money"],
  ["an empty purse on the last task", 89, { kind: "out-of-money" }, "out-of-money"],
])("%s changes nothing", async (_, from, result, kind) => {
  const { problem } = rig((task, configuration) => (task >= from ? result : strongIsBetter(task, configuration)));
  expect(await tune(problem)).toMatchObject({ kind: "untested", reason: { kind } });
});

test.each<[Partial<Problem<NamedTask>>, object]>([
  [{ space: [] }, { kind: "nothing-to-tune" }],
  [{ tasks: tasksUpTo(29) }, { kind: "too-few-tasks", tasks: 29, needed: 30 }],
  [{ lastHoldout: ids(50, 76) }, { kind: "holdout-used", fresh: 14, needed: 15 }],
  [{ budget: { ...budget, usd: 100 } }, { kind: "budget-too-small", neededUsd: 107, neededTrials: 90 }],
])("nothing is spent when no test could follow, and a dry run says the same (%#)", async (changes, reason) => {
  const { problem, calls } = rig(strongIsBetter, changes);
  expect(await tune(problem)).toMatchObject({ kind: "untested", reason });
  expect(estimate(problem)).toEqual({ kind: "blocked", reason });
  expect(calls).toEqual([]);
});

test("the holdout reopens once half of it is new", async () => {
  expect((await tune(rig(strongIsBetter, { lastHoldout: ids(50, 75) }).problem)).kind).toBe("adopted");
});

test("the least budget that a dry run accepts is enough for a race and a test", async () => {
  const { problem } = rig(strongIsBetter, { space: [choice("model", "strong")], budget: { ...budget, usd: 107 } });
  expect(estimate(problem)).toMatchObject({ kind: "ready", trials: 105, usd: 105 });
  expect((await tune(problem)).kind).toBe("adopted");
});

const wide = ["a", "b", "c", "d", "e", "f"].map((name) => choice(name, "x", "y"));

test("the test's cost is set aside even when trials cost five times the guess", async () => {
  const world: World = (task, { a, b }) => measured({ resolved: Boolean(a ?? b) || task % 2 === 0 });
  const { problem } = rig(world, { space: wide, budget: { ...budget, usd: 300, usualUsdPerTrial: 0.2 } });
  expect((await tune(problem)).kind).toBe("adopted");
});

test("no budget is ever passed", async () => {
  const budgets = fc.record({
    usd: fc.integer({ min: 0, max: 300 }),
    trials: fc.integer({ min: 0, max: 300 }),
    mostUsdPerTrial: fc.constant(2),
    usualUsdPerTrial: fc.constantFrom(0, 0.1, 1),
  });
  const property = fc.asyncProperty(budgets, async (limits) => {
    const { usd, trials } = await tune(rig(noisy, { space: wide, budget: limits }).problem);
    expect(usd).toBeLessThanOrEqual(limits.usd);
    expect(trials).toBeLessThanOrEqual(limits.trials);
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test("a resumed tuning asks for the same trials in the same order, and another seed for others", async () => {
  const callsFor = async (seed: string) => {
    const { problem, calls } = rig(noisy, { space: wide, seed, budget: { ...budget, trials: 300 } });
    await tune(problem);
    return calls;
  };
  const first = await callsFor("one");
  expect(await callsFor("one")).toEqual(first);
  expect(await callsFor("two")).not.toEqual(first);
});
