import { z } from "zod";
import { clip } from "../../core/text.js";
import { converse } from "../loop/converse.js";
import { prompt } from "../loop/prompts.js";
import type { AnyTool, HostTool } from "./tool.js";

/** A role that can be handed a task. */
export interface Specialist {
  name: string;
  /** One line, by which the others choose it. */
  description: string;
  system: string;
  tools: AnyTool[];
}

const submit = { name: "submit_result", schema: z.object({ result: z.string().min(1) }) };
const LONGEST_RESULT = 8000;

/** The `delegate` tool, unless no `depth` is left. A child works in its parent's workspace and on its ledger. */
export function delegation(specialists: Specialist[], briefing: string, depth: number): AnyTool[] {
  if (depth === 0) return [];
  const delegate: HostTool<{ role: string; task: string }> = {
    name: "delegate",
    description: prompt("delegation", "delegate", { specialists }),
    schema: z.object({ role: z.enum(specialists.map(({ name }) => name)), task: z.string().min(1) }),
    async call({ role, task }, { context, settings, workspace, path }) {
      const { name, system, tools } = specialists.find((each) => each.name === role) as Specialist;
      const ending = await converse(context, {
        path: `${path}/${name}`,
        role: {
          name,
          system,
          tools: [...tools, ...delegation(specialists, briefing, depth - 1)],
          submit,
          optional: true,
        },
        settings: { ...settings, steps: context.config.delegation.steps },
        task: prompt("delegation", "task", { briefing, task }),
        workspace,
        review: async ({ result }) => ({ kind: "accepted", result }),
      });
      if (ending.kind === "capped") return ending;
      if (ending.kind === "accepted") return { text: clip(ending.result, LONGEST_RESULT) };
      return { text: prompt("delegation", "no-result", { name, reason: ending.kind === "stuck" && ending.reason }) };
    },
  };
  return [delegate];
}
