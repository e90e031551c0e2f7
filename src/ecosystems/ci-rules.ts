import type { CallKind } from "./ci-job.js";
import type { Folder } from "./folder.js";

/** Commands by their first words. The first row that matches decides. */
export type CommandKinds = [CallKind, RegExp][];

/** A program that only starts another. Set-up has already done its work, or the tests can do without it. */
export interface Wrapper {
  /** Its own first words. */
  start: string[];
  /** Those of its options that take the next word as their value. */
  valued?: RegExp;
  /** What takes its place, given the first word after its options. */
  becomes?(next: string): string[];
}

export interface PackageScript {
  name: string;
  /** What it runs, through its hooks and the scripts that it calls. */
  commands: string[];
  /** Null when its commands do not say. */
  kind: CallKind | null;
}

/** How to read an ecosystem's tools in a CI job. The rules of every ecosystem apply to every job. */
export interface CiRules {
  commands: CommandKinds;
  /** The script of a manifest in this folder that a command runs, or null. */
  scriptOf?(words: string[], folder: Folder): Promise<PackageScript | null>;
  /** Whether a command publishes, where its words would mislead the general rule. Undefined for other commands. */
  publishes?(words: string[]): boolean | undefined;
  /** Where a command begins with another way to name a program: that program, and how many words stood for it. */
  aliasIn?(words: string[]): { program: string; length: number } | undefined;
  wrappers?: Wrapper[];
  /** Whether a word only measures coverage, colours, or picks a part of the tests for one machine or one change. */
  isInstrument?(words: string[], index: number): boolean;
  /** The command of another repository's action that does nothing but run one. */
  commandOfAction?(uses: string, inputs: Record<string, string>): string | undefined;
  /** Variables that steer its tools and caches, or that set-up must decide. Tests do not get CI's values. */
  ownVariables?: RegExp;
  /** Variables of CI's tests that set-up needs too. */
  setupVariables?: string[];
}

/** One runner's instruments. A `valued` option takes the next word, and a `flag` none. */
export function instrumentsOf(runner: RegExp, flag: RegExp, valued: RegExp): NonNullable<CiRules["isInstrument"]> {
  return (words, index) => {
    if (!runner.test(words.slice(0, 3).join(" ")) || words.includes("install")) return false;
    const [before = "", own = ""] = [words[index - 1], words[index]];
    return flag.test(own) || valued.test(own) || (valued.test(before) && !own.startsWith("-"));
  };
}
