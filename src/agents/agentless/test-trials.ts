import pLimit from "p-limit";
import { repositoryPath } from "../../core/repository-path.js";
import { isDropping } from "../../ecosystems/leftovers.js";
import { isRunnerSettings, isTestFile } from "../../ecosystems/test-files.js";
import type { Baselines } from "../../judge/baseline.js";
import { commandFor } from "../../judge/run-tree.js";
import { type Reproduced, reproduce } from "../judging/reproduce.js";
import type { JudgingContext } from "../loop/context.js";
import { prompt } from "../loop/prompts.js";
import { type Draft, draft, formatted } from "./drafts.js";

export interface TestFile {
  path?: string;
  content?: string;
  command?: string;
}

export type SampledTestRun =
  /** `key` is the same for tests that differ only in their file's name, comments or layout. */
  { kind: "ran"; key: string; result: Reproduced } | { kind: "unusable"; reason: string };

/** Gives a function that tries a sampled test on the base. Tests run one at a time, and equivalent ones only once. */
export function testTrials(context: JudgingContext, baselines: Baselines): (test: TestFile) => Promise<SampledTestRun> {
  const { repository, base, syntax } = context;
  const inTurn = pLimit(1);
  const runs = new Map<string, Promise<Reproduced>>();
  const unusable = (section: string): SampledTestRun => ({
    kind: "unusable",
    reason: prompt("agentless-tests", section),
  });

  async function run(drafted: Draft, command: string): Promise<Reproduced> {
    const captured = await formatted(context, drafted);
    if (captured.kind === "refused") return { ...captured, output: "" };
    return reproduce(context, baselines, { patch: captured.patch, files: drafted.paths, command });
  }

  return async ({ content, ...given }) => {
    const path = repositoryPath(given.path ?? "");
    if (!path || !content?.trim()) return unusable("no-test");
    if (!isTestFile(path) || isRunnerSettings(path) || isDropping(path)) return unusable("not-a-test");
    if (await repository.readFile(base, path)) return unusable("exists");
    const drafted = await draft(context, [{ path, search: "", replace: content }], []);
    if (drafted.kind === "refused") return { kind: "unusable", reason: drafted.reason };
    // A model that can run nothing could only guess at a command.
    const command = given.command?.trim() || (await commandFor(context, drafted.tree, drafted.paths, baselines));
    if (!command) return unusable("no-command");

    const key = await syntax.normalise(path, Buffer.from(content));
    const identity = JSON.stringify([path, command, key]);
    const result = runs.get(identity) ?? inTurn(() => run(drafted, command));
    runs.set(identity, result);
    return { kind: "ran", key, result: await result };
  };
}
