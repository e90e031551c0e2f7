import { codeList } from "../../core/markdown/safe.js";
import type { Inquiry } from "./kind.js";
import { changedLines } from "./sources.js";
import { hasRun, type ParsedSource, parseSource, type Statement } from "./statements.js";
import type { RanLines } from "./variants.js";

export interface CoveredSource extends ParsedSource {
  changed: Set<number>;
  ran: Set<number>;
}

/** The changed files with their coverage, and why any are missing. */
export async function coveredSources(inquiry: Inquiry): Promise<{ covered: CoveredSource[]; gap: string | null }> {
  const { testbed, sources, variants } = inquiry;
  const readable: Omit<CoveredSource, "ran">[] = [];
  const others: string[] = [];
  for (const source of sources) {
    const parsed = await parseSource(testbed.syntax, source);
    if (parsed) readable.push({ ...parsed, changed: new Set(changedLines(source)) });
    else others.push(source.path);
  }
  const gap = others.length > 0 ? `Fix-Me has no coverage for ${codeList(others, 3)}` : null;
  if (readable.every(({ changed }) => changed.size === 0)) return { covered: [], gap };

  const coveredBy = (ran: RanLines): CoveredSource[] =>
    readable.map((source) => ({ ...source, ran: ran.get(source.path) ?? new Set() }));
  const paths = readable.map(({ path }) => path);
  const ran = await variants.coverage(testbed, paths, (soFar) =>
    coveredBy(soFar).every((source) => source.ran.size > 0 && idleLines(source).size === 0),
  );
  return ran ? { covered: coveredBy(ran), gap } : { covered: [], gap: "the tests did not pass with coverage on" };
}

/** Each changed line whose first word belongs to a statement that never ran, with that statement. */
export function idleLines({ tokens, changed, ran }: CoveredSource): Map<number, Statement> {
  const seen = new Set<number>();
  const idle = new Map<number, Statement>();
  for (const { node, line, statement } of tokens) {
    if (!changed.has(line) || seen.has(line) || !/[\p{L}\d"'`]/u.test(node.text)) continue;
    seen.add(line);
    if (statement && !hasRun(statement, ran)) idle.set(line, statement);
  }
  return idle;
}
