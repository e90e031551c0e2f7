import { z } from "zod";
import type { AgentSettings } from "../../core/config/schema.js";
import { oncePer } from "../../core/memo.js";
import type { ToolSpec } from "../../core/ports/model.js";
import type { Sandbox } from "../../core/ports/sandbox.js";
import type { Capped } from "../../core/spend.js";
import type { ModelContext } from "../loop/context.js";
import { prompt } from "../loop/prompts.js";
import type { ToolResult } from "../loop/tool-result.js";
import { withSeeableImages } from "../loop/tool-result.js";
import type { Workspace } from "./workspace.js";

export interface Signature<Arguments> {
  name: string;
  /** By default, the section of its name in prompts/tools.md. */
  description?: string;
  schema: z.ZodType<Arguments>;
}

/** It acts in the sandbox, as one journalled step. */
export interface Tool<Arguments = unknown> extends Signature<Arguments> {
  /** It leaves nothing that later steps need, so a resumed run does not repeat it. */
  readOnly?: boolean;
  run(input: Arguments, sandbox: Sandbox, context: ModelContext): Promise<ToolResult>;
}

/** Who calls a tool, and where. */
export interface Caller {
  context: ModelContext;
  settings: AgentSettings;
  workspace: Workspace;
  /** The call's place in the journal. */
  path: string;
}

/** It acts on the host and journals its own steps, at or under the caller's path. A resumed run calls it again. */
export interface HostTool<Arguments = unknown> extends Signature<Arguments> {
  call(input: Arguments, caller: Caller): Promise<ToolResult | Capped>;
}

export type AnyTool = Tool | HostTool;

/** Every step of a conversation asks for the same few. */
export const specOf = oncePer(({ name, description, schema }: Signature<unknown>): ToolSpec => {
  const { $schema: _, ...parameters } = z.toJSONSchema(schema, { io: "input" });
  return { name, description: description ?? prompt("tools", name), parameters };
});

export function use(tool: AnyTool, input: unknown, caller: Caller): Promise<ToolResult | Capped> {
  if ("call" in tool) return tool.call(input, caller);
  const { context, settings, workspace, path } = caller;
  const run = async (sandbox: Sandbox): Promise<ToolResult> =>
    withSeeableImages(context, settings.model ?? context.defaultModel, await tool.run(input, sandbox, context));
  return tool.readOnly ? workspace.look("tool", path, run) : workspace.step("tool", path, run);
}
