import { posix } from "node:path";
import { shellWord } from "../core/shell.js";

/** One word of a command. */
export interface Word {
  /** Without its quotes. `$ROOT`, `$HOME` and `$PATH` stand for themselves. Null when only running could tell. */
  value: string | null;
  /** As a shell must be given it, in the folder where its command runs. */
  text: string;
}

/** What a command of a CI job is for. */
export type CallKind =
  /** Installs the project's dependencies. */
  | "install"
  /** Installs Debian packages. */
  | "system"
  /** Gets something else from the network, such as a tool. */
  | "fetch"
  /** Compiles or packages the project, which its tests may not need. */
  | "build"
  /** Anything else that comes before the tests, such as generating code. */
  | "prepare"
  /** Starts a server, or fills a database. */
  | "start"
  | "test"
  /** Tests that cannot be run here, because only GitHub knows their command or their script also does what must not be done. */
  | "withheld"
  | "check"
  /** Changes the project or its dependencies, to test something other than what it ships. */
  | "variant"
  | "publish"
  | "ignored";

/** A command that a project's CI runs, followed through its scripts and task runners. */
export interface Call {
  kind: CallKind;
  /** Empty for a script that can only be run whole. */
  words: Word[];
  command: string;
  /** Where it runs, from the repository's root. */
  folder: string;
  env: Record<string, string>;
}

/** How a project tests itself, by its CI or a task runner. */
export interface CiJob {
  /** Where that is written, as Markdown. */
  source: string;
  /** The versions of each runtime that it is tested with on Linux, such as `node`. Those of the cell that was read lead. */
  versions: Record<string, string[]>;
  /** Up to the last that runs tests. */
  calls: Call[];
  /** The linters and type checkers of all its jobs. Null when there is no CI to say. */
  checks: Call[] | null;
}

export function valuesOf({ words }: Pick<Call, "words">): string[] {
  return words.map(({ value }) => value ?? "$?");
}

/** The words as one line, to match patterns against. It is no command. */
export function lineOf(call: Pick<Call, "words">): string {
  return valuesOf(call).join(" ");
}

export function callsOfKind(job: CiJob | undefined, ...kinds: CallKind[]): Call[] {
  return job?.calls.filter(({ kind }) => kinds.includes(kind)) ?? [];
}

/** The call, or another command in its place, with its variables, for a shell that starts and stays in `folder`. */
export function commandFrom(folder: string, call: Call, command = call.command): string {
  const path = posix.relative(`/${folder}`, `/${call.folder}`);
  const variables = Object.entries(call.env).map(([name, value]) => `${name}=${quoted(value, call.folder)}`);
  const isSimple = !/[;&|(]/.test(command);
  const before = [
    ...(path === "" ? [] : [`cd ${shellWord(path)}`]),
    ...(isSimple || variables.length === 0 ? [] : [`export ${variables.join(" ")}`]),
  ];
  if (isSimple)
    return before.length > 0
      ? `(${before.join()} && ${[...variables, command].join(" ")})`
      : [...variables, command].join(" ");
  return before.length > 0 ? `(${before.join(" && ")} || exit; ${command})` : command;
}

/** One word of a command that runs in `folder`, with the sandbox's own root, home and search path in it. */
export function quoted(value: string, folder: string | null): string {
  const up = posix.relative(`/${folder ?? "."}`, "/");
  const parts = value.split(/(\$(?:ROOT|HOME|PATH)\b)/).filter(Boolean);
  const spell = (part: string): string => {
    if (part === "$ROOT") return up ? `"$PWD/${up}"` : '"$PWD"';
    return part === "$HOME" || part === "$PATH" ? `"${part}"` : shellWord(part);
  };
  return parts.map(spell).join("") || "''";
}

/** The values of an option, written as `--name value`, `--name=value` or, for one letter, `-nvalue`. */
export function optionValues(words: string[], ...names: string[]): string[] {
  return words.flatMap((word, index) =>
    names.flatMap((name) => {
      if (word === name) return words[index + 1] ?? [];
      const prefix = name.length === 2 && !word.startsWith(`${name}=`) ? name : `${name}=`;
      return word.startsWith(prefix) ? word.slice(prefix.length) : [];
    }),
  );
}
