import { treeSitterSyntax } from "../src/adapters/syntax/tree-sitter.js";
import type { Edit } from "../src/core/edit/apply.js";
import { applyEdits } from "../src/core/edit/apply-all.js";
import { parseBlocks } from "../src/core/edit/blocks.js";
import { GRAMMARS } from "../src/ecosystems/ecosystems.js";
import { type Benchmark, readRows } from "./benchmark.js";
import { type Base, withBases } from "./borrowed.js";

interface Reply {
  id: string | number;
  instance_id: string;
  format: string;
  reply: string;
  peer_applied?: boolean;
}

interface Result extends Reply {
  applied: boolean;
  exact: boolean;
}

const syntax = treeSitterSyntax(GRAMMARS);

const edits: Benchmark = (options, print) =>
  withBases(options, async (baseOf) => {
    const results: Result[] = [];
    for (const row of readRows<Reply>(options, "edits.jsonl")) {
      const base = baseOf(row.instance_id);
      const blocks = parseBlocks(row.reply);
      const outcome =
        blocks.kind === "parsed" ? await patchOf(blocks.edits, base) : { patch: null, reason: blocks.reason };
      print({ id: row.id, patch: outcome.patch, reason: outcome.reason?.split("\n")[0] });
      const exact = blocks.kind === "parsed" && (await matchExactly(blocks.edits, base));
      results.push({ ...row, applied: outcome.patch !== null, exact });
    }
    const inFormat = (format: string): Result[] => results.filter((row) => row.format.startsWith(format));
    return { ...summarise(inFormat("aider")), agentless: summarise(inFormat("agentless")) };
  });

export default edits;

async function patchOf(
  blocks: Edit[],
  { repository, commit }: Base,
): Promise<{ patch: string | null; reason?: string }> {
  const result = await applyEdits(blocks, (path) => repository.readFile(commit, path), syntax);
  if (result.kind === "refused") return { patch: null, reason: result.reason };
  const diff = await repository.diff(commit, await repository.write(commit, result.files));
  return { patch: Buffer.from(diff).toString() };
}

/** The baseline: every search is in its file exactly once, as whole lines. It does not ask that the result parse. */
async function matchExactly(blocks: Edit[], { repository, commit }: Base): Promise<boolean> {
  for (const { path, search } of blocks) {
    const content = await repository.readFile(commit, path);
    const text = content ? `\n${Buffer.from(content)}\n` : "";
    const at = text.indexOf(`\n${search}`);
    const once = search === "" ? content === null : at >= 0 && at === text.lastIndexOf(`\n${search}`);
    if (!once) return false;
  }
  return true;
}

function summarise(results: Result[]): object {
  const share = (field: "applied" | "exact" | "peer_applied"): number | null =>
    results.some((row) => row[field] !== undefined)
      ? results.filter((row) => row[field]).length / results.length
      : null;
  return {
    replies: results.length,
    applied: share("applied"),
    exact_match: share("exact"),
    peer_applied: share("peer_applied"),
  };
}
