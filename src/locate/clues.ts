import type { Issue } from "../core/issue.js";
import { linesIn, phrasesIn, tally, termsIn, wordsIn } from "./terms.js";

/** What an issue says that can be looked for in a repository. Each number is a weight. */
export interface Clues {
  terms: Map<string, number>;
  titleTerms: Map<string, number>;
  /** Words that may be the names of functions, classes and constants. */
  names: Map<string, number>;
  phrases: Set<string>;
  /** Words that may be paths, links or dotted modules, outside tracebacks. */
  references: string[];
  /** The files of tracebacks, innermost first. */
  frames: string[];
}

const MAX_TITLE = 500;
const MAX_BODY = 30_000;
const TITLE_WEIGHT = 3;

/** English that any issue has. It is rare in code, so rarity alone would favour the files with the most comments. */
const FILLER = new Set(
  termsIn(`
  about actual actually after also am an and any anyone are as at be because been before behavior behaviour being below
  bug but by can cannot com could did do does doesn don even example expected following for from github got had happens
  has have hello here hi how however http https if in instead into is isn issue it its just know like looks maybe me
  might more my no not now of on one only or our please problem reproduce same see seems should so some something still
  such sure than thanks that the their them then there these they think this those to too tried try us use ve very want
  was way we were what when where which while who why will with works would wrong www you your`),
);

const REFERENCE = /[\p{L}\d_@$+~\\/.:-]{3,400}/gu;
const PYTHON_FRAME = /^\s{0,20}File "([^"]{1,400})", line \d|^(?:File )?(\S{1,400}\.py)(?::\d+[:,]?)? in /;
const FRAME = /^\s{0,20}(?:at |\S{1,400}\.go:\d)/;

export function cluesIn({ title, body }: Pick<Issue, "title" | "body">): Clues {
  const heading = title.slice(0, MAX_TITLE);
  const text = withoutBoilerplate(shortened(body));
  const lines = [heading, ...linesIn(text)];
  const titleTerms = new Map(tellingTerms(heading).map((term) => [term, 1]));
  const terms = new Map([...tally(tellingTerms(text))].map(([term, count]) => [term, 1 + Math.log(count)]));
  for (const term of titleTerms.keys()) terms.set(term, (terms.get(term) ?? 0) + TITLE_WEIGHT);
  const prose = lines.filter((line) => !PYTHON_FRAME.test(line) && !FRAME.test(line));
  return {
    terms,
    titleTerms,
    names: namesIn(heading, text),
    phrases: new Set(lines.flatMap(phrasesIn)),
    references: [...new Set(prose.flatMap(referencesIn))],
    frames: [
      ...lines.flatMap((line) => PYTHON_FRAME.exec(line)?.slice(1).filter(Boolean) ?? []).reverse(),
      ...lines.filter((line) => FRAME.test(line)).flatMap(referencesIn),
    ],
  };
}

/** A pasted log has its point at one end or the other. */
function shortened(body: string): string {
  return body.length > MAX_BODY ? `${body.slice(0, MAX_BODY / 2)}\n${body.slice(-MAX_BODY / 2)}` : body;
}

/** Drops what issue templates leave behind: comments, "I have searched…" boxes and the headings of a form. */
function withoutBoilerplate(body: string): string {
  return body
    .replace(/^<!--[\s\S]{0,2000}?-->/gm, "")
    .replace(/^[-*] \[[ xX]\] I\b.*/gm, "")
    .replace(/^(?:#{2,6} [\p{L} ?:/]{1,40}|\*\*[\p{L} ?:/]{1,40}\*\*:?)$/gmu, "");
}

function tellingTerms(text: string): string[] {
  return termsIn(text).filter((term) => !FILLER.has(term));
}

function referencesIn(line: string): string[] {
  return (line.match(REFERENCE) ?? []).filter((word) => /[./\\]|::/.test(word));
}

/** A word counts for more when it is written as code, and again when it is in the title. */
function namesIn(title: string, body: string): Map<string, number> {
  const text = `${title}\n${body}`;
  const asCode = new Set(text.match(/`[^`\n]{1,200}`|\.\w{1,64}|\b\w{1,64}\(/g)?.flatMap(wordsIn));
  const inTitle = new Set(wordsIn(title));
  const weightOf = (word: string): number =>
    (asCode.has(word) || /_|.[A-Z]/.test(word) ? 1 : 0.25) * (inTitle.has(word) ? TITLE_WEIGHT : 1);
  return new Map(
    wordsIn(text)
      .filter((word) => word.length > 2)
      .map((word) => [word, weightOf(word)]),
  );
}
