import { z } from "zod";
import type { Window } from "../../core/edit/windows.js";
import { repositoryPath } from "../../core/repository-path.js";
import { roomFor, viewOf, wholeFile, widened } from "../briefing/excerpts.js";
import type { JudgingContext, RunContext } from "../loop/context.js";
import { prompt } from "../loop/prompts.js";
import type { Role } from "../loop/role.js";
import type { Assignment } from "../pipeline.js";
import { angle, sample, type Weighed } from "./sampling.js";
import { findSuspects } from "./suspects.js";

const submission = z.object({
  locations: z.array(
    z.object({
      path: z.string().describe("The file's path."),
      line: z.int().describe("The number of the first line to change."),
      end_line: z.int().optional().describe("The number of the last, if there are several."),
    }),
  ),
});
type Submission = z.infer<typeof submission>;

const lineChooser: Role<Submission> = {
  name: "agentless-lines",
  tools: [],
  submit: { name: "submit_lines", schema: submission },
};

const MOST_OPENING_LINES = 40;

/** One or more answers to which lines must change, kept apart, each as windows to show. A run pays for this once. */
export function findLocationSets(context: RunContext, { briefing, report }: Assignment): Promise<Window[][]> {
  const { config, journal } = context;
  return journal.step("location-sets", "reporter/location-sets", async () => {
    const { files, elements } = await findSuspects(context, briefing);
    const settings = config.agents.reporter;
    const view = await viewOf(context, elements, { room: roomFor(context, settings), numbered: true });

    async function weigh({ locations }: Submission): Promise<Weighed<Window[]>> {
      const answer = locations
        .map(({ path, line, end_line = line }) =>
          widened({ path: repositoryPath(path) ?? "", first: line, last: Math.max(line, end_line) }),
        )
        .filter(({ path, first, last }) =>
          view.windows.some((shown) => shown.path === path && shown.first <= last && first <= shown.last),
        );
      return answer.length > 0 ? { answer } : { answer: null, feedback: prompt(lineChooser.name, "returned") };
    }

    const { patch_samples, location_sets } = config.agentless;
    const length = view.windows.length > 0 ? Math.min(location_sets, patch_samples) : 0;
    const { answers } = await sample(context, {
      path: "reporter/lines",
      role: lineChooser,
      settings,
      images: briefing.images,
      questions: Array.from({ length }, (_, index) => ({
        task: prompt(lineChooser.name, "task", {
          briefing: briefing.text,
          report,
          ...view,
          angle: angle(lineChooser, index),
        }),
        weigh,
      })),
    });
    const sets = answers.filter((answer) => answer !== null);
    if (sets.length === 0) return [[...elements, ...files.map(wholeFile)]];
    return Promise.all(sets.map(async (set) => [...set, ...(await openingsOf(context, set))]));
  });
}

/** The lines above each file's first class or function, so that a patch can see its imports and add one. */
async function openingsOf({ repository, base, syntax }: JudgingContext, windows: Window[]): Promise<Window[]> {
  const openings: Window[] = [];
  for (const path of new Set(windows.map((window) => window.path))) {
    const content = (await repository.readFile(base, path)) ?? new Uint8Array();
    const first = (await syntax.definitions(path, content)).find(({ kind }) => kind !== "variable");
    if (first) openings.push({ path, first: 1, last: Math.min(first.firstLine - 1, MOST_OPENING_LINES) });
  }
  return openings;
}
