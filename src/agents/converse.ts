import { z } from "zod";
import type { Stop } from "../core/attempt.js";
import type { AgentSettings } from "../core/config/schema.js";
import { ExplainedError } from "../core/errors.js";
import { parseJson } from "../core/json.js";
import type { Capped } from "../core/ledger.js";
import type { Image, ToolCall } from "../core/ports/model.js";
import { ask, type RecordedReply } from "./ask.js";
import type { ModelContext } from "./context.js";
import { History } from "./history.js";
import { prompt, systemPrompt } from "./prompts.js";
import { type Step, stuckWatch } from "./stuck.js";
import { type Signature, specOf, type Tool } from "./tools.js";
import type { Workspace } from "./workspace.js";

export interface Role<Submission> {
  /** Names its line in the cost comment, and its prompt: the `system` section of prompts/NAME.md. */
  name: string;
  tools: Tool[];
  submit: Signature<Submission>;
}

export type Review<Result> = { kind: "accepted"; result: Result } | { kind: "returned"; feedback: string };

export interface Conversation<Submission, Result> {
  /** Its place in the journal. */
  path: string;
  role: Role<Submission>;
  settings: AgentSettings;
  task: string;
  images?: Image[];
  /** Where its tools run. A role that only submits needs none. */
  workspace?: Workspace;
  /** The app's own answer to a submission. `path` is for whatever that takes. */
  review(submission: Submission, path: string): Promise<Review<Result>>;
}

export type Ending<Result> = { kind: "accepted"; result: Result } | Stop;

const OVERFLOWS = 3;
const SMALLEST_REPLY = 1024;
const STEPS_LEFT_NOTICE = 5;

/** The one loop: ask the model, run its calls, and hand its submission to `review`, until one is accepted. */
export async function converse<Submission, Result>(
  context: ModelContext,
  conversation: Conversation<Submission, Result>,
): Promise<Ending<Result>> {
  const { path, role, settings, task, images } = conversation;
  const opening = await context.journal.step("prompt", `${path}/prompt`, async () => ({
    system: systemPrompt(role.name, settings.prompt),
    task,
  }));
  const history = new History([
    { role: "system", text: opening.system },
    { role: "user", text: opening.task, images },
  ]);
  const watch = stuckWatch();

  for (let turn = 1; turn <= settings.steps; turn++) {
    const reply = await nextReply(context, conversation, history, `${path}/${turn}`);
    if (reply.kind === "capped") return reply;

    // The calls of a reply that was cut off may be half written, so they are neither run nor sent back.
    const message = reply.cutOff
      ? { role: "assistant" as const, text: reply.message.text || "…", calls: [] }
      : reply.message;
    history.addReply(message, reply.usage);
    const steps: Step[] = [];
    for (const [index, call] of message.calls.entries()) {
      const result = await act(context, conversation, call, `${path}/${turn}/${index + 1}`);
      if ("kind" in result) return result;
      history.add({ role: "tool", callId: call.id, text: result.observation });
      steps.push(result);
    }

    const notices: string[] = [];
    if (steps.length === 0) {
      notices.push(prompt("loop", reply.cutOff ? "cut-off" : "no-call", { submit: role.submit.name }));
      steps.push({ action: message.text, observation: "", fault: "malformed" });
    }
    const seen = watch(steps);
    if (seen.kind === "stop") return { kind: "stuck", reason: seen.reason };
    if (seen.kind === "warn") notices.push(prompt("loop", "repeating"));
    if (settings.steps - turn === STEPS_LEFT_NOTICE && turn > STEPS_LEFT_NOTICE) {
      notices.push(prompt("loop", "steps-left", { steps: STEPS_LEFT_NOTICE, submit: role.submit.name }));
    }
    if (notices.length > 0) history.add({ role: "user", text: notices.join("\n\n") });
  }
  return { kind: "out-of-steps" };
}

/** Asks, making room in the model's window first where its size is known, and otherwise when the provider objects. */
async function nextReply(
  context: ModelContext,
  { role, settings }: Pick<Conversation<unknown, unknown>, "role" | "settings">,
  history: History,
  path: string,
): Promise<RecordedReply | Capped> {
  const model = settings.model ?? context.defaultModel;
  const window = context.model.abilities(model).contextTokens ?? Number.POSITIVE_INFINITY;
  const smallest = Math.min(SMALLEST_REPLY, settings.max_output_tokens);
  const room = (): number => window - history.likelyTokens;
  while (room() < 2 * smallest && history.condense());

  let maxOutputTokens = Math.max(smallest, Math.min(settings.max_output_tokens, room() - smallest));
  for (let overflows = 0; ; overflows++) {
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
    const shortened = history.condense() || maxOutputTokens > smallest;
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

/** Runs one call. A call that makes no sense becomes a result that the model can read. */
async function act<Submission, Result>(
  context: ModelContext,
  { role, workspace, review }: Conversation<Submission, Result>,
  call: ToolCall,
  path: string,
): Promise<Step | { kind: "accepted"; result: Result }> {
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
    const answer = await review(submission.data, path);
    return answer.kind === "accepted" ? answer : { action, observation: answer.feedback };
  }

  const tool = role.tools.find(({ name }) => name === call.name);
  if (!tool || !workspace)
    return malformed("no-such-tool", { tools: [...role.tools, role.submit].map(({ name }) => name) });
  const parsed = tool.schema.safeParse(input);
  if (!parsed.success) return malformed("bad-arguments", { faults: z.prettifyError(parsed.error) });
  const { text, timedOut } = await workspace.step("tool", path, (sandbox) => tool.run(parsed.data, sandbox, context));
  return { action, observation: text, fault: timedOut ? "timed-out" : undefined };
}

/** Many models write null for an optional argument that they mean to leave out. */
function withoutNulls(input: unknown): unknown {
  return JSON.parse(JSON.stringify(input), (_, value: unknown) => value ?? undefined);
}
