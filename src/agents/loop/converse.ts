import { z } from "zod";
import type { Stop } from "../../core/attempt.js";
import type { AgentSettings } from "../../core/config/schema.js";
import { parseJson } from "../../core/json.js";
import type { Image, ToolCall } from "../../core/ports/model.js";
import type { Capped } from "../../core/spend.js";
import { bash } from "../tools/bash.js";
import { use } from "../tools/tool.js";
import type { Workspace } from "../tools/workspace.js";
import type { ModelContext } from "./context.js";
import { History } from "./history.js";
import { nextReply } from "./next-reply.js";
import { prompt, systemPrompt } from "./prompts.js";
import type { Role } from "./role.js";
import { listener } from "./steering.js";
import { type Step, stuckWatch } from "./stuck.js";

export type Review<Result> = { kind: "accepted"; result: Result } | { kind: "returned"; feedback: string };

export interface Conversation<Submission, Result> {
  /** Its place in the journal. */
  path: string;
  role: Role<Submission>;
  settings: AgentSettings;
  /** What all roles are told of the issue. With it, the opening starts as theirs do, so that a cache can hit. */
  briefing?: string;
  task: string;
  images?: Image[];
  /** Where its tools run. A role that only submits needs none. */
  workspace?: Workspace;
  /** The app's own answer to a submission. `path` is for whatever that takes. */
  review(submission: Submission, path: string): Promise<Review<Result>>;
}

export type Ending<Result> = { kind: "accepted"; result: Result } | Stop;

const STEPS_LEFT_NOTICE = 5;

/** The one loop: ask the model, run its calls, and hand its submission to `review`, until one is accepted. */
export async function converse<Submission, Result>(
  context: ModelContext,
  conversation: Conversation<Submission, Result>,
): Promise<Ending<Result>> {
  const { path, role, settings, images } = conversation;
  const opening = await context.journal.step("prompt", `${path}/prompt`, async () => ({
    conversation: path,
    ...openingOf(conversation),
  }));
  const history = new History([
    { role: "system", text: opening.system },
    { role: "user", text: opening.task, images },
  ]);
  const listen = listener(context);
  let watch = stuckWatch();

  for (let turn = 1; turn <= settings.steps; turn++) {
    const remarks = await listen(`${path}/${turn}`);
    if (remarks) {
      history.addForGood({ role: "user", text: remarks });
      watch = stuckWatch();
    }
    const reply = await nextReply(context, conversation, history, `${path}/${turn}`);
    if (reply.kind === "capped") return reply;
    if (reply.kind === "lost") return { kind: "stuck", reason: reply.reason };

    // The calls of a reply that was cut off or malformed may be half written, so they are neither run nor sent back.
    const unfinished = reply.cutOff || reply.malformed !== undefined;
    const message = unfinished ? { ...reply.message, calls: [], unfinished } : reply.message;
    history.addReply(message, reply.usage);
    const steps: Step[] = [];
    for (const [index, call] of message.calls.entries()) {
      const result = await act(context, conversation, call, `${path}/${turn}/${index + 1}`);
      if ("kind" in result) return result;
      history.add({ role: "tool", callId: call.id, text: result.observation });
      steps.push(result);
    }

    // Chat APIs take images in a user's message only.
    const shown = steps.flatMap((step) => step.images ?? []);
    const notices = shown.length > 0 ? [prompt("loop", "images")] : [];
    if (steps.length === 0) {
      const fault = reply.cutOff ? "cut-off" : unfinished ? "malformed-call" : "no-call";
      notices.push(prompt("loop", fault, { submit: role.submit.name, reason: reply.malformed ?? "" }));
      steps.push({ action: message.text, observation: "", fault: "malformed" });
    }
    const seen = watch(steps);
    if (seen.kind === "stop") return { kind: "stuck", reason: seen.reason };
    if (seen.kind === "warn") notices.push(prompt("loop", "repeating"));
    if (settings.steps - turn === STEPS_LEFT_NOTICE && turn > STEPS_LEFT_NOTICE) {
      notices.push(prompt("loop", "steps-left", { steps: STEPS_LEFT_NOTICE, submit: role.submit.name }));
    }
    if (notices.length > 0) history.add({ role: "user", text: notices.join("\n\n"), images: shown, isNotice: true });
  }
  return { kind: "out-of-steps" };
}

/** What differs between roles comes last. A role that only submits has no steps to plan. */
function openingOf({
  role,
  settings,
  briefing,
  task,
}: Pick<Conversation<unknown, unknown>, "role" | "settings" | "briefing" | "task">): { system: string; task: string } {
  const system = role.system ?? systemPrompt(role.name, settings.prompt);
  const budget = prompt("loop", "steps", { steps: settings.steps, submit: role.submit.name });
  const whole = role.tools.length > 0 ? `${task}\n\n${budget}` : task;
  if (briefing === undefined) return { system, task: whole };
  return {
    system: prompt("briefing", "system"),
    task: prompt("briefing", "opening", { briefing, role: system, task: whole }),
  };
}

/** Runs one call. A call that makes no sense becomes a result that the model can read. */
async function act<Submission, Result>(
  context: ModelContext,
  { role, settings, workspace, review }: Conversation<Submission, Result>,
  call: ToolCall,
  path: string,
): Promise<Step | Capped | { kind: "accepted"; result: Result }> {
  const action = `${call.name} ${call.arguments}`;
  const malformed = (section: string, variables: object): Step => ({
    action,
    observation: prompt("loop", section, { name: call.name, ...variables }),
    fault: "malformed",
  });
  const json = parseJson(call.arguments);
  if (json === undefined) return malformed("not-json", {});
  const input = withoutNulls(json);

  if (call.name === role.submit.name) {
    const submission = role.submit.schema.safeParse(input);
    if (!submission.success) return malformed("bad-arguments", { faults: z.prettifyError(submission.error) });
    const command = role.commandIn?.(submission.data)?.trim();
    const ran = command && workspace ? await use(bash, { command }, { context, settings, workspace, path }) : null;
    if (ran && "kind" in ran) return ran;
    if (ran?.failed) {
      const observation = `${ran.text}\n\n${prompt("loop", "not-submitted")}`;
      return { action, observation, fault: ran.timedOut ? "timed-out" : undefined };
    }
    const answer = await review(submission.data, path);
    if (answer.kind === "accepted") return answer;
    return { action, observation: ran ? `${ran.text}\n\n${answer.feedback}` : answer.feedback };
  }

  const tool = role.tools.find(({ name }) => name === call.name);
  if (!tool || !workspace)
    return malformed("no-such-tool", { tools: [...role.tools, role.submit].map(({ name }) => name) });
  const parsed = tool.schema.safeParse(input);
  if (!parsed.success) return malformed("bad-arguments", { faults: z.prettifyError(parsed.error) });
  const result = await use(tool, parsed.data, { context, settings, workspace, path });
  if ("kind" in result) return result;
  return { action, observation: result.text, images: result.images, fault: result.timedOut ? "timed-out" : undefined };
}

/** Many models write null for an optional argument that they mean to leave out. */
function withoutNulls(input: unknown): unknown {
  return JSON.parse(JSON.stringify(input), (_, value: unknown) => value ?? undefined);
}
