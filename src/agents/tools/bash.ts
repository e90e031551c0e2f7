import { z } from "zod";
import type { Tool } from "./tool.js";

const DEFAULT_SECONDS = 120;
const MOST_SECONDS = 900;

export const bash: Tool<{ command: string; timeout_seconds?: number }> = {
  name: "bash",
  schema: z.object({ command: z.string().min(1), timeout_seconds: z.number().positive().optional() }),
  async run({ command, timeout_seconds = DEFAULT_SECONDS }, sandbox) {
    const timeoutSeconds = Math.min(timeout_seconds, MOST_SECONDS);
    const { exitCode, output } = await sandbox.run(command, { timeoutSeconds });
    const status = exitCode === null ? `timed out after ${timeoutSeconds} s and was killed` : `exit status ${exitCode}`;
    const text = `${output.trimEnd()}\n[${status}]`.trimStart();
    return { text, timedOut: exitCode === null, ...(exitCode !== 0 && { failed: true }) };
  },
};
