import { stripVTControlCharacters } from "node:util";
import { Parser, type Result } from "tap-parser";
import type { Findings, FoundCase } from "../findings.js";

const PLAN_OR_VERSION = /^(TAP version \d+|1\.\.\d+( +#.*)?)\r?$/m;

/** The TAP in a command's output. A stray "ok" is none: that takes a version line or a plan. */
export function readTap(output: string): Findings[] {
  // A last line that was cut short may have lost its `# SKIP`.
  const text = stripVTControlCharacters(output).replace(/(?<=^|\n) *ok\b[^\n]*$/, "");
  if (!PLAN_OR_VERSION.test(text)) return [];
  const documents = documentsIn(text).map(readDocument);
  const cutShort = documents.some(({ keptPlan }) => !keptPlan);
  return [{ runner: "tap", cases: documents.flatMap(({ cases }) => cases), errors: [], cutShort }];
}

/** Several programs may each print one, and a parser takes nothing after its plan is met. */
function documentsIn(text: string): string[] {
  const isPlanFirst = /^(1\.\.\d|(not )?ok\b)/m.exec(text)?.[0].startsWith("1");
  if (/^TAP version/m.test(text)) return text.split(/^(?=TAP version \d)/m);
  return text.split(isPlanFirst ? /^(?=1\.\.\d)/m : /(?<=^1\.\.\d+\r?\n)/m);
}

/** Results that are fewer than planned were cut short, and among more than planned, some are not the runner's. */
function readDocument(document: string): { cases: FoundCase[]; keptPlan: boolean } {
  const cases: FoundCase[] = [];
  const listen = (parser: Parser, groups: string[]): void => {
    let heading: string[] = [];
    // tape names a test in a comment, and each of its assertions only "should be equal".
    parser.on("comment", (line: string) => {
      if (document.startsWith("TAP version 13") && !line.startsWith("# Subtest")) heading = [line.slice(1).trim()];
    });
    parser.on("child", (child: Parser) => listen(child, [...groups, child.name]));
    parser.on("assert", (result: Result) => {
      const status = result.skip || result.todo ? "skipped" : result.ok ? "passed" : "failed";
      const name = [...groups, ...heading, result.name || String(result.id)];
      const details = Object.entries(result.diag ?? {}).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
      cases.push({ unit: "tap", name, file: null, status, message: [`not ok: ${result.name}`, ...details].join("\n") });
    });
  };
  const parser = new Parser();
  listen(parser, []);
  parser.end(document);
  const planned = parser.planStart === -1 ? 0 : parser.planEnd - parser.planStart + 1;
  const printed = document.match(/^(not )?ok\b/gm)?.length ?? 0;
  return { cases, keptPlan: !parser.bailedOut && printed === planned };
}
