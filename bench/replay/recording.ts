import { setTimeout as sleep } from "node:timers/promises";
import { type FakeReply, type SeenRequest, startProvider } from "../../test/support/provider.js";

/** A loop may tidy up while the model thinks, as it could with a real one. */
const THINKING_MS = 50;
const STOPWATCH = `_began=$EPOCHREALTIME; trap 'echo "took $_began $EPOCHREALTIME"' EXIT\n`;

export interface Call {
  name: string;
  arguments: object;
}

/**
 * Gives `loop` a loopback model that asks for each command in turn, and then makes the `last` call. A step's overhead
 * runs from a reply to the next request, less the time that the command measured for itself inside the container.
 */
export async function playTo<Result>(
  commands: string[],
  last: Call,
  loop: (baseUrl: string) => Promise<Result>,
): Promise<{ result: Result; overheads: number[] }> {
  const overheads: number[] = [];
  let repliedAt = 0;

  async function respond(request: SeenRequest): Promise<FakeReply> {
    const elapsed = performance.now() - repliedAt;
    const answer = request.messages.findLast(({ role }) => role === "tool")?.text ?? "";
    const [, began, ended] = /took ([\d.]+) ([\d.]+)/.exec(answer) ?? [];
    // A command that was killed at its time limit printed no time.
    if (began) overheads.push(elapsed - (Number(ended) - Number(began)) * 1000);
    const command = commands[provider.requests.length - 1];
    const call = command === undefined ? last : { name: "bash", arguments: { command: STOPWATCH + command } };
    await sleep(THINKING_MS);
    repliedAt = performance.now();
    return request.body.stream ? { calls: [call], usage: { input: 1, output: 1 } } : unstreamed(call);
  }

  const provider = await startProvider(respond);
  try {
    return { result: await loop(provider.env.LLM_BASE_URL), overheads };
  } finally {
    await provider.close();
  }
}

function unstreamed({ name, arguments: input }: Call): FakeReply {
  const call = { id: crypto.randomUUID(), type: "function", function: { name, arguments: JSON.stringify(input) } };
  const choice = { index: 0, finish_reason: "tool_calls", message: { role: "assistant", tool_calls: [call] } };
  const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
  return { status: 200, body: { id: call.id, object: "chat.completion", model: "gpt-4.1", choices: [choice], usage } };
}
