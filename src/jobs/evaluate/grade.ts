import type { Patch } from "../../core/report.js";
import { clip, some } from "../../core/text.js";
import { isRunnableTest } from "../../ecosystems/test-files.js";
import { commandFor, runOnTree } from "../../judge/run-tree.js";
import type { Testbed } from "../../judge/testbed.js";
import { treeOf } from "../../judge/trees.js";
import { type Shortfall, shortfall, type TestLists } from "./test-names.js";

/** What a task is graded by. None of it reaches an agent. */
export interface HiddenTests extends TestLists {
  testPatch: Uint8Array;
  realPatch: Uint8Array | null;
  /** The task's own way to run them, for when the repository's suite cannot be narrowed to them. */
  command: string | null;
}

export type Grade = { kind: "resolved" } | { kind: "unresolved" | "ungradable"; reason: string; output?: string };

/** The base with the hidden tests applied, and the paths in which the two differ. */
interface Tests {
  tree: string;
  paths: string[];
  lists: TestLists;
}

const TEST_SECONDS = 1800;
const OUTPUT_LIMIT = 8000;

/** Whether a task can be graded does not depend on the patch, so a run that gives up gains nothing by it. */
export async function grade(context: Testbed, hidden: HiddenTests, patch: Patch | null): Promise<Grade> {
  const { repository, base } = context;
  const applied = await repository.apply(base, hidden.testPatch);
  if (applied.kind === "refused")
    return { kind: "ungradable", reason: "The hidden tests do not apply to the base.", output: applied.reason };
  const paths = (await repository.changes(base, applied.tree)).map(({ path }) => path);
  const tests = { tree: applied.tree, paths, lists: hidden };

  const command = await trustedCommand(context, hidden, tests);
  if (typeof command !== "string") return command;
  if (patch === null) return { kind: "unresolved", reason: "The run gave no patch." };
  return gradeTree(context, tests, command, await treeOf(context, patch));
}

/** The first command under which the real patch passes here, or why there is none. */
async function trustedCommand(context: Testbed, hidden: HiddenTests, tests: Tests): Promise<string | Grade> {
  const { repository, base, environment } = context;
  const commands = await commandsFor(context, hidden, tests);
  const noCommand: Grade = { kind: "ungradable", reason: "No test command was found. Set `environment.test`." };
  if (hidden.realPatch === null) {
    if (!environment.failedSetup) return commands[0] ?? noCommand;
    return { kind: "ungradable", reason: "The environment does not build.", output: environment.failedSetup.output };
  }
  const real = await repository.apply(base, hidden.realPatch);
  if (real.kind === "refused")
    return { kind: "ungradable", reason: "The real patch does not apply to the base.", output: real.reason };

  let refusal: Grade | undefined;
  for (const command of commands) {
    const measured = await gradeTree(context, tests, command, real.tree);
    if (measured.kind === "resolved") return command;
    const cause = environment.failedSetup ? "The environment does not build." : "The real patch does not pass here.";
    refusal ??= { ...measured, kind: "ungradable", reason: `${cause} ${measured.reason}` };
  }
  return refusal ?? noCommand;
}

async function commandsFor(context: Testbed, hidden: HiddenTests, tests: Tests): Promise<string[]> {
  const present = new Set((await context.repository.listFiles(tests.tree)).map(({ path }) => path));
  // A listed test may be in a file that stays as it is, when only its fixture changes.
  const listed = [...hidden.failToPass, ...hidden.passToPass].map((name) => name.split("::")[0] ?? "");
  const files = [...new Set([...tests.paths.filter(isRunnableTest), ...listed])].filter((path) => present.has(path));

  const narrowed = await commandFor(context, tests.tree, files);
  const commands = narrowed ? [narrowed, hidden.command] : [hidden.command, context.environment.test];
  return commands.filter((command) => command !== null);
}

async function gradeTree(context: Testbed, tests: Tests, command: string, patched: string): Promise<Grade> {
  // Whatever the patch did to the hidden tests' files is undone.
  const tree = await context.repository.overlay(patched, tests.tree, tests.paths);
  const run = await runOnTree(context, tree, { files: tests.paths, command, seconds: TEST_SECONDS });
  const reason = describe(shortfall(tests.lists, run.cases));
  if (!reason) return { kind: "resolved" };
  const steps = [...run.builds.filter(({ passed }) => !passed), { command, output: run.output }];
  const output = steps.map((step) => `$ ${step.command}\n${step.output}`).join("\n");
  return { kind: "unresolved", reason, output: clip(output, OUTPUT_LIMIT) };
}

function describe({ failed, missing }: Shortfall): string {
  return [
    failed.length > 0 && `Not passing: ${some(failed, 5)}.`,
    missing.length > 0 && `Not run: ${some(missing, 5)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
