import type { Patch, Reproduction } from "../../core/report.js";
import type { Testbed } from "../../judge/testbed.js";
import { patchOf, treeOf } from "../../judge/trees.js";
import { diffOf } from "../loop/prompts.js";

/** A patch as a prompt shows it, less the reproduction, which is shown apart. */
export async function changeOf(
  context: Pick<Testbed, "repository" | "base">,
  patch: Patch,
  reproduction: Reproduction | null,
  limit?: number,
): Promise<string> {
  const base = reproduction ? await treeOf(context, reproduction.patch) : context.base;
  return diffOf(await patchOf({ ...context, base }, await treeOf(context, patch)), limit);
}
