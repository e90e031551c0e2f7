import type { CommandSpec } from "../../core/command.js";
import type { JobRequest, QuickKind } from "../kind.js";
import type { JobDeps } from "../worker/job-deps.js";
import { reply } from "../worker/reply.js";

/** A command that gets a reaction and one reply at once. `answer` gives null when a run will speak for itself. */
export function errand(
  command: CommandSpec & { verb: string },
  answer: (deps: JobDeps, request: JobRequest) => Promise<string | null>,
): QuickKind {
  return {
    name: command.verb,
    lane: "intake",
    commands: [command],
    async answer(deps, request) {
      const { forge, trigger } = request;
      if ("comment" in trigger) await forge.react(trigger.comment, "+1");
      const body = await answer(deps, request);
      if (body) await reply(deps, trigger, body);
      return { kind: "done", outcome: "answered" };
    },
  };
}
