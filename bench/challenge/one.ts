import { sqliteStore } from "../../src/adapters/store/sqlite.js";
import { brief } from "../../src/agents/briefing/briefing.js";
import { challengePatch } from "../../src/agents/challenge/challenger.js";
import { reproduce } from "../../src/agents/judging/reproduce.js";
import type { RunContext } from "../../src/agents/loop/context.js";
import type { ChallengeRound } from "../../src/core/challenge.js";
import { Journal } from "../../src/core/journal/journal.js";
import { Ledger } from "../../src/core/ledger.js";
import { type ModelServices, NO_MODEL } from "../../src/jobs/run/services.js";
import { Lease } from "../../src/jobs/worker/lease.js";
import { Baselines } from "../../src/judge/baseline.js";
import { patchOf } from "../../src/judge/trees.js";
import { readRows } from "../benchmark.js";
import type { Passing } from "./screen.js";
import {
  CONFIG,
  onIssue,
  type PublishedCandidate,
  type PublishedTest,
  PYTEST,
  type Site,
  sourcesOf,
} from "./subject.js";

/** Challenges a candidate as a run would, with the issue's title for a report. Nothing here reads a label. */
export async function challengeOne(
  site: Site,
  { model, defaultModel, documents }: ModelServices,
  { instance_id, system, reproduction: author }: Passing,
): Promise<{ round: ChallengeRound; journal: Journal }> {
  if (!defaultModel) throw new Error(NO_MODEL);
  const rows = <Row extends { instance_id: string }>(file: string): Row[] =>
    readRows<Row>(site.options, file).filter((row) => row.instance_id === instance_id);
  const candidate = rows<PublishedCandidate>("candidates.jsonl").find((row) => row.system === system);
  const test = rows<PublishedTest>("reproductions.jsonl").find((row) => row.run === author);
  if (!candidate || !test) throw new Error(`The data lacks a drawn candidate or reproduction of ${instance_id}.`);

  const store = await sqliteStore(":memory:");
  const lease = new Lease(await store.begin({ kind: "command-line", repository: "benchmark", issue: null }));
  try {
    return await onIssue(site, instance_id, async ({ testbed, issue, forge, checkout }) => {
      const journal = new Journal([], async () => {});
      const ledger = new Ledger(lease.run, CONFIG.budget, model);
      const context: RunContext = {
        ...testbed,
        config: CONFIG,
        model,
        defaultModel,
        documents,
        journal,
        ledger,
        issue,
      };
      const withTest = async (tree: string): Promise<string> =>
        patchOf(context, await context.repository.write(tree, new Map([[test.path, Buffer.from(test.content)]])));

      const proposal = { patch: await withTest(context.base), files: [test.path], command: `${PYTEST} ${test.path}` };
      const reproduced = await reproduce(context, new Baselines(context), proposal);
      if (reproduced.kind === "refused") throw new Error(`${reproduced.reason}\n${reproduced.output}`);
      const sources = await sourcesOf(context, candidate);
      if (!sources) throw new Error(`A drawn candidate of ${instance_id} does not apply.`);
      const round = await challengePatch(context, "challenge", {
        briefing: await brief(context, checkout, forge),
        report: { title: issue.title, summary: "", rootCause: null, locations: [] },
        reproduction: reproduced.reproduction,
        patch: await withTest(sources),
      });
      return { round, journal };
    });
  } finally {
    lease.end();
    await store.close();
  }
}
