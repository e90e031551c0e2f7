import { z } from "zod";
import type { Report } from "../../core/report.js";
import { vote } from "../../core/vote.js";
import { nearestTest } from "../../judge/affected/affected.js";
import { roomFor, type View, viewOf, wholeFile, widened } from "../briefing/excerpts.js";
import type { ReproductionRefusal } from "../judging/reproduce.js";
import type { JudgingContext } from "../loop/context.js";
import { prompt } from "../loop/prompts.js";
import type { Role } from "../loop/role.js";
import type { Pipeline, Reported } from "../pipeline.js";
import { angle, sample, type Weighed } from "./sampling.js";
import { findSuspects } from "./suspects.js";
import { testTrials } from "./test-trials.js";

const submission = z.object({
  summary: z.string().describe("What goes wrong, and what should happen."),
  path: z.string().optional().describe("The path of the new test file."),
  content: z.string().optional().describe("The whole text of the test file."),
  command: z.string().optional().describe("A shell command that runs just that test file."),
  status: z.enum(["reproduced", "untestable", "not_reproduced", "needs_info"]).default("reproduced"),
  title: z.string().optional().describe("The fault, in one line."),
  root_cause: z.string().optional().describe("Why it happens."),
});
type Submission = z.infer<typeof submission>;

const testWriter: Role<Submission> = {
  name: "agentless-tests",
  tools: [],
  submit: { name: "submit_reproduction", schema: submission },
};

/** Heaviest first: a test that was seen failing outweighs any number of opinions. */
const WEIGHTS = ["sound test", "blemished test", "doubted test", "opinion", "report alone"] as const;

/** One sample's conclusion. Those with the same key vote together. */
interface Ballot {
  reported: Reported;
  key: string;
  weight: (typeof WEIGHTS)[number];
  /** Its sample has been told of a doubt about its test. */
  wasDoubted?: true;
}

const hasTest = ({ reported }: Ballot): boolean => reported.kind === "reported" && reported.reproduction !== null;

/** Samples bug reports, each with a test that the app runs for itself, and keeps one by vote. */
export const report: Pipeline["report"] = async (context, briefing, baselines) => {
  const { config, journal, issue, environment } = context;
  const settings = config.agents.reporter;
  const { files: suspects, elements } = await findSuspects(context, briefing);
  // The ranking adds files in which the model may have found nothing.
  const locations = suspects.filter((path) => elements.some((element) => element.path === path));
  const room = roomFor(context, settings);
  const { files } = await viewOf(context, elements.map(widened), { room: room * 0.75, numbered: false });
  const examples = await exampleTests(context, locations, room * 0.25);
  const tryTest = testTrials(context, baselines);

  async function weigh(submitted: Submission, at: string, earlier: Ballot | null): Promise<Weighed<Ballot>> {
    const { status, title, summary, root_cause } = submitted;
    const report: Report = { title: title?.trim() || issue.title, summary, rootCause: root_cause ?? null, locations };
    const opinion = (reported: Reported): Ballot =>
      earlier && hasTest(earlier) ? earlier : { reported, key: reported.kind, weight: "opinion" };
    const unproved = opinion({ kind: "reported", report, reproduction: null });
    if (status === "untestable") return { answer: unproved };
    if (status === "needs_info") return { answer: opinion({ kind: status, report }) };
    if (status === "not_reproduced") {
      const passingTest = earlier?.reported.kind === status ? earlier.reported.passingTest : undefined;
      return { answer: opinion({ kind: status, report, refusal: null, passingTest }) };
    }

    const trial = await journal.step("sampled-test", `${at}/reproduce`, () => tryTest(submitted));
    if (trial.kind === "unusable")
      return { answer: earlier ?? { ...unproved, weight: "report alone" }, feedback: trial.reason };
    const { key, result } = trial;
    const told = (refusal: ReproductionRefusal): string => prompt(testWriter.name, "refused", refusal);
    if (result.kind === "reproduced") {
      const { reproduction, doubt, blemish } = result;
      const reported: Reported = { kind: "reported", report, reproduction };
      if (doubt && earlier?.wasDoubted) return { answer: { reported, key, weight: "doubted test" } };
      if (doubt) {
        const answer = { ...opinion({ kind: "not_reproduced", report, refusal: doubt }), wasDoubted: true as const };
        return { answer, feedback: prompt("reporter", "doubted", doubt) };
      }
      if (!blemish) return { answer: { reported, key, weight: "sound test" } };
      return { answer: { reported, key, weight: "blemished test" }, feedback: earlier ? undefined : told(blemish) };
    }
    // Where the dependencies are missing no test can count, however it is rewritten.
    if (environment.failedSetup) return { answer: unproved };
    const { passingTest } = result;
    return {
      answer: opinion({ kind: "not_reproduced", report, refusal: result, passingTest }),
      feedback: told(result),
    };
  }

  const { answers, capped, failure } = await sample(context, {
    path: "reporter/tests",
    role: testWriter,
    settings,
    images: briefing.images,
    questions: Array.from({ length: config.agentless.reproduction_samples }, (_, index) => ({
      task: prompt(testWriter.name, "task", {
        briefing: briefing.text,
        files,
        examples,
        angle: angle(testWriter, index),
      }),
      weigh,
    })),
    agreement: { keyOf: ({ key, weight }) => (weight === "sound test" ? key : null), isGood: async () => true },
  });
  const winner = winnerOf(answers.filter((answer) => answer !== null));
  if (winner && hasTest(winner)) return winner.reported;
  if (failure) throw failure;
  const bare: Report = { title: issue.title, summary: "The model wrote no report.", rootCause: null, locations };
  return capped ?? winner?.reported ?? { kind: "reported", report: bare, reproduction: null };
};

function winnerOf(ballots: Ballot[]): Ballot | undefined {
  for (const weight of WEIGHTS) {
    const [winner] = vote(ballots.map((ballot) => (ballot.weight === weight ? ballot.key : null)));
    if (winner) return ballots[winner.first];
  }
  return undefined;
}

/** The start of the test file nearest to these sources, or of any, to show how the repository writes its tests. */
async function exampleTests(context: JudgingContext, sources: string[], room: number): Promise<View["files"]> {
  const path = await nearestTest(context, sources);
  return path ? (await viewOf(context, [wholeFile(path)], { room, numbered: false })).files : [];
}
