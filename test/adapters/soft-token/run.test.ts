import { expect, test } from "vitest";
import { pricing } from "../../../src/adapters/models/pricing.js";
import { replayModel } from "../../../src/adapters/replay/model.js";
import { searchAids } from "../../../src/app/search-aids.js";
import { type RunOptions, runFix } from "../../support/run.js";
import { fixesCart } from "../../support/samples.js";
import { edit, submitPatch, textOf } from "../../support/script.js";
import { encoding, fileOf, identity, type Respond, refusing, saying, serve } from "./rig.js";

const RIGHT = "Give reduce an initial value of zero.";
const misses = [edit("src/cart.js", "sum + price", "price + sum"), submitPatch("Swap the operands.")];

/** A run whose fixer succeeds under one intention only. */
function search(options: RunOptions) {
  return runFix({
    config: { search: { method: "intention", decoder: "soft-token", bootstrap: 1, rounds: 1 } },
    script: { patch: (request) => (textOf(request).includes(RIGHT) ? fixesCart : misses) },
    ...options,
  });
}

async function variables(decoder: Respond) {
  return {
    FIX_ME_PROJECTOR: fileOf(identity(2)),
    FIX_ME_ENCODER_URL: (await serve(encoding((text) => (text === RIGHT ? [0, 5] : [5, 0])))).url,
    FIX_ME_DECODER_URL: (await serve(decoder)).url,
  };
}

test("three variables are enough for the decoder to steer a run, and its replay needs none of them", async () => {
  const run = await search({ env: await variables(saying(RIGHT)) });
  expect([run.outcome, run.attempts]).toEqual(["fixed", 2]);
  expect(run.cost).toMatch(/\| decoder \| `mistralai\/Mistral-7B-Instruct-v0\.2` \|.*\$0\.00/);

  const aids = searchAids({ env: {}, dataDir: "unused", recording: run.events });
  const services = { aids, model: replayModel(run.events, pricing({})) };
  const replay = await search({ repository: run.repository, services });
  expect([replay.outcome, replay.patch, replay.requests]).toEqual(["fixed", run.patch, []]);
});

test("when the decoder refuses, the run goes on by resampling and says why", async () => {
  const run = await search({ env: await variables(refusing(400, "No.")) });
  expect([run.outcome, run.attempts]).toEqual(["not_fixed", 2]);
  expect(run.report).toMatch(/went on by resampling.*soft-token decoder.*fix-me doctor/);
  expect(run.report).not.toContain("FIX_ME_DECODER");
});
