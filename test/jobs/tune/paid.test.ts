import { expect, test } from "vitest";
import { revert } from "../../../src/jobs/tune/values.js";
import { claimNext } from "../../support/claim.js";
import { labelling, measured, NAME, ONE_CHOICE, spend, startTuner } from "./rig.js";

const fault = (refused: boolean) => ({ kind: "fault", usd: 0, message: "The provider is down.", refused }) as const;

test("a better model is adopted, and one issue shows the evidence then and afterwards", async () => {
  const { tuneNow, inForce, reports, world, store } = await startTuner(ONE_CHOICE);
  await tuneNow();
  expect((await inForce()).agents.fixer.model).toBe("large");
  const [report] = reports();
  expect(report?.body).toMatch(/Adopted as better:\*\* `agents.fixer.model: large`.* b = 10 .* c = 0 \(p = 0.0010\)/);
  expect(report?.body).toContain("| `agents.fixer.model: large` | 10 of 10 | $0.10 |");
  expect(report?.body).toContain("| `#30` | `Bug 30 @everyone` | 1 |");

  await revert(store.tuning, NAME);
  world.tried = [];
  await tuneNow();
  expect(world.tried).toEqual([]);
  expect((await inForce()).agents.fixer.model).toBeNull();
  expect(reports()).toEqual([report]);
  expect(report?.body).toMatch(/No change[\s\S]*newest tasks have been used[\s\S]*b = 10[\s\S]*Reverted to no tuned/);
});

test("a model that wins the race and not the holdout is not adopted", async () => {
  const { tuneNow, store, reports, world } = await startTuner(ONE_CHOICE);
  world.attempt = ({ issue }, config) => measured(config.agents.fixer.model === "large" && Number(issue.number) <= 22);
  await tuneNow();
  expect(await store.tuning.versions(NAME)).toEqual([]);
  expect(reports()[0]?.body).toMatch(/No change[\s\S]*Not shown to be better.* b = 2 .* c = 0 \(p = 0.2500\)/);
});

test("tuning gives way to a maintainer's run, and goes on afterwards without repeating a trial", async () => {
  const { tuneNow, poll, inForce, reports, world, store } = await startTuner(ONE_CHOICE);
  const { attempt } = world;
  world.attempt = async (task, config) => {
    if (world.tried.length % 7 === 0) await store.accept(labelling(world.tried.length));
    return attempt(task, config);
  };
  await tuneNow();
  await poll();
  expect(world.tried).toHaveLength(7);
  expect(reports()).toEqual([]);

  for (let run = await claimNext(store); run; run = await claimNext(store)) {
    await run.finish("fixed");
    await poll();
  }
  expect((await inForce()).agents.fixer.model).toBe("large");
  expect(new Set(world.tried).size).toBe(world.tried.length);
  expect(world.minings).toBe(1);
});

test("a provider's outage ends in a plain report, and the next tuning loses no task to it", async () => {
  const { tuneNow, store, reports, world } = await startTuner(ONE_CHOICE);
  const { attempt } = world;
  world.attempt = (task, config) => (world.tried.length > 4 ? fault(false) : attempt(task, config));
  await tuneNow();
  expect(reports()[0]?.body).toMatch(/settings are as they were.*could not be run. The provider is down/);
  expect(await store.tuning.versions(NAME)).toEqual([]);

  world.attempt = attempt;
  await tuneNow();
  expect(reports()[0]?.body).toContain("Adopted as better");
  expect(reports()[0]?.body).not.toContain("Dropped");
});

test("a model that the provider refuses loses, and takes no task away", async () => {
  const { tuneNow, reports, world } = await startTuner(ONE_CHOICE);
  world.attempt = (_, config) => (config.agents.fixer.model === "large" ? fault(true) : measured(true));
  await tuneNow();
  expect(reports()[0]?.body).toContain("No configuration in the race resolved more");
  expect(reports()[0]?.body).not.toContain("Dropped");
});

test.each([
  ["too few tasks", { tasks: 29 }, /A test needs 30 tasks, and 29 could be used/],
  ["an unknown price", { priced: (model: string) => model !== "small" }, /price of `small` is unknown/],
  ["no other model with a price", { priced: (model: string) => model === "small" }, /None was run/],
])("with %s nothing is tried, and the report says why", async (_, change, words) => {
  const { tuneNow, reports, world } = await startTuner(ONE_CHOICE);
  Object.assign(world, change);
  await tuneNow();
  expect(world.tried).toEqual([]);
  expect(reports()[0]?.body).toMatch(words);
});

test("trials and issues each have their own month", async () => {
  const { tuneNow, reports, world, store } = await startTuner(ONE_CHOICE);
  const issues = await store.begin({ kind: "command-line", repository: NAME, issue: 1 });
  const trial = await store.tuning.beginTrial(NAME);
  await spend(issues, "attempt/1/fixer/1", 7);
  await spend(trial, "attempt/1/fixer/1", 95);
  expect((await issues.statement()).totals).toMatchObject({ dayUsd: 7, monthUsd: 7 });
  expect((await trial.statement()).totals).toMatchObject({ dayUsd: 95, monthUsd: 95 });

  await tuneNow();
  expect(world).toMatchObject({ minings: 0, tried: [] });
  expect(reports()[0]?.body).toMatch(
    /more than is left of `tuning.usd_per_month`[\s\S]*\$95.00 this month, of \$100.00/,
  );
});

test("a report whose creation landed unseen is found again, and a stranger's copy is left alone", async () => {
  const { github, repository, tuneNow, reports, world } = await startTuner(ONE_CHOICE);
  const body = "<!-- fix-me:tuning -->\nMine now.";
  const copy = await repository.openIssue({ title: "Fix-Me's tuning report", body, author: "stranger" });
  world.tasks = 3;
  github.intercept = async (request, serve) => {
    if (request !== `POST /repos/${NAME}/issues`) return undefined;
    await serve();
    return { status: 502, body: {} };
  };
  await tuneNow();
  expect(reports()).toHaveLength(1);
  expect(copy.body).toBe(body);
  expect(world.errors).toEqual([]);
});
