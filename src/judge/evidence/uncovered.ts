import { coveredSources, idleLines } from "./covered-sources.js";
import type { EvidenceKind } from "./kind.js";
import type { ParsedSource, Statement } from "./statements.js";

/**
 * Changed lines that no test runs. Coverage is blind to some ways of running code, such as a program that the tests
 * build or start afresh. So the tests run once more with an endless loop before each such line, and must still pass.
 */
export const uncovered: EvidenceKind = {
  name: "uncovered",
  appliesTo: ({ sources }) => sources.length > 0,
  async gather(inquiry, found) {
    const { covered, gap } = await coveredSources(inquiry);
    const suspects = covered.map((source) => ({ source, idle: idleLines(source) })).filter(({ idle }) => idle.size > 0);
    if (suspects.length === 0) return gap;
    inquiry.variants.requireAllTests();
    const traps = suspects.map(({ source, idle }) => [source.path, withTraps(source, new Set(idle.values()))] as const);
    if (!(await inquiry.variants.passesTests(inquiry.testbed, new Map(traps))))
      return "the tests may run the code in a way that coverage does not see";
    found.uncovered.push(...suspects.map(({ source, idle }) => ({ path: source.path, lines: [...idle.keys()] })));
    return gap;
  },
};

function withTraps({ text, rules }: ParsedSource, statements: Set<Statement>): Buffer {
  const isGuarded = ({ outer }: Statement): boolean => outer !== null && (statements.has(outer) || isGuarded(outer));
  const trapped = [...statements]
    .filter((statement) => !isGuarded(statement))
    .sort((a, b) => b.node.start - a.node.start)
    .reduce((whole, { node, parent }) => {
      const before = whole.slice(0, node.start);
      const indent = /^[ \t]*/.exec(before.slice(before.lastIndexOf("\n") + 1))?.[0] ?? "";
      return before + rules.trapped(node, parent, indent) + whole.slice(node.start + node.text.length);
    }, text);
  const header = rules.silenceLinters ? `${rules.silenceLinters}\n` : "";
  return Buffer.from(trapped.replace(/^\uFEFF?(#!.*\r?\n)?/, (opening) => opening + header));
}
