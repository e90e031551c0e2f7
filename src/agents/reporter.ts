import { z } from "zod";
import { isDropping } from "../core/leftovers.js";
import type { Sandbox } from "../core/ports/sandbox.js";
import type { Report } from "../core/report.js";
import { isRunnerSettings, isTestFile } from "../core/test-files.js";
import { capture, fromRoot } from "./capture.js";
import type { RunContext } from "./context.js";
import { converse, type Review, type Role } from "./converse.js";
import { type Proposal, type Refusal, reproduce } from "./judge/reproduce.js";
import type { Pipeline, Reported } from "./pipeline.js";
import { prompt } from "./prompts.js";
import { bash, edit } from "./tools.js";
import { treeOf } from "./trees.js";
import { Workspace } from "./workspace.js";

const submission = z.object({
  status: z.enum(["reproduced", "untestable", "not_reproduced", "needs_info"]),
  title: z.string(),
  summary: z.string(),
  root_cause: z.string().optional(),
  locations: z.array(z.string()).optional(),
  reproduction: z.object({ files: z.array(z.string()), command: z.string() }).optional(),
});
type Submission = z.infer<typeof submission>;

const reporter: Role<Submission> = {
  name: "reporter",
  tools: [bash, edit],
  submit: { name: "submit_report", schema: submission },
};

const MOST_REFUSALS = 3;

/** An agent explores, then writes the bug report and a test, which the app runs for itself. */
export const report: Pipeline["report"] = async (context, briefing, baselines) => {
  const { journal, environment, signal } = context;
  const workspace = new Workspace(journal, () => environment.open(signal));
  let refusals = 0;
  let toldOfBlemish = false;

  async function review(submitted: Submission, path: string): Promise<Review<Reported>> {
    const { status, title, summary, root_cause, locations = [], reproduction: claimed } = submitted;
    const report: Report = {
      title: title.trim() || context.issue.title,
      summary,
      rootCause: root_cause ?? null,
      locations,
    };
    const accepted = (result: Reported): Review<Reported> => ({ kind: "accepted", result });
    if (status === "needs_info") return accepted({ kind: status, report });
    if (status === "not_reproduced") return accepted({ kind: status, report, refusal: null });
    if (status === "untestable") return accepted({ kind: "reported", report, reproduction: null });
    if (!claimed?.command.trim()) return { kind: "returned", feedback: prompt("reporter", "no-reproduction") };

    const { proposal, untaken } = await workspace.step("patch", `${path}/patch`, (sandbox) =>
      takeTests(context, sandbox, claimed),
    );
    const result =
      "reason" in proposal
        ? { kind: "refused" as const, ...proposal }
        : await journal.step("measure", `${path}/reproduce`, () => reproduce(context, baselines, proposal));
    const refuse = (refusal: Refusal): Review<Reported> => {
      refusals++;
      return { kind: "returned", feedback: prompt("reporter", "refused", { ...refusal, untaken }) };
    };
    if (result.kind === "reproduced") {
      if (!result.blemish || toldOfBlemish)
        return accepted({ kind: "reported", report, reproduction: result.reproduction });
      toldOfBlemish = true;
      return refuse(result.blemish);
    }
    // Where the dependencies are missing no test can count, however it is rewritten.
    if (environment.failedSetup) return accepted({ kind: "reported", report, reproduction: null });
    return refusals < MOST_REFUSALS ? refuse(result) : accepted({ kind: "not_reproduced", report, refusal: result });
  }

  try {
    const task = prompt("reporter", "task", { briefing: briefing.text });
    const settings = context.config.agents.reporter;
    const ending = await converse(context, {
      path: "reporter",
      role: reporter,
      settings,
      task,
      images: briefing.images,
      workspace,
      review,
    });
    return ending.kind === "accepted" ? ending.result : ending;
  } finally {
    await workspace.close();
  }
};

/** Takes the test files that the reporter named, and nothing else that it changed. */
async function takeTests(
  context: RunContext,
  sandbox: Sandbox,
  claimed: NonNullable<Submission["reproduction"]>,
): Promise<{ proposal: Proposal | Refusal; untaken: string[] }> {
  const named = claimed.files.map((path) => fromRoot(sandbox, path));
  const isUnder = (path: string, name: string): boolean => path === name || path.startsWith(`${name}/`);
  const isTaken = (path: string): boolean =>
    named.some((name) => isUnder(path, name)) && isTestFile(path) && !isRunnerSettings(path) && !isDropping(path);
  const captured = await capture(context, sandbox, { take: ({ path }) => isTaken(path), evenIfIgnored: named });
  if (captured.kind === "refused") return { proposal: { reason: captured.reason, output: "" }, untaken: [] };

  const tree = await treeOf(context, captured.patch);
  const changed = (await context.repository.changes(context.base, tree)).map(({ path }) => path);
  const present = (await context.repository.listFiles(tree)).map(({ path }) => path);
  const files = present.filter((path) => changed.includes(path) || (named.includes(path) && isTaken(path)));
  const untaken = named.filter((name) => !files.some((path) => isUnder(path, name)));
  if (files.length === 0) return { proposal: { reason: "It names no test file.", output: "" }, untaken };
  // The command must work in any copy of the repository, a maintainer's too.
  const command = claimed.command
    .trim()
    .replaceAll(sandbox.root, ".")
    .replace(/^cd \.\/? *&& */, "");
  return { proposal: { patch: captured.patch, files, command }, untaken };
}
