import { expect, test } from "vitest";
import { revert } from "../../../src/jobs/tune/values.js";
import { NAME, startTuner } from "./rig.js";

/** Thirty merged fixes of ten steps, and five hopeless runs that took all sixty. */
async function wasteful(settings = {}) {
  const tuner = await startTuner(settings);
  for (let run = 0; run < 30; run++) await tuner.pastRun(10, "merged");
  for (let run = 0; run < 5; run++) await tuner.pastRun(60, "closed");
  return tuner;
}

test("with nothing to say, a free tuning writes nothing on GitHub", async () => {
  const { tuneNow, pastRun, github, store, world } = await startTuner();
  await pastRun(10, "merged");
  await tuneNow();
  expect(github.requests).toContain(`GET /repos/${NAME}/issues`);
  expect(github.writes).toEqual([]);
  expect(await store.tuning.versions(NAME)).toEqual([]);
  expect(world).toMatchObject({ minings: 0, errors: [] });
});

test("a step limit comes down to what merged fixes needed, and goes up again when runs hit it", async () => {
  const { tuneNow, pastRun, inForce, reports } = await wasteful();
  await tuneNow();
  expect((await inForce()).agents.fixer.steps).toBe(15);
  expect(reports()[0]?.body).toContain("Lowered from 60 to 15. None of 30 merged fixes needed over 10");

  for (let run = 0; run < 5; run++) await pastRun(15, "open");
  await tuneNow();
  expect((await inForce()).agents.fixer.steps).toBe(30);
  expect(reports()).toMatchObject([{ body: expect.stringContaining("5 of the last 5 runs hit it") }]);
});

test("a limit that was reverted is not lowered again on the same evidence", async () => {
  const { tuneNow, inForce, store } = await wasteful();
  await tuneNow();
  await revert(store.tuning, NAME);
  await tuneNow();
  expect((await inForce()).agents.fixer.steps).toBe(60);
});

test("a limit that maintainers wrote is not tuned", async () => {
  const { tuneNow, store } = await wasteful({ agents: { fixer: { steps: 60 } } });
  await tuneNow();
  expect(await store.tuning.versions(NAME)).toEqual([]);
});

test("a rate limit puts the tuning off, and is not reported as its result", async () => {
  const { tuneNow, github, store, reports, world } = await wasteful();
  await tuneNow();
  const before = reports()[0]?.body;
  const limited = { status: 403, body: { message: "API rate limit exceeded" }, headers: { "retry-after": "3000" } };
  github.intercept = (request) => (request === `GET /repos/${NAME}/issues` ? limited : undefined);
  await tuneNow();
  expect(await store.tuning.versions(NAME)).toHaveLength(1);
  expect([reports()[0]?.body, world.errors]).toEqual([before, []]);
  expect(github.requests.at(-1)).toBe(`GET /repos/${NAME}/issues`);
});
