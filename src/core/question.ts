/** Starts the key of a comment in which Fix-Me asks something. Agents are shown such comments as their own. */
export const QUESTION_KEY = "question-";

/** What a maintainer approved and a run left unused, within which an answer may resume it. */
export interface UnusedBudget {
  usd: number;
  tokens: number;
  /** The `--base` of the run that asked. */
  base: string | null;
  /** Whether an answer from the issue's author resumes it. That happens once. */
  authorMayResume: boolean;
}

/** The question with which a run ended. */
export interface Question {
  /** The maintainer who asked for the run. */
  starter: string;
  /** Null for a follow-up's question, whose answer starts a follow-up with a budget of its own. */
  allowance: UnusedBudget | null;
}

/** The paragraphs of a text that ask something, outside its code and quotes. */
export function questionsIn(markdown: string): string[] {
  const asks = (paragraph: string): boolean =>
    /\?(?=[\s)*_"”]|$)|[？؟]/.test(paragraph.replace(/`[^`]*`|^>.*|https?:\S+/gm, ""));
  return markdown
    .replace(/^ {0,3}(```|~~~)[\s\S]*?(^ {0,3}\1|(?![\s\S]))/gm, "")
    .split(/\n\s*\n/)
    .filter(asks);
}

/** A comment that opens by naming somebody is said to them, and is no answer to Fix-Me. */
export function isSaidToSomebodyElse(comment: string): boolean {
  return /^\s*((cc|ping|hi|hey|hello)\W+)?@[\w-]/i.test(comment);
}
