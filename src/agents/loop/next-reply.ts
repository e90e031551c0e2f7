import type { AgentSettings } from "../../core/config/schema.js";
import { ExplainedError, Outage, rethrowOutage } from "../../core/errors.js";
import type { Capped } from "../../core/spend.js";
import { specOf } from "../tools/tool.js";
import { ask, type RecordedReply } from "./ask.js";
import type { ModelContext } from "./context.js";
import type { History } from "./history.js";
import type { Role } from "./role.js";

interface Speaker {
  role: Role<unknown>;
  settings: AgentSettings;
}

/** The model of an optional role could not be used. */
export interface Lost {
  kind: "lost";
  reason: string;
}

const OVERFLOWS = 3;
const SMALLEST_REPLY = 1024;

/** The reply at `path`. An optional role's failure is journalled, since the run goes on from it. */
export async function nextReply(
  context: ModelContext,
  speaker: Speaker,
  history: History,
  path: string,
): Promise<RecordedReply | Capped | Lost> {
  const lost = context.journal.find("lost-role", `${path}/lost`);
  if (lost) return lost;
  try {
    return await askWithinWindow(context, speaker, history, path);
  } catch (error) {
    if (!speaker.role.optional || !(error instanceof ExplainedError)) throw error;
    // An outage delays the role. Its own model or settings being refused is no reason to hold up the run.
    if (!(error instanceof Outage && error.of === "repository" && error.needsMending)) rethrowOutage(error);
    return context.journal.record("lost-role", `${path}/lost`, { kind: "lost", reason: error.message });
  }
}

/** Makes room in the model's window first where its size is known, and otherwise when the provider objects. */
async function askWithinWindow(
  context: ModelContext,
  { role, settings }: Speaker,
  history: History,
  path: string,
): Promise<RecordedReply | Capped> {
  const { journal } = context;
  const model = settings.model ?? context.defaultModel;
  const smallest = Math.min(SMALLEST_REPLY, settings.max_output_tokens);
  // Asked anew each time, since a refusal may state the limit.
  const room = (): number =>
    (context.model.abilities(model).contextTokens ?? Number.POSITIVE_INFINITY) - history.likelyTokens;

  // Each cut is journalled, because a resumed run meets no refusal and may not know the window.
  let cuts = 0;
  for (; journal.has(`${path}/condensed/${cuts + 1}`); cuts++) history.condense();
  const condense = async (): Promise<boolean> => {
    if (!history.condense()) return false;
    await journal.record("condensed", `${path}/condensed/${++cuts}`, { likelyTokens: history.likelyTokens });
    return true;
  };

  let maxOutputTokens = settings.max_output_tokens;
  for (let overflows = 0; ; overflows++) {
    while (!journal.has(path) && room() < 2 * smallest && (await condense()));
    maxOutputTokens = Math.max(smallest, Math.min(maxOutputTokens, room() - smallest));
    const request = {
      path,
      model,
      messages: history.messages,
      tools: [...role.tools, role.submit].map(specOf),
      maxOutputTokens,
      temperature: settings.temperature ?? undefined,
      reasoningEffort: settings.reasoning_effort ?? undefined,
    };
    const answer = await ask(context, role.name, request, history.tokensAtMost);
    if (answer.kind !== "failure") return answer;

    // Some servers count the output allowance against the window too.
    const shortened = (await condense()) || maxOutputTokens > smallest;
    maxOutputTokens = Math.max(smallest, Math.floor(maxOutputTokens / 2));
    if (!shortened || overflows === OVERFLOWS) {
      throw new ExplainedError(
        `The ${role.name}'s conversation is too long for the context window of ${model}, even when shortened. ` +
          "Choose a model with a larger window, or shorten the issue.",
        { output: answer.message },
      );
    }
  }
}
