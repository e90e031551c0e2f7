import { posix } from "node:path";
import type { Check } from "../core/environment.js";
import type { Folder } from "./folder.js";

/** A linter whose verdict on a file does not depend on which others it is given. */
export interface FileLinter {
  /** How its command starts. */
  program: RegExp;
  /** The names of the files that it takes from a folder, as a glob. */
  names: string;
  /** Options that keep it from reading, or failing on, a named file that it would have passed over. */
  options: string[];
}

/** Options whose value is a path, and no file to check. */
const TAKES_PATH = /^(-[co]|--[\w-]*(config|ignore|exclude|dir|path|plugin|location|file|pattern|relative-to))$/;

export function wholeCheck(command: string): Check {
  return { command, files: ["**"] };
}

/** The command with `{files}` in place of the paths that it names. One that is more than a simple call stays whole. */
export function fileByFile(command: string, folder: Folder, linters: FileLinter[]): Check {
  const linter = linters.find(({ program }) => program.test(command));
  if (!linter || /[;&|<>$`()!\\]/.test(command)) return wholeCheck(command);
  const [start = ""] = linter.program.exec(command) ?? [];
  const words = command.slice(start.length).match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  const globs = words.map((word, index) =>
    word.startsWith("-") || TAKES_PATH.test(words[index - 1] ?? "") ? null : globFor(word, folder, linter),
  );
  const files = globs.filter((glob) => glob !== null);
  const rest = words.filter((_, index) => globs[index] === null);
  // A word that is no tracked path, and may be no option's value, may be a path that a build makes.
  const mayBePath = (word: string, index: number): boolean =>
    !word.startsWith("-") &&
    !TAKES_PATH.test(rest[index - 1] ?? "") &&
    (files.length === 0 || !rest[index - 1]?.startsWith("-"));
  if (rest.some(mayBePath)) return wholeCheck(command);
  return {
    command: [start, ...rest, ...linter.options.filter((option) => !rest.includes(option)), "{files}"].join(" "),
    files: files.length > 0 ? files : [`**/${linter.names}`],
  };
}

function globFor(word: string, folder: Folder, { names }: FileLinter): string | null {
  const path = posix.normalize(word.replace(/["']/g, "")).replace(/\/$/, "");
  if (path === ".") return `**/${names}`;
  if (folder.paths.some((file) => file.startsWith(`${path}/`))) return `${path}/**/${names}`;
  return folder.hasAny(path) ? path : null;
}
