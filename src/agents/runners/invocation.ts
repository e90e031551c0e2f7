import { posix } from "node:path";

/** Where a shell command starts a runner. Words keep their quotes and variables, as written. */
export interface Invocation {
  /** The steps that lead up to it, such as `cd pkg && `. */
  before: string;
  /** Where those steps leave the shell, from the repository's root. */
  folder: string;
  program: string[];
  options: string[];
  /** From `--` on. */
  passedOn: string[];
}

const TOKEN = /\d*>&?>?\s*[^\s;&|]+|&&|\|\||[;|&\n]|(?:'[^']*'|"(?:[^"\\]|\\.)*"|\$\([^)]*\)|\\.|[^\s;&|>'"\\])+/gs;

/** Each step that names the program; none unless the command is a plain list of steps. */
export function invocationsIn(command: string, program: RegExp): Invocation[] {
  const found: Invocation[] = [];
  let folder = ".";
  for (const { start, words } of stepsOf(command)) {
    if (/^([({]|(if|for|while|case|pushd)$)/.test(words[0] ?? "")) return [];
    if (words[0] === "cd") folder = posix.join(folder, (words[1] ?? "").replace(/["']/g, ""));
    if (words.some((word) => /^(install|add|echo)$/.test(word)) && !/mvn/.test(words[0] ?? "")) continue;
    const names = (length: number): boolean => program.test(words.slice(0, length).join(" "));
    const first = words.findIndex((_, index) => names(index + 1)) + 1;
    // `vitest run` is one program, though `vitest` alone would do.
    const length = first > 0 && first < words.length && names(first + 1) ? first + 1 : first;
    if (length === 0) continue;
    const end = words.includes("--", length) ? words.indexOf("--", length) : words.length;
    found.push({
      before: command.slice(0, start).replace(/^failed=0; $/, ""),
      folder,
      program: words.slice(0, length),
      options: words.slice(length, end),
      passedOn: words.slice(end),
    });
  }
  return found.some((each) => /^\/|[$~]/.test(each.folder)) ? [] : found;
}

/** The simple commands, without their redirections. */
function stepsOf(command: string): { start: number; words: string[] }[] {
  const steps = [{ start: 0, words: [] as string[] }];
  for (const { 0: token, index } of command.matchAll(TOKEN)) {
    const step = steps.at(-1);
    if (/^[;|&\n]/.test(token)) steps.push({ start: index, words: [] });
    else if (step && !/^\d*>|^\\\n$/.test(token)) {
      if (step.words.length === 0) step.start = index;
      step.words.push(token);
    }
  }
  return steps;
}
