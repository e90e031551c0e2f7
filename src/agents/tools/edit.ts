import { posix } from "node:path";
import { z } from "zod";
import { applyEdit } from "../../core/edit/apply.js";
import { isMendable } from "../../core/errors.js";
import { repositoryPath } from "../../core/repository-path.js";
import { fromRoot } from "../prepare/capture.js";
import type { Tool } from "./tool.js";

const LARGEST_EDITED_FILE = 8 * 1024 * 1024;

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
      const done = change.search ? `Edited ${change.path} at line ${result.line}.` : `Created ${change.path}.`;
      return { text: result.warning ? `${done}\n\n${result.warning}` : done };
    } catch (error) {
      // A folder, a read-only place or a huge file is the model's mistake, and no reason to end the run.
      if (isMendable(error)) return { text: `Not edited. ${error.message}` };
      throw error;
    }
  },
};
