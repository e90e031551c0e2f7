import { type CoveredSource, coveredSources } from "./covered-sources.js";
import type { EvidenceKind } from "./kind.js";
import { type CodeToken, hasRun } from "./statements.js";

export interface Mutant {
  line: number;
  change: string;
  text: string;
}

/** Mutants of changed, covered lines that every test passes with. */
export const survivors: EvidenceKind = {
  name: "survivors",
  appliesTo: ({ sources }) => sources.length > 0,
  async gather(inquiry, found) {
    const { testbed, variants, gaps } = inquiry;
    const { covered, gap } = await coveredSources(inquiry);
    for (const { path, ...source } of covered) {
      for (const { line, change, text } of mutantsOf(source)) {
        if (await variants.goesUnnoticed(testbed, path, Buffer.from(text)))
          found.survivors.push({ path, line, change });
      }
    }
    // Lines that ran unseen have had no mutant.
    return gap ?? gaps.find(({ kind }) => kind === "uncovered")?.why ?? null;
  },
};

/** At most one for each line. */
export function* mutantsOf({ text, rules, tokens, changed, ran }: Omit<CoveredSource, "path">): Generator<Mutant> {
  const isMutable = ({ node, parent, line, statement }: CodeToken): boolean => {
    if (!changed.has(line) || !(statement ? hasRun(statement, ran) : ran.has(line))) return false;
    if (statement && rules.logging.test(statement.node.text)) return false;
    if (/^(true|false)$/.test(node.type)) return parent.type !== "literal_type";
    // Joining text is no arithmetic.
    const joinsText = /^[+*]/.test(node.type) && /["'`]/.test(parent.text);
    return rules.operations.includes(parent.type) && !joinsText;
  };
  const mutable = tokens.filter(isMutable);
  for (const line of new Set(mutable.map((token) => token.line))) {
    const onLine = mutable.filter((token) => token.line === line).map(({ node }) => node);
    const [from, to] = rules.swaps.find(([word]) => onLine.some((node) => node.text === word)) ?? [];
    const node = onLine.find((each) => each.text === from);
    if (!node) continue;
    yield {
      line,
      change: `${from} to ${to}`,
      text: text.slice(0, node.start) + to + text.slice(node.start + node.text.length),
    };
  }
}
