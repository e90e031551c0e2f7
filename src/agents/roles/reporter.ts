import { z } from "zod";
import type { PassingTest } from "../../core/journal/issue-shapes.js";
import type { Report } from "../../core/report.js";
import { checkClaim, claimSchema } from "../judging/claimed-test.js";
import type { Reproduced, ReproductionRefusal } from "../judging/reproduce.js";
import { converse, type Review } from "../loop/converse.js";
import { prompt } from "../loop/prompts.js";
import type { Pipeline, Reported } from "../pipeline.js";
import { toolkit } from "../tools/toolkit.js";
import { Workspace } from "../tools/workspace.js";

const submission = z.object({
  run: z.string().optional(),
  status: z.enum(["reproduced", "untestable", "not_reproduced", "needs_info"]),
  title: z.string(),
  summary: z.string(),
  root_cause: z.string().optional(),
  locations: z.array(z.string()).optional(),
  reproduction: claimSchema.optional(),
});
type Submission = z.infer<typeof submission>;

const submit = { name: "submit_report", schema: submission };
const MOST_REFUSALS = 3;

/** An agent explores, then writes the bug report and a test, which the app runs for itself. */
export const report: Pipeline["report"] = async (context, briefing, baselines) => {
  const { journal, environment, signal } = context;
  const workspace = new Workspace(journal, () => environment.open(signal));
  let refusals = 0;
  let toldOfBlemish = false;
  let toldOfDoubt = false;
  let earlier: Reproduced | undefined;
  let passingTest: PassingTest | undefined;

  async function check(claimed: z.infer<typeof claimSchema>, path: string): ReturnType<typeof checkClaim> {
    const checked = await checkClaim(context, baselines, { workspace, path, claimed, earlier });
    earlier = checked.result;
    if (earlier.kind === "refused") passingTest = earlier.passingTest ?? passingTest;
    return checked;
  }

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
    if (status === "not_reproduced") {
      if (claimed?.command.trim()) await check(claimed, path);
      return accepted({ kind: status, report, refusal: null, passingTest });
    }
    if (status === "untestable") return accepted({ kind: "reported", report, reproduction: null });
    if (!claimed?.command.trim()) return { kind: "returned", feedback: prompt("reporter", "no-reproduction") };

    const { result, untaken } = await check(claimed, path);
    const refuse = (refusal: ReproductionRefusal): Review<Reported> => {
      refusals++;
      return { kind: "returned", feedback: prompt("reporter", "refused", { ...refusal, untaken }) };
    };
    if (result.kind === "reproduced") {
      if (result.doubt && !toldOfDoubt) {
        toldOfDoubt = true;
        return { kind: "returned", feedback: prompt("reporter", "doubted", result.doubt) };
      }
      if (!result.blemish || toldOfBlemish)
        return accepted({ kind: "reported", report, reproduction: result.reproduction });
      toldOfBlemish = true;
      return refuse(result.blemish);
    }
    // Where the dependencies are missing no test can count, however it is rewritten.
    if (environment.failedSetup) return accepted({ kind: "reported", report, reproduction: null });
    return refusals < MOST_REFUSALS
      ? refuse(result)
      : accepted({ kind: "not_reproduced", report, refusal: result, passingTest });
  }

  try {
    const task = prompt("reporter", "task", { ranking: briefing.ranking });
    const settings = context.config.agents.reporter;
    const ending = await converse(context, {
      path: "reporter",
      role: { name: "reporter", tools: toolkit(context, briefing), submit, commandIn: ({ run }) => run },
      settings,
      briefing: briefing.text,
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
