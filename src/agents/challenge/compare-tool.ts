import { z } from "zod";
import { isMendable } from "../../core/errors.js";
import type { Sandbox } from "../../core/ports/sandbox.js";
import { isTestFile } from "../../ecosystems/test-files.js";
import { touchedFiles } from "../../judge/work-tree.js";
import { prompt } from "../loop/prompts.js";
import { bash } from "../tools/bash.js";
import type { Tool } from "../tools/tool.js";

const LARGEST_TEST_FILE = 2 * 1024 * 1024;

const schema = z.object({
  command: z.string().min(1),
  timeout_seconds: z.number().positive().optional(),
  also_on_base: z.boolean().optional(),
});

/**
 * `bash`, able to run the same command on the base as well. The base has a sandbox of its own, since swapping sources
 * in one work tree would leave stale builds and bytecode behind.
 */
export function comparingBash(base: string, openBase: () => Promise<Sandbox>): Tool<z.infer<typeof schema>> {
  return {
    name: bash.name,
    description: `${prompt("tools", bash.name)} ${prompt("challenge", "also-on-base")}`,
    schema,
    async run({ also_on_base, ...call }, sandbox, context) {
      if (!also_on_base) return bash.run(call, sandbox, context);
      const unpatched = await openBase();
      try {
        await copyTests(base, sandbox, unpatched);
      } catch (error) {
        if (isMendable(error)) return { text: `Not run. ${error.message}` };
        throw error;
      }
      const after = await bash.run(call, sandbox, context);
      const before = await bash.run(call, unpatched, context);
      const isSame = before.text.replaceAll(unpatched.root, sandbox.root) === after.text;
      return { ...after, text: prompt("challenge", "both", { before: before.text, after: after.text, isSame }) };
    },
  };
}

async function copyTests(base: string, from: Sandbox, to: Sandbox): Promise<void> {
  for (const { path } of await touchedFiles(from, base)) {
    const content = isTestFile(path) && (await from.readFile(path, LARGEST_TEST_FILE));
    if (content) await to.writeFile(path, content);
  }
}
