import { describe, expect, onTestFinished, test } from "vitest";
import { openStore } from "../../../src/app/wiring.js";
import { paragraphs } from "../../../src/core/markdown/layout.js";
import { count } from "../../../src/core/text.js";
import type { QueuedKind } from "../../../src/jobs/kind.js";
import { KINDS } from "../../../src/jobs/kinds.js";
import { reportOnly } from "../../../src/jobs/publish/announce.js";
import { whyStopped } from "../../../src/jobs/publish/comment.js";
import { executeRun } from "../../../src/jobs/run/execute.js";
import { checkOut, setUpTestbed } from "../../../src/jobs/run/stages.js";
import { surveyProjects } from "../../../src/judge/survey.js";
import { BEARER, TOKEN } from "../../app/web/rig.js";
import { startApp } from "../../support/app.js";
import { needsSandbox } from "../../support/sandboxes.js";

/** The example in docs/adding-a-job.md. */
const surveyKind: QueuedKind = {
  name: "survey",
  lane: "work",
  commands: [{ verb: "survey", argument: "BRANCH", help: "Runs the tests on a branch." }],
  needsIssue: false,
  needsModel: false,
  turn: "none",
  plan: async ({ services }, job) => ({
    run: () =>
      executeRun(services, job, {
        newState: (common) => common,
        showStatus: job.reply,
        async work(progress) {
          const branch = job.command?.kind === "verb" ? job.command.argument : null;
          const checkout = await checkOut(job, progress, branch);
          return surveyProjects(await setUpTestbed(services, job, progress, checkout));
        },
        writeUp: ({ state }, ending) =>
          "outcome" in ending
            ? reportOnly(services, job, ending.outcome, paragraphs(...whyStopped(state, ending)))
            : reportOnly(services, job, "answered", `Fix-Me tested ${count(ending.length, "project")}.`),
        reply: ({ report }) => job.reply(report),
      }),
  }),
};

describe("a kind of job that is only added to the list", () => {
  needsSandbox("bubblewrap");

  test("runs on a person's pull request with no issue and no model, and gets help, a row, a journal and a page", async () => {
    KINDS.push(surveyKind);
    onTestFinished(() => void KINDS.pop());
    const app = await startApp({ env: { FIX_ME_WEB_TOKEN: TOKEN } });
    const pull = await app.repository.openPullRequest({ files: { "README.md": "Hello.\n" } });

    await pull.say("/fix-me help");
    expect(await app.says(/takes these commands/, pull)).toContain("`/fix-me survey BRANCH`");
    await pull.say("/fix-me survey no-such-branch");
    expect(await app.says(/stopped with an error/, pull)).toContain("while checking out the code");
    await pull.say(`/fix-me survey ${pull.head}`);
    await app.says(/Fix-Me tested 1 project/, pull);

    const store = await openStore(app.env);
    onTestFinished(() => store.close());
    const runs = await store.records.runs({ after: null, limit: 10 });
    expect(runs.map(({ kind }) => kind)).toEqual(["survey", "survey"]);
    const events = await store.events(runs[0].id);
    expect(events[0]).toMatchObject({ kind: "start", data: { base: { commit: pull.headCommit } } });
    expect(events.at(-1)).toMatchObject({ kind: "end", data: { outcome: "answered" } });
    const page = await (await fetch(`${app.url()}/runs/${runs[0].id}`, { headers: BEARER })).text();
    expect(page).toMatch(/Survey[\s\S]*Fix-Me tested 1 project/);
    expect(app.provider.requests).toEqual([]);
  });
});
