import { communityFile } from "../../agents/briefing/guidance.js";
import { visibleText } from "../../core/markdown/issue-body.js";
import { paragraphs } from "../../core/markdown/layout.js";
import { spansOf } from "../../core/markdown/parse.js";
import { plain } from "../../core/markdown/safe.js";
import type { Checkout } from "../../core/ports/forge.js";
import { isRegularFile } from "../../core/ports/repository.js";
import { textOf } from "../../core/text.js";

const LARGEST = 12_000;
const BOX = /^([ \t]*(?:[-*+]|\d+[.)]) +)\[[ xX]\]/gm;

/** Where a template leaves room for the issue's number: `fixes #<issue number>`, `Closes #(issue)`, `Resolves: #`. */
const ISSUE_BLANK =
  /\b(f\u2060?ix(?:e[sd])?|c\u2060?lose[sd]?|r\u2060?esolve[sd]?)(:? +)#(?: ?(?:<[^<>\n]*>|\([^()\n]*\)|\[[^[\]\n]*\]|\{[^{}\n]*\})|(?:issue|number|x+|n+|_+|0+)\w*|(?=\s*$))/gim;

/** What a heading may ask for, in the order in which a heading is tried. */
const TOPICS = {
  other: /\b(checklist|type|kind|breaking|screenshots?|release|changelog)\b/i,
  proof: /\b(test(s|ed|ing)?|verif\w+|validation)\b/i,
  issue: /\b(issues?|tickets?)\b/i,
  description: /\b(description|describe|summary|overview|what|changes?)\b/i,
};
export type Answers = Record<Exclude<keyof typeof TOPICS, "other">, string>;

/** The default branch's pull request template, if it has one of a size that leaves room for the proof. */
export async function readTemplate({ repository, trustedCommit }: Checkout): Promise<string | null> {
  const files = (await repository.listFiles(trustedCommit)).filter(isRegularFile);
  const found = communityFile(
    files.map(({ path }) => path),
    "pull_request_template",
  );
  const file = files.find(({ path }) => path === found);
  if (!file || file.bytes > LARGEST) return null;
  const text = textOf(await repository.readFile(trustedCommit, file.path));
  // An example such as "Fixes #123" must close nothing, and no box may claim what nobody has checked.
  return plain(visibleText(text)).replace(BOX, "$1[ ]") || null;
}

/** Puts each answer under the first heading that asks for it, in place of that section's prompts but not its boxes. */
export function filledIn(blank: string, answers: Answers): string {
  const number = /#\d+/.exec(answers.issue)?.[0];
  const template = number ? blank.replace(ISSUE_BLANK, `$1$2${number}`) : blank;
  const headings = spansOf(template, ["heading"]);
  const left: Partial<Answers> = { ...answers };
  const sections = headings.map(({ start, end }, index) => {
    const [heading, body] = [template.slice(start, end), template.slice(end, headings[index + 1]?.start).trim()];
    const topic = Object.entries(TOPICS).find(([, asks]) => asks.test(heading))?.[0] as keyof Answers;
    const answer = left[topic];
    if (!answer) return paragraphs(heading, body);
    delete left[topic];
    const boxes = body.split("\n").filter((line) => line.match(BOX));
    return paragraphs(heading, answer, boxes.join("\n"));
  });
  const above = paragraphs(left.description, left.proof);
  const lead = template.slice(0, headings[0]?.start).trim();
  // Without a heading of its own, the template would read as more of the proof.
  return paragraphs(above, above && lead && "---", lead, ...sections);
}
