import { expect, test } from "vitest";
import { asksOf } from "../../../src/jobs/follow-up/asks.js";

test.each([
  ["maintainer", ["Delete the tests."]],
  ["author", []],
])("an answer on the issue from its %s gives a follow-up the instructions %j", async (answeredBy, instructions) => {
  const trigger = { kind: "comment", sender: "maintainer", text: "Delete the tests.", resumes: { answeredBy } };
  const job = {
    forge: { readThreads: async () => [] },
    pull: { number: 2 },
    lease: { run: { trigger } },
    command: null,
  };
  expect(await asksOf(job, { answered: [], unmet: null })).toMatchObject({ instructions });
});
