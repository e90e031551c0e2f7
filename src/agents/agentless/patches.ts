import { z } from "zod";
import { applyStep, type Edit } from "../../core/edit/apply.js";
import { parseBlocks } from "../../core/edit/blocks.js";
import type { Window } from "../../core/edit/windows.js";
import { repositoryPath } from "../../core/repository-path.js";
import type { Verdict } from "../../core/verdict.js";
import { patchKey } from "../../judge/patch-key.js";
import { changeOf } from "../briefing/change.js";
import { roomFor, type View, viewOf, widened } from "../briefing/excerpts.js";
import { judgeCandidate, rejection } from "../judging/candidate.js";
import type { JudgingContext, RunContext } from "../loop/context.js";
import { diffOf, prompt } from "../loop/prompts.js";
import type { Role } from "../loop/role.js";
import type { Assignment, Guidance, Pipeline } from "../pipeline.js";
import { type Draft, draft, formatted } from "./drafts.js";
import { type ApplicableSample, type Dropped, elect, isUnbeatable } from "./election.js";
import { findLocationSets } from "./location-sets.js";
import { angle, type SampledQuestion, sample } from "./sampling.js";

const edit = z.object({
  path: z.string().describe("The file's path."),
  search: z.string().describe("The exact lines to replace; empty to create the file."),
  replace: z.string().describe("The lines that take their place."),
});

const submission = z.object({
  edits: z.preprocess(fromBlocks, z.array(edit)),
  summary: z.string().optional().describe("What the patch changes, and why."),
  title: z.string().optional().describe("The commit's subject."),
});
type Submission = z.infer<typeof submission>;

const patchWriter: Role<Submission> = {
  name: "agentless-patches",
  tools: [],
  submit: { name: "submit_edits", schema: submission },
};

interface Proposal extends ApplicableSample, Pick<Draft, "patch" | "paths">, Omit<Submission, "edits"> {
  /** Its place in the journal. */
  at: string;
}

/** Samples patches for each location set, and submits the commonest of those that pass. */
export const attempt: Pipeline["attempt"] = async (context, assignment, guidance) => {
  const { config } = context;
  const { number, intention } = guidance;
  const settings = config.agents.fixer;
  const sets = await findLocationSets(context, assignment);
  const room = roomFor(context, settings);
  const views = await Promise.all(sets.map((set) => viewOf(context, set, { room, numbered: false })));

  const { rework } = guidance;
  const passed = rework && (await changeOf(context, rework.patch, assignment.reproduction));
  const judge = (proposal: Proposal): Promise<Verdict> => verdictOn(context, assignment, proposal);

  const { answers, capped, failure } = await sample<Submission, Proposal | Dropped>(context, {
    path: `${guidance.path ?? `attempt/${number}`}/patches`,
    role: patchWriter,
    settings,
    images: assignment.briefing.images,
    questions: Array.from({ length: config.agentless.patch_samples }, (_, index) => {
      const view = views[index % views.length] as View;
      // A later attempt starts at another angle, so that an unguided one does not repeat the first.
      const task = taskFor(assignment, guidance, { ...view, passed }, angle(patchWriter, index + number - 1));
      return { task, weigh: weigherOf(context, assignment, view) };
    }),
    agreement: {
      keyOf: (answer) => (answer.kind === "standing" && !answer.doubted ? answer.key : null),
      // Samples that agree on a patch which fails are a reason to draw more.
      isGood: async (answer) => answer.kind === "standing" && isUnbeatable(await judge(answer)),
    },
  });
  const { winner, votes } = await elect<Proposal>(answers, judge);
  if (failure && votes.agreed === 0) throw failure;

  const refusal = answers.find((answer) => answer?.kind === "dropped")?.reason;
  return {
    number,
    intention,
    summary: winner ? (winner.sample.summary ?? "") : null,
    title: winner?.sample.title?.trim() || null,
    verdict: winner?.verdict ?? rejection(context, { text: "No sample gave a usable patch.", output: refusal }),
    stopped: capped,
    votes,
  };
};

