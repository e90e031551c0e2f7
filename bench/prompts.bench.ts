import type { ModelRequest } from "../src/core/ports/model.js";
import type { Benchmark } from "./benchmark.js";
import { cartIn } from "./timing/cart.js";
import { inScratch, timedRun } from "./timing/timed-run.js";

const CHARACTERS_PER_TOKEN = 4;

/** The size of each role's first request on the tests' sample. Tokens are estimated from characters. */
const prompts: Benchmark = (_, print) =>
  inScratch(async (folder) => {
    const subject = cartIn(folder, { files: 0, steps: 0 });
    const first = new Map<string, ModelRequest>();
    await timedRun(folder, {
      ...subject,
      config: { ...subject.config, evidence: { minutes: 0 } },
      model: {
        ...subject.model,
        complete(request, signal) {
          const role = request.tools.at(-1)?.name ?? "";
          if (!first.has(role)) first.set(role, request);
          return subject.model.complete(request, signal);
        },
      },
    });

    const [reporter] = [...first.values()].map(partsOf);
    const tokens: Record<string, number> = {};
    for (const [role, request] of first) {
      const { tools, messages } = partsOf(request);
      tokens[role] = tokensIn(tools.length + messages.length);
      print({
        role,
        offered: request.tools.map(({ name }) => name),
        tools: tokensIn(tools.length),
        messages: tokensIn(messages.length),
        tools_shared_with_reporter: tokensIn(sharedStart(tools, reporter?.tools ?? "")),
        messages_shared_with_reporter: tokensIn(sharedStart(messages, reporter?.messages ?? "")),
      });
    }
    return { tokens, estimated: true };
  });

export default prompts;

function partsOf({ tools, messages }: ModelRequest): { tools: string; messages: string } {
  return { tools: JSON.stringify(tools), messages: messages.map(({ text }) => text).join("\n") };
}

function tokensIn(characters: number): number {
  return Math.round(characters / CHARACTERS_PER_TOKEN);
}

function sharedStart(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}
