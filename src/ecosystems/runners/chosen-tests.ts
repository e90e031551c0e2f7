import { posix } from "node:path";
import picomatch from "picomatch";
import type { ShellWord } from "../../core/shell-steps.js";
import { isRunnableTest } from "../test-files.js";
import type { Narrowing, TestChoice } from "./runner.js";

type Matcher = (path: string) => boolean;

/**
 * Most options' values name no test, so nothing needs to be known of those options. These are the ones whose value may
 * name one without choosing it, told by how such options are called in every runner.
 */
const ABOUT_A_PATH =
  /^--?(.*(ignore|exclude|include|deselect|root|dir|config|setup|require|import|loader|files?|paths?|pattern|projects?|reporters?|destination|grep|settings|coverpkg|CoverageFrom|profile|Match|Regex)s?|cov|source|mode|env|environment|conditions|ignore-glob|basetemp)$/i;
const EXCLUDES = /^--(ignore|ignore-glob|exclude)$/;
const SWITCHES_OFF = /^--no-/;

/** A word chooses tests if it names or matches some of `tests`, or names a test file that is no longer there. */
export function choiceOf(runner: Narrowing, words: ShellWord[], tests: string[]): TestChoice {
  const chosen: ShellWord[] = [];
  const included: Matcher[] = [];
  const excluded: Matcher[] = [];
  for (const [index, word] of words.entries()) {
    const previous = words[index - 1]?.value ?? "";
    const text = word.value;
    if (text === "-args" || (text === "--" && runner.names === "nothing")) break;
    const [, joinedOption, joinedValue] = /^(-[^=]+)=(.*)$/s.exec(text ?? "") ?? [];
    const option = joinedOption ?? (/^-[^=]+$/.test(previous) && !text?.startsWith("-") ? previous : null);
    const value = joinedValue ?? text;
    const lastOption = words.slice(0, index).findLast((each) => each.value?.startsWith("-"))?.value ?? "";
    if (runner.takingLists?.test(lastOption) && !text?.startsWith("-")) continue;
    if (runner.choosing?.test(option ?? text ?? "") || runner.choosingFlags?.test(text ?? "")) {
      chosen.push(word);
      const matcher = option && value && !/^(-[pt]|--pattern|--top.*)$/.test(option) && matcherOf(runner, value, true);
      if (matcher && tests.some(matcher)) included.push(matcher);
    } else if (value === null) {
      // A variable may hold any tests. It stays, so they still run.
      if (option === null) included.push(() => true);
    } else if (option !== null && EXCLUDES.test(option)) {
      excluded.push(pathMatcher(value));
    } else if (!text?.startsWith("-") && !(option !== null && mayTakePath(runner, option))) {
      const matcher = matcherOf(runner, value, option === null);
      const namesTestFile = runner.takes.test(value) && isRunnableTest(value);
      if (!namesTestFile && !tests.some(matcher)) continue;
      chosen.push(word);
      included.push(matcher);
    }
  }
  return {
    words: chosen,
    includes: included.length > 0 ? (path) => included.some((matches) => matches(path)) : null,
    excludes: (path) => excluded.some((matches) => matches(path)),
  };
}

function mayTakePath({ shortPathOptions = "" }: Narrowing, option: string): boolean {
  if (option.length === 2) return shortPathOptions.includes(option.slice(1));
  return ABOUT_A_PATH.test(option) && !SWITCHES_OFF.test(option);
}

/** `certain` is false for a word that may be an option's value, which must name its tests plainly to count. */
function matcherOf({ names }: Narrowing, word: string, certain: boolean): Matcher {
  if (names === "nothing" || word === "") return () => false;
  if (names === "packages") return packageMatcher(word);
  const asPath = pathMatcher(word);
  if (names === "modules") {
    const asModule = pathMatcher(word.replaceAll(".", "/"));
    return (path) => asPath(path) || asModule(path.replace(/\.py$/, ""));
  }
  if (names === "paths" || !(certain || word.includes("/"))) return asPath;
  const pattern = regExpOf(word);
  return (path) => asPath(path) || `/${path}`.includes(word) || (pattern?.test(`/${path}`) ?? false);
}

/** A file, a folder or a glob. A script may be named without its ending. */
function pathMatcher(word: string): Matcher {
  const name = posix.join(word, ".");
  if (name === ".") return () => true;
  const glob = picomatch([name, `${name}/**`], { dot: true });
  return (path) => path === name || path.startsWith(`${name}/`) || path === `${name}.js` || glob(path);
}

function packageMatcher(word: string): Matcher {
  if (!word.startsWith(".")) return word.endsWith("...") ? () => true : (path) => path === word;
  if (word.endsWith("...")) return pathMatcher(word.slice(0, -3));
  const name = posix.join(word, ".");
  return (path) => posix.dirname(path) === name || path === name;
}

function regExpOf(source: string): RegExp | null {
  try {
    return new RegExp(source, "i");
  } catch {
    return null;
  }
}
