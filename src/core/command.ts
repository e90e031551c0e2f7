import { distance } from "fastest-levenshtein";

export interface RunOptions {
  /** US dollars, in place of `budget.usd_per_issue`. */
  budget: number | null;
  base: string | null;
}

export interface RunCommand extends RunOptions {
  kind: "run";
  retry: boolean;
  /** All that the comment says besides the command and its options. */
  instructions: string;
}

export type Command =
  | RunCommand
  | ({ kind: "check" } & RunOptions)
  | { kind: "stop" | "cost" | "ci" | "help" }
  /** `word` is as it was typed; `advice` is Markdown of our own. */
  | Mistyped;

interface Mistyped {
  kind: "mistyped";
  word: string;
  advice: string;
}

const VERBS = ["retry", "stop", "cost", "check", "ci", "help"] as const;
type Verb = (typeof VERBS)[number];

/** What people guess at. Taken for instructions, it would start a run that they meant to end or ask about. */
const GUESSES: Partial<Record<Verb, string[]>> = {
  stop: ["cancel", "abort", "halt", "kill", "quit", "pause"],
  cost: ["budget", "spend", "usage"],
  help: ["status", "commands", "version", "?"],
};
const FILLER = /^(please|thanks|now|again|it|this|that|the|run|working|on|me)?[.,!]*$/i;

/**
 * Code fences, quotes with their lazy continuations, and HTML that hides or quotes. Every comment that anyone writes
 * passes here before GitHub has its answer, and a Markdown parser can be made to take minutes.
 */
const NOT_SAID = new RegExp(
  [
    /^ {0,3}(?<fence>`{3,}(?=[^`\n]*$)|~{3,})[\s\S]*?(?:^ {0,3}\k<fence>|(?![\s\S]))/,
    /^ {0,3}>.*(?:\n(?! {0,3}(?:```|~~~|<))(?=.*\S).*)*/,
    /^ {0,3}(?:<!--|<(?:pre|code|blockquote)\b)[\s\S]*?(?:-->|<\/(?:pre|code|blockquote)>|(?![\s\S]))/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gim",
);
const COMMAND_LINE = /(?:^|(?<![\s\S]) {1,3})\/fix-me(?![\w/-]|\.\w)[:,]?(.*)/im;

/** The first line of a comment that begins with `/fix-me`, outside quotes and code. */
export function commandIn(comment: string): Command | null {
  const text = comment.replace(/\r\n?/g, "\n");
  const line = COMMAND_LINE.exec(text.replace(NOT_SAID, (hidden) => "#".repeat(hidden.length)));
  if (!line) return null;
  const parsed = parseLine(line[1] ?? "");
  if (parsed.kind !== "run") return parsed;
  const around = [text.slice(0, line.index), parsed.instructions, text.slice(line.index + line[0].length)];
  return { ...parsed, instructions: around.join("").trim() };
}

function parseLine(line: string): Command {
  const parsed = takeOptions(line);
  if ("kind" in parsed) return parsed;
  const { words, options } = parsed;
  const run = { kind: "run", ...options } as const;

  const [first = "", ...rest] = words[0]?.toLowerCase() === "please" ? words.slice(1) : words;
  const word = first.toLowerCase().replace(/(?<=\w)[.,:;!?]{1,3}$/, "");
  // "stop", "stop it" and "stop, wrong file" are commands. "stop rounding twice" is an instruction.
  const isAlone = rest.every((each) => FILLER.test(each));
  const verb = VERBS.find((each) => each === word);
  if (verb === "retry") return { ...run, retry: true, instructions: isAlone ? "" : rest.join(" ") };
  const meant = VERBS.find((each) => resembles(word, each) || GUESSES[each]?.includes(word));
  const isStop = meant === "stop" && /[.,;!]$/.test(first);
  if (!isAlone && !isStop) return { ...run, retry: false, instructions: words.join(" ") };

  if (verb === "check" && options.budget === null) return { kind: verb, ...options };
  if (verb && (verb === "check" || options.budget !== null || options.base !== null)) {
    const option = options.budget === null ? "--base" : "--budget";
    return { kind: "mistyped", word: option, advice: `\`/fix-me ${verb}\` does not take it.` };
  }
  if (verb) return { kind: verb };
  if (meant) return { kind: "mistyped", word: first, advice: `Did you mean \`/fix-me ${meant}\`?` };
  return { ...run, retry: false, instructions: words.every((each) => FILLER.test(each)) ? "" : words.join(" ") };
}

/** Within instructions, an option that is unlike ours is a word like any other: "the --verbose flag is ignored". */
function takeOptions(line: string): { words: string[]; options: RunOptions } | Mistyped {
  const tokens = line.split(/\s+/).filter(Boolean).values();
  const words: string[] = [];
  const options: RunOptions = { budget: null, base: null };
  for (const token of tokens) {
    const mistyped = (advice: string): Mistyped => ({ kind: "mistyped", word: token, advice });
    // Phones turn two hyphens into a dash.
    const [, name, attached] = /^(?:--?|[–—])([a-z][\w-]*)(?:=(.*))?$/i.exec(token) ?? [];
    const option = name?.toLowerCase() ?? "";
    const meant = ["budget", "base"].find((each) => resembles(option, each));
    if (option === "help" && words.length === 0) words.push(option);
    else if (option === "budget") {
      const amount = /^\$?(\d{1,9}(?:\.\d+)?|\.\d+)$/.exec(attached ?? tokens.next().value ?? "")?.[1];
      if (!Number(amount)) return mistyped("It takes US dollars, more than 0, as in `--budget 1.50`.");
      options.budget = Number(amount);
    } else if (option === "base") {
      options.base = /^(`?)([^-`][^`]*)\1$/.exec(attached ?? tokens.next().value ?? "")?.[2] ?? null;
      if (!options.base) return mistyped("It takes a branch, as in `--base release/1.x`.");
    } else if (meant) return mistyped(`Did you mean \`--${meant}\`?`);
    else if (option && isBeforeInstructions(words)) return mistyped("The options are `--budget` and `--base`.");
    else words.push(token);
  }
  return { words, options };
}

function isBeforeInstructions(words: string[]): boolean {
  return words.length === 0 || (words.length === 1 && VERBS.some((verb) => verb === words[0]?.toLowerCase()));
}

/** One slip of the finger: a letter missing, added or wrong, or the right letters out of order. */
function resembles(typed: string, word: string): boolean {
  const sorted = (text: string): string => [...text].sort().join("");
  return distance(typed, word) <= 1 || sorted(typed) === sorted(word);
}
