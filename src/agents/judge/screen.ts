import { posix } from "node:path";
import { issueText } from "../../core/issue.js";
import { scratchness } from "../../core/leftovers.js";
import { code } from "../../core/markdown/safe.js";
import type { FileChange } from "../../core/ports/repository.js";
import { isRunnerSettings, isTestFile } from "../../core/test-files.js";
import { textOf } from "../../core/text.js";
import type { RunContext } from "../context.js";

/** Why a patch cannot be a fix, or null. `changes` are without the reproduction. */
export function emptiness(changes: FileChange[], reproduced: boolean): string | null {
  if (changes.length === 0) return "The patch changes nothing but the reproduction, or nothing at all.";
  if (reproduced && changes.every(({ path }) => isTestFile(path) || isRunnerSettings(path))) {
    return "The patch changes only tests and their settings, so it mends nothing.";
  }
  return null;
}

/** Why the changes that an agent made to `context.base` are not worth running, or null. */
export async function objectionTo(context: RunContext, tree: string, changes: FileChange[]): Promise<string | null> {
  const { repository, base, syntax } = context;
  for (const { path, status, mode, lines } of changes) {
    if (mode === "160000") return `${code(path)} is a submodule, which a patch may not change.`;
    const content = status === "deleted" || !lines ? null : await repository.readFile(tree, path);
    if (!content) continue;
    if (mode === "120000") {
      const target = textOf(content);
      const outside = posix.isAbsolute(target) || /^(\.\.|\.git)(\/|$)/.test(posix.join(posix.dirname(path), target));
      if (outside) return `${code(path)} is a link that leads out of the repository.`;
    } else if (!isTestFile(path)) {
      const fault = await syntax.newFault(path, await repository.readFile(base, path), content);
      if (fault) return `${code(path)} has a syntax error at line ${fault.line}: ${code(fault.text)}`;
    }
  }
  return null;
}

export interface Scratch {
  plainly: string[];
  perhaps: string[];
}

export async function scratchAmong(
  { repository, base, issue }: RunContext,
  tree: string,
  changes: FileChange[],
): Promise<Scratch> {
  const added = changes.filter(({ status }) => status === "added").map(({ path }) => path);
  if (added.length === 0) return { plainly: [], perhaps: [] };
  const files = await repository.listFiles(base);
  const diff = textOf(await repository.diff(base, await repository.overlay(tree, base, added)));
  const newLines = diff.match(/^\+(?!\+\+).*/gm)?.join("\n") ?? "";
  const around = {
    hasFolder: (folder: string): boolean => files.some(({ path }) => path.startsWith(folder)),
    isUsed: (name: string): boolean => new RegExp(`(?<![\\w-])${name.replace(/\W/g, "\\$&")}(?![\\w-])`).test(newLines),
    issueText: issueText(issue),
  };
  const judged = (how: string): string[] =>
    changes.filter((change) => scratchness(change, around) === how).map(({ path }) => path);
  return { plainly: judged("plainly"), perhaps: judged("perhaps") };
}
