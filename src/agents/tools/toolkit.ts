import type { Skill } from "../../core/skill.js";
import type { ModelContext } from "../loop/context.js";
import { prompt } from "../loop/prompts.js";
import { bash } from "./bash.js";
import { delegation, type Specialist } from "./delegate.js";
import { edit } from "./edit.js";
import type { AnyTool } from "./tool.js";
import { view } from "./view.js";

/** Every tool's description is paid for in every request, so `view` is offered only where there is something to view. */
function ownHands(hasViewables: boolean): AnyTool[] {
  return hasViewables ? [bash, edit, view] : [bash, edit];
}

/** The tools of an agent that works on the repository: its own, and `delegate` to reach the specialists. */
export function toolkit(
  { config }: ModelContext,
  { text, specialists, hasViewables }: { text: string; specialists: Specialist[]; hasViewables: boolean },
): AnyTool[] {
  return [...ownHands(hasViewables), ...delegation(specialists, text, config.delegation.depth)];
}

/** The general helper, and a specialist for each of the maintainers' roles. */
export function specialistsOf(roles: Skill[], hasViewables: boolean): Specialist[] {
  const helper = { name: "helper", description: prompt("delegation", "helper"), text: "" };
  return [helper, ...roles].map(({ name, description, text }) => ({
    name,
    description,
    system: prompt("delegation", "system", { text }),
    tools: ownHands(hasViewables),
  }));
}
