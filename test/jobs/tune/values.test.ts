import { expect, onTestFinished, test } from "vitest";
import { sqliteStore } from "../../../src/adapters/store/sqlite.js";
import { systemPrompt } from "../../../src/agents/loop/prompts.js";
import { PROMPT_VARIANTS } from "../../../src/core/config/schema.js";
import { readAllowedModels } from "../../../src/jobs/tune/allowed-models.js";
import { adopting, currentVersion, revert, settingsOf, successorOf, UNTUNED } from "../../../src/jobs/tune/values.js";

const challenger = { "agents.fixer.model": "large", "agents.fixer.temperature": 0.5, "search.rounds": 1 };
const adopted = successorOf(UNTUNED, { ...adopting(UNTUNED, challenger, []), because: "" });

test("what maintainers write wins, and is no longer called tuned", () => {
  const { config, tuned } = settingsOf(adopted, [{ search: { rounds: 5 } }]);
  expect(config).toMatchObject({ search: { rounds: 5 }, agents: { fixer: { model: "large" } } });
  expect(Object.keys(tuned?.values ?? {})).toEqual(["agents.fixer.model", "agents.fixer.temperature"]);
});

test("a maintainer's new model replaces the tuned one, with the temperature that went with it", () => {
  expect(settingsOf(adopted, [{ model: "mine" }]).tuned?.values).toEqual({ "search.rounds": 1 });
});

test("a temperature that was tuned for the maintainer's own model is used", () => {
  const written = [{ model: "mine" }];
  const version = { ...adopted, ...adopting(adopted, { "agents.fixer.temperature": 1 }, written) };
  expect(settingsOf(version, written).config.agents.fixer).toMatchObject({ model: null, temperature: 1 });
});

test("a tuned key that this release does not know is passed over", () => {
  expect(settingsOf({ ...UNTUNED, trialled: { "search.gone": 1 } }, [])).toEqual(settingsOf(UNTUNED, []));
});

test("each revert goes one change further back, until nothing is tuned", async () => {
  const store = await sqliteStore(":memory:");
  onTestFinished(() => store.close());
  const { tuning } = store;
  for (const rounds of [2, 1]) {
    const limits = { "search.rounds": rounds };
    await tuning.addVersion(
      "Acme/Shop",
      successorOf(await currentVersion(tuning, "Acme/Shop"), { limits, because: "" }),
    );
  }
  expect(await revert(tuning, "acme/shop")).toMatchObject({ version: 3, limits: { "search.rounds": 2 } });
  expect((await revert(tuning, "acme/shop")).limits).toEqual({});
  await expect(revert(tuning, "acme/shop")).rejects.toThrow(/no tuned values to revert/);
  await expect(tuning.addVersion("acme/shop", adopted)).rejects.toThrow(/changed meanwhile/);
});

test("both agents have every prompt variant, and a role that borrows their settings keeps its own", () => {
  const promptsOf = (role: string) => new Set(PROMPT_VARIANTS.map((variant) => systemPrompt(role, variant)));
  expect(["reporter", "fixer", "strategist"].map((role) => promptsOf(role).size)).toEqual([2, 2, 1]);
});

test("the operator lists models, each with the values that it takes", () => {
  expect(readAllowedModels({ FIX_ME_TUNING_MODELS: "qwen/coder:30b, gpt-4.1=0.7/0,gpt-5=low/high," })).toEqual([
    { name: "qwen/coder:30b", temperatures: [], efforts: [] },
    { name: "gpt-4.1", temperatures: [0, 0.7], efforts: [] },
    { name: "gpt-5", temperatures: [], efforts: ["low", "high"] },
  ]);
});

test.each(["a b", "a=", "a=3", "a=lots", "=1"])("FIX_ME_TUNING_MODELS=%s is refused", (FIX_ME_TUNING_MODELS) => {
  expect(() => readAllowedModels({ FIX_ME_TUNING_MODELS })).toThrow(/FIX_ME_TUNING_MODELS has/);
});
