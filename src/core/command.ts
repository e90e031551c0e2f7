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

/** A command that begins with its own verb, such as `/fix-me check`. */
export interface VerbCommand extends RunOptions {
  kind: "verb";
  verb: string;
  /** The word after the verb, if the command takes one. */
  argument: string | null;
  /** The values of the verb's own options, by name. A flag's is true. */
  given: Record<string, string | true>;
}

/** `word` is as it was typed; `advice` is Markdown of our own. */
interface Mistyped {
  kind: "mistyped";
  word: string;
  advice: string;
}

export type Command = RunCommand | VerbCommand | Mistyped;

/** How one command is written, and what `/fix-me help` says of it. */
export interface CommandSpec {
  /** Null for the bare `/fix-me`. That and `retry` are read as a RunCommand. */
  verb: string | null;
  help: string;
  /** The one word that must follow the verb, as help shows it: `BRANCH`. */
  argument?: string;
  /** Which of the shared options it takes. */
  options?: (keyof RunOptions)[];
  /** Options of its own, each with its value as help shows it, or null for a flag: `{ label: "NAME", squash: null }`. */
  ownOptions?: Record<string, string | null>;
  /** Words that people try instead. Taken for instructions, they would start a run that nobody wanted. */
  guesses?: string[];
}

const SHARED_OPTIONS = ["budget", "base"] as const;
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
export function commandIn(comment: string, specs: CommandSpec[]): Command | null {
  const text = comment.replace(/\r\n?/g, "\n");
  const line = COMMAND_LINE.exec(text.replace(NOT_SAID, (hidden) => "#".repeat(hidden.length)));
  if (!line) return null;
  const parsed = parseLine(line[1] ?? "", specs);
  if (parsed.kind !== "run") return parsed;
  const around = [text.slice(0, line.index), parsed.instructions, text.slice(line.index + line[0].length)];
  return { ...parsed, instructions: around.join("").trim() };
}

/** The command as help shows it, without the shared options. */
export function usageOf({ verb, argument, ownOptions = {} }: CommandSpec): string {
  const options = Object.entries(ownOptions).map(([name, value]) => `[--${name}${value ? ` ${value}` : ""}]`);
  return ["/fix-me", verb ?? "[instructions]", argument, ...options].filter(Boolean).join(" ");
}

function parseLine(line: string, specs: CommandSpec[]): Command {
  const parsed = takeOptions(line, specs);
  if ("kind" in parsed) return parsed;
  const { words, options, given } = parsed;
  const run = { kind: "run", ...options } as const;

  const [first = "", ...rest] = withoutPlease(words);
  const word = first.toLowerCase().replace(/(?<=\w)[.,:;!?]{1,3}$/, "");
  // "stop", "stop it" and "stop, wrong file" are commands. "stop rounding twice" is an instruction.
  const isAlone = rest.every(isFiller);
  if (word === "retry") return { ...run, retry: true, instructions: isAlone ? "" : rest.join(" ") };
  const spec = specs.find(({ verb }) => verb === word);
  const meant = spec ?? specs.find(({ verb, guesses }) => (verb && resembles(word, verb)) || guesses?.includes(word));
  const isStop = meant?.verb === "stop" && /[.,;!]$/.test(first);
  const hasOwnOptions = Object.keys(given).length > 0;
  if (!isAlone && !isStop && !meant?.argument && !hasOwnOptions)
    return { ...run, retry: false, instructions: words.join(" ") };

  if (spec) return withVerb(spec, isStop ? [] : rest, { kind: "verb", verb: word, argument: null, given, ...options });
  if (meant) return { kind: "mistyped", word: first, advice: `Did you mean \`/fix-me ${meant.verb}\`?` };
  return { ...run, retry: false, instructions: words.every(isFiller) ? "" : words.join(" ") };
}

/** Checks the options and the words after a verb against what that verb takes. */
function withVerb(spec: CommandSpec, rest: string[], command: VerbCommand): Command {
  const { verb } = command;
  const unwanted = SHARED_OPTIONS.find((name) => command[name] !== null && !spec.options?.includes(name));
  if (unwanted) return { kind: "mistyped", word: `--${unwanted}`, advice: `\`/fix-me ${verb}\` does not take it.` };
  const words = rest.filter((word) => !isFiller(word));
  const argument = nameIn(words[0]);
  if (spec.argument ? words.length === 1 && argument : words.length === 0) return { ...command, argument };
  return { kind: "mistyped", word: [verb, ...rest].join(" "), advice: `Write it as \`${usageOf(spec)}\`.` };
}

/** Within instructions, an option that is unlike ours is a word like any other: "the --verbose flag is ignored". */
function takeOptions(
  line: string,
  specs: CommandSpec[],
): { words: string[]; options: RunOptions; given: VerbCommand["given"] } | Mistyped {
  const tokens = line.split(/\s+/).filter(Boolean).values();
  const words: string[] = [];
  const options: RunOptions = { budget: null, base: null };
  const given: VerbCommand["given"] = {};
  for (const token of tokens) {
    const mistyped = (advice: string): Mistyped => ({ kind: "mistyped", word: token, advice });
    // Phones turn two hyphens into a dash.
    const [, name, attached] = /^(?:--?|[–—])([a-z][\w-]*)(?:=(.*))?$/i.exec(token) ?? [];
    const option = name?.toLowerCase() ?? "";
    const meant = SHARED_OPTIONS.find((each) => resembles(option, each));
    const spec = specs.find(({ verb }) => verb === withoutPlease(words)[0]?.toLowerCase());
    if (option === "help" && words.length === 0) words.push(option);
    else if (spec?.ownOptions && Object.hasOwn(spec.ownOptions, option)) {
      const value = spec.ownOptions[option] === null || nameIn(attached ?? tokens.next().value);
      if (!value) return mistyped(`Write it as \`${usageOf(spec)}\`.`);
      given[option] = value;
    } else if (option === "budget") {
      const amount = /^\$?(\d{1,9}(?:\.\d+)?|\.\d+)$/.exec(attached ?? tokens.next().value ?? "")?.[1];
      if (!Number(amount)) return mistyped("It takes US dollars, more than 0, as in `--budget 1.50`.");
      options.budget = Number(amount);
    } else if (option === "base") {
      options.base = nameIn(attached ?? tokens.next().value);
      if (!options.base) return mistyped("It takes a branch, as in `--base release/1.x`.");
    } else if (meant) return mistyped(`Did you mean \`--${meant}\`?`);
    else if (option && spec?.ownOptions && words.length === 1) return mistyped(`Write it as \`${usageOf(spec)}\`.`);
    else if (option && (words.length === 0 || (words.length === 1 && spec)))
      return mistyped("The options are `--budget` and `--base`.");
    else words.push(token);
  }
  return { words, options, given };
}

/** A branch or a label, with or without backticks around it. Null for an option, or for nothing. */
function nameIn(word = ""): string | null {
  return /^(`?)([^-`][^`]*)\1$/.exec(word)?.[2] ?? null;
}

function withoutPlease(words: string[]): string[] {
  return words[0]?.toLowerCase() === "please" ? words.slice(1) : words;
}

function isFiller(word: string): boolean {
  return FILLER.test(word);
}

/** One slip of the finger: a letter missing, added or wrong, or the right letters out of order. */
function resembles(typed: string, word: string): boolean {
  const sorted = (text: string): string => [...text].sort().join("");
  return distance(typed, word) <= 1 || sorted(typed) === sorted(word);
}
