import { posix } from "node:path";
import { z } from "zod";
import { applyEdit } from "../core/edit/apply.js";
import { repositoryPath } from "../core/edit/blocks.js";
import { ExplainedError } from "../core/errors.js";
import type { ToolSpec } from "../core/ports/model.js";
import type { Sandbox } from "../core/ports/sandbox.js";
import { fromRoot } from "./capture.js";
import type { ModelContext } from "./context.js";
import { prompt } from "./prompts.js";

export interface ToolResult {
  text: string;
  timedOut?: boolean;
}

/** Its description is the section of its name in prompts/tools.md. */
export interface Signature<Arguments> {
  name: string;
  schema: z.ZodType<Arguments>;
}

export interface Tool<Arguments = unknown> extends Signature<Arguments> {
  run(input: Arguments, sandbox: Sandbox, context: ModelContext): Promise<ToolResult>;
}

export function specOf({ name, schema }: Signature<unknown>): ToolSpec {
  const { $schema: _, ...parameters } = z.toJSONSchema(schema, { io: "input" });
  return { name, description: prompt("tools", name), parameters };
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
      if (error instanceof ExplainedError) return { text: `Not edited. ${error.message}` };
      throw error;
    }
  },
};
