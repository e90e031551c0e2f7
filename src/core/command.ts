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
  /** Null for the bare `/fix-me`. That and `retry` are read as a RunCommand. It may be two words: `stop all`. */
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
const FILLER = /^(please|thanks|now|again|it|this|that|the|run|working|on|me|and|here|right|immediately)?[.,!]*$/i;
/** Words about Fix-Me's own affairs. Instructions need at least one word about something else. */
const OWN_AFFAIRS =
  /^(all|every\w*|runs|jobs?|current\w*|queued?|waiting|failed|issues?|prs?|pull|requests?|branch|main|master|today|month|so|far|your|my|an?|of|for|to|onto|with|against|#?\d+|@\S+)[.,!?]*$/i;
const PLEASANTRY =
  /^(thanks?|thx|ty|you|a|lot|lgtm|nice|great|good|looks|job|work|well|done|perfect|hi|hello|:[\w+-]+:|\+1)?[^\p{L}\p{N}?]*$/iu;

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
/** A word, or a few words in quotes or backticks: `--label "good first issue"`. */
const TOKEN = /(?:\S{1,30}=)?(?:["“][^"”]{1,100}["”]|`[^`]{1,100}`)(?!\S)|\S+/g;
const COMMAND_LINE = /(?:^|(?<![\s\S]) {1,3})\/fix-me(?![\w/-]|\.\w)[:,]?(.*)/im;

function saidIn(text: string): string {
  return text.replace(NOT_SAID, (hidden) => "#".repeat(hidden.length));
}

/** The first line of a comment that begins with `/fix-me`, outside quotes and code. Mere thanks are no command. */
export function commandIn(comment: string, specs: CommandSpec[]): Command | null {
  const text = comment.replace(/\r\n?/g, "\n");
  const line = COMMAND_LINE.exec(saidIn(text));
  if (!line) return null;
  const [before, words, after] = [text.slice(0, line.index), line[1] ?? "", text.slice(line.index + line[0].length)];
  if (isPleasantry(words) && (!after.trim() || isPleasantry(after))) return null;
  const parsed = parseLine(words, specs);
  if (parsed.kind !== "run") return parsed;
  // A verb that has slipped to the next line would otherwise be paid for as instructions.
  const slipped = !words.trim() && /^\s*(.{1,60})/.exec(after)?.[1];
  if (slipped && /^[a-z]/i.test(slipped) && parseLine(slipped, specs).kind !== "run")
    return { kind: "mistyped", word: slipped, advice: "Put a command on the same line as `/fix-me`." };
  return { ...parsed, instructions: [before, parsed.instructions, after].join("").trim() };
}

/** The comment with `/fix-me` in place of the App's name, where a mention of it stands as a command would. */
export function withMentionAsCommand(comment: string, login: string | null): string {
  if (!login?.endsWith("[bot]")) return comment;
  const mentions = saidIn(comment).matchAll(/(?<=^|(?<![\s\S]) {1,3})@([\w-]+)(?:\[bot\])?(?![\w/-])/gm);
  const own = [...mentions].find(([, name]) => `${name}[bot]`.toLowerCase() === login.toLowerCase());
  return own ? `${comment.slice(0, own.index)}/fix-me${comment.slice(own.index + own[0].length)}` : comment;
}

function isPleasantry(text: string): boolean {
  const words = text.split(/\s+/).filter(Boolean);
  return words.length > 0 && words.every((word) => word.length < 30 && PLEASANTRY.test(word));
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

  const [first = "", ...others] = withoutPlease(words);
  const pair = `${bare(first)} ${bare(others[0])}`;
  const isPair = specs.some(({ verb, guesses }) => verb === pair || guesses?.includes(pair));
  const [word, rest] = isPair ? [pair, others.slice(1)] : [bare(first), others];
  const undashed = undashedOption(word === "retry" ? rest : [first, ...others]);
  if (undashed) return undashed;
  if (word === "retry") return { ...run, retry: true, instructions: rest.every(isFiller) ? "" : rest.join(" ") };

  const spec = specs.find(({ verb }) => verb === word);
  const named = spec ?? specs.find(({ verb }) => verb && resembles(word, verb));
  const meant = spec ?? specs.find(({ guesses }) => guesses?.includes(word)) ?? named;
  // "stop it", "stop, wrong file" and "check main" are meant as commands. "stop rounding twice" is an instruction.
  const isStop = meant?.verb?.startsWith("stop") && !isPair && /[.,;!]$/.test(first);
  const subjects = rest.filter((each) => !isFiller(each) && !OWN_AFFAIRS.test(each));
  const isShort = subjects.length <= (named && !/,$/.test(first) ? 1 : 0);
  if (!meant || !(isShort || isStop || meant.argument || Object.keys(given).length > 0))
    return { ...run, retry: false, instructions: words.every(isFiller) ? "" : words.join(" ") };

  if (spec) return withVerb(spec, isStop ? [] : rest, { kind: "verb", verb: word, argument: null, given, ...options });
  return { kind: "mistyped", word: isPair ? pair : first, advice: `Did you mean \`/fix-me ${meant.verb}\`?` };
}

/** Without the punctuation, quotes and emphasis that people put around a verb. */
function bare(word = ""): string {
  return word.toLowerCase().replace(/^[/`"'“‘*_[<]{1,3}(?=\w)|(?<=[a-z])[.,:;!?`"'”’*_\]>]{1,4}$/g, "");
}

/** "budget 5", "$5" and "base=1.x" would start a run on other terms than those that were meant. */
function undashedOption(words: string[]): Mistyped | null {
  const word = words.join(" ");
  if (/^(budget[ =:]+\$?|\$)[\d.]+$/i.test(word)) return { kind: "mistyped", word, advice: "Did you mean `--budget`?" };
  return /^base[ =:]+\S+$/i.test(word) ? { kind: "mistyped", word, advice: "Did you mean `--base`?" } : null;
}

/** Checks the options and the words after a verb against what that verb takes. */
function withVerb(spec: CommandSpec, rest: string[], command: VerbCommand): Command {
  const { verb } = command;
  const unwanted = SHARED_OPTIONS.find((name) => command[name] !== null && !spec.options?.includes(name));
  if (unwanted) return { kind: "mistyped", word: `--${unwanted}`, advice: `\`/fix-me ${verb}\` does not take it.` };
  const flags = rest.map(bare).filter((word) => spec.ownOptions?.[word] === null);
  const words = rest.filter((word) => !isFiller(word) && !flags.includes(bare(word)));
  const given = { ...command.given, ...Object.fromEntries(flags.map((flag) => [flag, true as const])) };
  const argument = nameIn(words[0]);
  if (spec.argument ? words.length === 1 && argument : words.length === 0) return { ...command, argument, given };
  const orElse = spec.argument ? "" : " To give instructions instead, begin with another word.";
  return { kind: "mistyped", word: [verb, ...rest].join(" "), advice: `Write it as \`${usageOf(spec)}\`.${orElse}` };
}

/** Within instructions, an option that is unlike ours is a word like any other: "the --verbose flag is ignored". */
function takeOptions(
  line: string,
  specs: CommandSpec[],
): { words: string[]; options: RunOptions; given: VerbCommand["given"] } | Mistyped {
  const tokens = (line.match(TOKEN) ?? []).values();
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
    else if (words.length === 1 && specs.some(({ verb }) => verb === `${bare(words[0])} ${option}`)) words.push(option);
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

/** A branch or a label, with or without quotes or backticks around it. Null for an option, or for nothing. */
function nameIn(word = ""): string | null {
  return /^(["`]?)([^-"`][^"`]*)\1$/.exec(word.replace(/[“”]/g, '"'))?.[2] ?? null;
}

function withoutPlease(words: string[]): string[] {
  return words[0]?.toLowerCase() === "please" ? words.slice(1) : words;
}

function isFiller(word: string): boolean {
  return FILLER.test(word);
}

/** A letter missing, added or wrong (two, in a long word), or the right letters out of order. */
function resembles(typed: string, word: string): boolean {
  const sorted = (text: string): string => [...text].sort().join("");
  return distance(typed, word) <= (word.length < 8 ? 1 : 2) || sorted(typed) === sorted(word);
}
