import { z } from "zod";
import type { Sandbox } from "../../core/ports/sandbox.js";
import type { Reproduction } from "../../core/report.js";
import { shellWord } from "../../core/shell.js";
import { carryInlineTests, mayHoldInlineTests } from "../../judge/inline-tests/overlay.js";
import { treeOf } from "../../judge/trees.js";
import type { JudgingContext } from "../loop/context.js";
import { diffOf, prompt } from "../loop/prompts.js";
import type { Assignment, Guidance } from "../pipeline.js";
import type { HostTool } from "./tool.js";

/** The fixer's side of a dispute. A revised test takes the place of the `disputed` one in its workspace. */
export function disputeTool(
  context: JudgingContext,
  disputed: Reproduction,
  dispute: NonNullable<Guidance["dispute"]>,
  onRevised: (assignment: Assignment) => void,
): HostTool<{ evidence: string }> {
  async function swap(sandbox: Sandbox, revised: Reproduction): Promise<void> {
    const trees = [await treeOf(context, disputed.patch), await treeOf(context, revised.patch)];
    for (const path of new Set([...disputed.files, ...revised.files])) {
      const [from, to] = await Promise.all(trees.map((tree) => context.repository.readFile(tree, path)));
      const own = mayHoldInlineTests(path) ? await sandbox.readFile(path) : null;
      if (own && from && to) {
        await sandbox.writeFile(path, await carryInlineTests(context.syntax, path, own, { from, to }));
        continue;
      }
      await sandbox.run(`rm -rf -- ${shellWord(path)}`, { timeoutSeconds: 60 });
      if (to) await sandbox.writeFile(path, to);
    }
  }

  return {
    name: "dispute",
    schema: z.object({ evidence: z.string().trim().min(1) }),
    async call({ evidence }, { workspace, path }) {
      const hearing = await dispute(path, evidence);
      if (hearing.kind === "capped") return hearing;
      if (hearing.kind !== "revised") return { text: prompt("dispute", hearing.kind, hearing) };

      const { reason, reproduction, assignment } = hearing;
      onRevised(assignment);
      return workspace.step("tool", path, async (sandbox) => {
        await swap(sandbox, reproduction);
        const { command, patch } = reproduction;
        return { text: prompt("dispute", "revised", { reason, command, diff: diffOf(patch) }) };
      });
    },
  };
}
