import { z } from "zod";
import type { Attempt } from "../../core/attempt.js";
import type { AgentSettings } from "../../core/config/schema.js";
import { clip } from "../../core/text.js";
import { feedbackOn } from "../../core/verdict.js";
import { openPatched } from "../../judge/trees.js";
import type { Assignment } from "../pipeline.js";
import { bash } from "../tools/bash.js";
import { Workspace } from "../tools/workspace.js";
import type { JudgingContext, ModelContext, RunContext } from "./context.js";
import { converse } from "./converse.js";
import { diffOf, prompt } from "./prompts.js";

const remarkSchema = z.object({ stance: z.enum(["approve", "change"]), remark: z.string().trim().min(1) });

export interface Turn extends z.infer<typeof remarkSchema> {
  speaker: string;
}

interface Seat {
  name: string;
  /** What it looks out for. */
  concern: string;
  settings: AgentSettings;
}

const STEPS_IN_A_TURN = 6;
const LONGEST_REMARK = 3000;

/** Each speaker's last word. */
export function lastWords(transcript: Turn[]): Turn[] {
  return transcript.filter((turn) => turn === transcript.findLast(({ speaker }) => speaker === turn.speaker));
}

/** The agents discuss a patch until all agree, or their turns or the money run out. One who fails leaves the table. */
export async function discuss(context: RunContext, assignment: Assignment, attempt: Attempt): Promise<Turn[]> {
  const { config, journal } = context;
  const { briefing, report } = assignment;
  const { summary, verdict } = attempt;
  const subject = {
    briefing: briefing.text,
    report,
    summary,
    diff: diffOf(verdict.patch, 20_000),
    gaps: feedbackOn(verdict, 2000),
  };
  const workspace = new Workspace(journal, () => openPatched(context, verdict.patch));
  const transcript: Turn[] = [];
  const queue = seatsFor(context, assignment);
  const isAgreed = (): boolean => {
    const stances = queue.map(({ name }) => transcript.findLast(({ speaker }) => speaker === name)?.stance);
    return stances.every((stance) => stance !== undefined && stance === stances[0]);
  };

  try {
    for (let turn = 1; turn <= config.review.turns && !isAgreed(); turn++) {
      const path = `review/${turn}`;
      // The queue holds the seats in the order of who has waited longest, which is round-robin when nobody chooses.
      const chosen =
        config.review.method === "moderated" && turn > 1 ? await moderate(context, path, queue, transcript) : 0;
      const [seat] = queue.splice(chosen, 1) as [Seat];
      const ending = await converse(context, {
        path: `${path}/${seat.name}`,
        role: {
          name: seat.name === "reviewer" ? seat.name : `${seat.name} (review)`,
          system: prompt("review", "system", seat),
          tools: [bash],
          submit: { name: "submit_remark", schema: remarkSchema },
          optional: true,
        },
        settings: { ...seat.settings, steps: STEPS_IN_A_TURN },
        task: prompt("review", "task", { ...subject, transcript }),
        workspace,
        review: async (result) => ({ kind: "accepted", result }),
      });
      if (ending.kind === "capped") break;
      if (ending.kind !== "accepted") continue;
      transcript.push({
        speaker: seat.name,
        stance: ending.result.stance,
        remark: clip(ending.result.remark, LONGEST_REMARK),
      });
      queue.push(seat);
    }
    return transcript;
  } finally {
    await workspace.close();
  }
}

/** The fixer comes last, so that it answers the others. */
function seatsFor({ config: { agents } }: JudgingContext, { briefing }: Assignment): Seat[] {
  const builtIn = (name: string, settings: AgentSettings): Seat => ({
    name,
    concern: prompt("review", name),
    settings,
  });
  return [
    builtIn("reviewer", agents.reporter),
    ...briefing.seated.map(({ name, text }) => ({ name, concern: text, settings: agents.reporter })),
    builtIn("reporter", agents.reporter),
    builtIn("fixer", agents.fixer),
  ];
}

/** The place in the queue of whoever the moderator names; its head when there is no such name, or no answer. */
async function moderate(context: ModelContext, path: string, queue: Seat[], transcript: Turn[]): Promise<number> {
  const seats = queue.map(({ name, concern }) => ({ name, concern: clip(concern, 300) }));
  const ending = await converse(context, {
    path: `${path}/moderator`,
    role: {
      name: "moderator",
      system: prompt("review", "moderator"),
      tools: [],
      submit: { name: "submit_speaker", schema: z.object({ name: z.string() }) },
      optional: true,
    },
    settings: { ...context.config.agents.reporter, steps: 1 },
    task: prompt("review", "who-next", { seats, transcript }),
    review: async ({ name }) => ({ kind: "accepted", result: name.trim().toLowerCase() }),
  });
  return ending.kind === "accepted"
    ? Math.max(
        0,
        queue.findIndex(({ name }) => name === ending.result),
      )
    : 0;
}