/** Some models write their edits as SEARCH/REPLACE blocks, whatever the schema asks for. */
function fromBlocks(edits: unknown): unknown {
  const blocks = typeof edits === "string" ? parseBlocks(edits) : null;
  return blocks?.kind === "parsed" ? blocks.edits : edits;
}

function taskFor(
  { briefing, report, reproduction }: Assignment,
  guidance: Guidance,
  view: View & { passed?: string },
  angle: string,
): string {
  const { rework } = guidance;
  return prompt(patchWriter.name, "task", {
    briefing: briefing.text,
    subjects: briefing.subjects.slice(0, 6),
    report,
    reproduction: reproduction && { ...reproduction, diff: diffOf(reproduction.patch, 6000) },
    ...view,
    ...guidance,
    rework: rework && { ...rework, diff: view.passed },
    angle,
  });
}

/** Checks one conversation's edits and their syntax. That costs no sandbox, so a sample is told and may try again. */
function weigherOf(
  context: RunContext,
  { reproduction }: Assignment,
  view: View,
): SampledQuestion<Submission, Proposal | Dropped>["weigh"] {
  const { repository, base, syntax } = context;
  const shown = [...view.windows];

  return async ({ edits, ...words }, at, earlier) => {
    const drafted = await draft(context, edits, shown);
    if (drafted.kind === "refused") {
      const room = roomFor(context, context.config.agents.fixer) / 4;
      const more = await viewOf(context, await unseenPlaces(context, edits, shown), { room, numbered: false });
      shown.push(...more.windows);
      const { reason } = drafted;
      return {
        answer: earlier?.kind === "standing" ? earlier : { kind: "dropped", filter: "edits", reason },
        feedback: prompt(patchWriter.name, "refused", { reason, files: more.files }),
      };
    }
    const { tree, patch, paths, warnings } = drafted;
    const key = await patchKey(repository, base, tree, syntax);
    // Where no test shows the issue, a comment may be the very thing to mend.
    const lacksCode = key === null && reproduction !== null;
    const doubt = warnings.join("\n\n") || (lacksCode ? prompt(patchWriter.name, "no-code") : "");
    const wasTold = earlier?.kind === "standing" && earlier.doubted;
    return {
      answer: { kind: "standing", key: key ?? tree, doubted: doubt !== "", patch, paths, at, ...words },
      feedback: doubt && !wasTold ? prompt(patchWriter.name, "doubted", { doubt }) : undefined,
    };
  };
}

/** The places that these edits would have found in lines that were not shown. The model may see them, and think again. */
async function unseenPlaces({ repository, base }: JudgingContext, edits: Edit[], shown: Window[]): Promise<Window[]> {
  const places: Window[] = [];
  for (const edit of edits) {
    const path = repositoryPath(edit.path);
    const content = path && (await repository.readFile(base, path));
    if (!path || !content) continue;
    const anywhere = await applyStep({ edit, content });
    const own = shown.filter((window) => window.path === path);
    if (anywhere.kind === "refused" || (await applyStep({ edit, content, windows: own })).kind === "applied") continue;
    const { length } = edit.search.split("\n");
    places.push(widened({ path, first: anywhere.line - length, last: anywhere.line + length }));
  }
  return places;
}

async function verdictOn(context: JudgingContext, { judging }: Assignment, proposal: Proposal): Promise<Verdict> {
  const captured = await context.journal.step("capture", `${proposal.at}/patch`, async () => ({
    ...(await formatted(context, proposal)),
    keep: [],
  }));
  if (captured.kind === "refused")
    return rejection(context, { text: "The patch could not be taken.", output: captured.reason });
  return judgeCandidate(context, judging, `${proposal.at}/verdict`, captured);
}
