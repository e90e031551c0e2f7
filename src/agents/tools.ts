import { posix } from "node:path";
import { z } from "zod";
import type { AgentSettings } from "../core/config/schema.js";
import { applyEdit } from "../core/edit/apply.js";
import { repositoryPath } from "../core/edit/blocks.js";
import { isMendable } from "../core/errors.js";
import type { Capped } from "../core/ledger.js";
import { oncePer } from "../core/memo.js";
import type { Image, ToolSpec } from "../core/ports/model.js";
import type { Sandbox } from "../core/ports/sandbox.js";
import { fromRoot } from "./capture.js";
import type { ModelContext } from "./context.js";
import { prompt } from "./prompts.js";
import { withSeeableImages } from "./tool-images.js";
import type { Workspace } from "./workspace.js";

export interface ToolResult {
  text: string;
  images?: Image[];
  timedOut?: boolean;
}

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

const DEFAULT_SECONDS = 120;
const MOST_SECONDS = 900;
const LARGEST_EDITED_FILE = 8 * 1024 * 1024;

export const bash: Tool<{ command: string; timeout_seconds?: number }> = {
  name: "bash",
  schema: z.object({ command: z.string().min(1), timeout_seconds: z.number().positive().optional() }),
  async run({ command, timeout_seconds = DEFAULT_SECONDS }, sandbox) {
    const timeoutSeconds = Math.min(timeout_seconds, MOST_SECONDS);
    const { exitCode, output } = await sandbox.run(command, { timeoutSeconds });
    const status = exitCode === null ? `timed out after ${timeoutSeconds} s and was killed` : `exit status ${exitCode}`;
    return { text: `${output.trimEnd()}\n[${status}]`.trimStart(), timedOut: exitCode === null };
  },
};

export const edit: Tool<{ path: string; search: string; replace: string }> = {
  name: "edit",
  schema: z.object({ path: z.string().min(1), search: z.string(), replace: z.string() }),
  async run(change, sandbox, { syntax }) {
    const isScratch = posix.normalize(change.path).startsWith(`${sandbox.tmp}/`);
    if (!isScratch && !repositoryPath(fromRoot(sandbox, change.path))) {
      return { text: `Not edited. Give a path from the repository's root, outside .git, or one under ${sandbox.tmp}.` };
    }
    try {
      const result = await applyEdit(change, await sandbox.readFile(change.path, LARGEST_EDITED_FILE), syntax);
      if (result.kind === "refused") return { text: `Not edited. ${result.reason}` };
      await sandbox.writeFile(change.path, result.content);
      return { text: change.search ? `Edited ${change.path} at line ${result.line}.` : `Created ${change.path}.` };
    } catch (error) {
      // A folder, a read-only place or a huge file is the model's mistake, and no reason to end the run.
      if (isMendable(error)) return { text: `Not edited. ${error.message}` };
      throw error;
    }
  },
};
