import { expect, test } from "vitest";
import { resolveConfig } from "../../../src/core/config/file.js";
import { seeded } from "../../../src/search/random.js";
import { layerOf } from "../../../src/search/tuning/configuration.js";
import { narrowed } from "../../../src/search/tuning/sampler.js";
import { type AllowedModel, type Space, spaceOf } from "../../../src/search/tuning/space.js";

const models: AllowedModel[] = [
  { name: "plain", temperatures: [0, 1], efforts: [] },
  { name: "reasoning", temperatures: [], efforts: ["low", "high"] },
  { name: "either", temperatures: [0], efforts: ["low"] },
];
const prompts = ["default", "methodical"];
const spaceFor = (file = {}, tuned = {}) =>
  spaceOf({ config: resolveConfig(tuned, file), defaultModel: "plain", models, prompts, written: [file] });
const optionsIn = (space: Space) => space.flatMap(({ options }) => options);
const keysIn = (space: Space) => optionsIn(space).flatMap(Object.keys);
const fixersIn = (space: Space, under: Record<string, unknown>) =>
  (space.find(({ name }) => name === "agents.fixer.model")?.options ?? []).map((option) => {
    const { model, temperature, reasoning_effort } = resolveConfig(under, layerOf(option)).agents.fixer;
    return [model, temperature, reasoning_effort];
  });

test("a configuration becomes a layer in the file's own shape", () => {
  expect(layerOf({ pipeline: "agentless", "agents.fixer.steps": 30, "agents.fixer.temperature": null })).toEqual({
    pipeline: "agentless",
    agents: { fixer: { steps: 30, temperature: null } },
  });
});

test.each([{}, { pipeline: "agentless" }, { agents: { fixer: { steps: 1 } }, search: { rounds: 1000 } }])(
  "from %j every option is a valid change, but for one in each parameter that changes nothing",
  (tuned) => {
    const config = JSON.stringify(resolveConfig(tuned));
    for (const { options } of spaceFor({}, tuned)) {
      const same = options.filter((option) => JSON.stringify(resolveConfig(tuned, layerOf(option))) === config);
      expect(same).toEqual([{}]);
    }
  },
);

test("a model gets a temperature or an effort that it takes, never both, whatever was tuned before", () => {
  const tuned = { agents: { fixer: { model: "reasoning", reasoning_effort: "high" } } };
  expect(fixersIn(spaceFor({}, tuned), tuned)).toEqual([
    ["reasoning", null, "high"],
    ["plain", null, null],
    ["plain", 0, null],
    ["plain", 1, null],
    ["reasoning", null, null],
    ["reasoning", null, "low"],
    ["either", null, null],
    ["either", 0, null],
    ["either", null, "low"],
  ]);
});

test("a maintainer's temperature stays, so only models that take it are tried", () => {
  const file = { agents: { fixer: { temperature: 1 } } };
  expect(fixersIn(spaceFor(file), file)).toEqual([]);
  const cold = { agents: { fixer: { temperature: 0 } } };
  expect(fixersIn(spaceFor(cold), cold)).toEqual([
    [null, 0, null],
    ["either", 0, null],
  ]);
});

test("what maintainers wrote is not tuned, and their model holds for every agent", () => {
  const keys = keysIn(spaceFor({ model: "plain", pipeline: "two-agent", agents: { fixer: { steps: 60 } } }));
  expect(keys.filter((key) => /\.model|pipeline|fixer\.steps/.test(key))).toEqual([]);
  expect(keys).toEqual(expect.arrayContaining(["agents.fixer.temperature", "agents.reporter.steps"]));
});

test("prompt variants are tried, and the settings of a search that is off are not", () => {
  const space = spaceFor({ search: { method: "none" } });
  expect(optionsIn(space)).toContainEqual({ "agents.fixer.prompt": "methodical" });
  expect(keysIn(space).filter((key) => key.startsWith("search."))).toEqual([]);
});

test("one tuning races five parameters, nearly always the fixer's model, and in time all of them", () => {
  const space = spaceFor();
  const raced = Array.from({ length: 100 }, (_, at) => narrowed(space, seeded(`week ${at}`)).map(({ name }) => name));
  expect(new Set(raced.map(({ length }) => length))).toEqual(new Set([5]));
  expect(raced.filter((names) => names.includes("agents.fixer.model")).length).toBeGreaterThan(85);
  expect(new Set(raced.flat()).size).toBe(space.length);
});
