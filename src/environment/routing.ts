import { posix } from "node:path";
import { isWithin } from "../ecosystems/folder.js";
import { type DetectedProject, depthOf } from "./detect/projects.js";

const HERE_DOCUMENT = /(<<-? *["']?(\w+)["']?.*)\n[\s\S]*?\n\s*\2(?=\n|$)/g;
const TOKEN = /(?:"[^"]*"|'[^']*'|[^\s;&|()"'])+|[;&|()\n]/g;
/** What may come before a program's name. */
const LEAD = /^(\w+=.*|[{!]|if|then|else|do|env|exec|time|timeout|xargs|command|\d+[sm]?|-.*)$/;
const TASK_RUNNER = /^(make|just|bash|sh|.*\.sh)$/;

/**
 * The project that a shell command is for: the innermost one whose programs it calls, in a folder or on a path of that
 * project. Undefined for a command, such as `grep`, that any sandbox can run.
 */
export function projectOfCommand(command: string, projects: DetectedProject[]): DetectedProject | undefined {
  const exact = projects.find(({ plan }) => plan.test === command);
  if (exact) return exact;
  let folder = ".";
  for (const words of simpleCommands(command)) {
    const [program = "", ...rest] = words.slice(
      Math.max(
        0,
        words.findIndex((word) => !LEAD.test(word)),
      ),
    );
    if (program === "cd") {
      folder = posix.join(folder, rest.at(-1) ?? ".").replace(/(?<=.)\/$/, "");
      continue;
    }
    const name = posix.basename(program).replace(/(?<=^python3)\..*/, "");
    const runsTask = TASK_RUNNER.test(name);
    const able = projects.filter((project) => runsTask || programsOf(project).includes(name));
    if (able.length === 0) continue;
    const paths = [".", program, ...rest].map((word) => posix.join(folder, word.replace(/^-[\w-]*=?/, "")));
    const [innermost] = able
      .filter((project) => paths.some((path) => isWithin(path, project.folder.path)))
      .sort((a, b) => depthOf(b.folder.path) - depthOf(a.folder.path));
    if (innermost || !runsTask) return innermost ?? able[0];
  }
  return undefined;
}

function simpleCommands(command: string): string[][] {
  const commands: string[][] = [[]];
  for (const token of command.replace(HERE_DOCUMENT, "$1").match(TOKEN) ?? []) {
    if (/^[;&|()\n]$/.test(token)) commands.push([]);
    else commands.at(-1)?.push(token.replace(/["']/g, ""));
  }
  return commands;
}

/** Its ecosystem's, and those of its own formatters and checks. */
function programsOf({ ecosystem, plan }: DetectedProject): string[] {
  const tools = [...plan.format, ...plan.checks].flatMap(
    ({ command }) => /(?:^|&& )(?!cd |set )([\w-]+)/.exec(command)?.[1] ?? [],
  );
  return [...ecosystem.programs, ...tools];
}
