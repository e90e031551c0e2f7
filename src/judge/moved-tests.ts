import { posix } from "node:path";
import { isRegularFile, type Repository } from "../core/ports/repository.js";
import type { TestRun } from "../core/test-run.js";
import { textOf } from "../core/text.js";
import { followMoves } from "../ecosystems/runners/follow-moves.js";
import { isRunnableTest } from "../ecosystems/test-files.js";
import { readableTree } from "./narrow.js";
import type { Testbed } from "./testbed.js";

/** Files that can say how CI runs the tests. */
const CI_FILE = /\.(ya?ml|json|toml|ini|cfg|sh|mk)$|(^|\/)(makefile|justfile|noxfile\.py)$/i;

/** Test files that are gone, each with its new path, or null if it was removed. */
export type Moves = Map<string, string | null>;

/** A test file was moved if a new one has over half of its lines. */
export async function movedTests(repository: Repository, from: string, to: string): Promise<Moves> {
  const changes = (await repository.changes(from, to)).filter(({ path }) => isRunnableTest(path));
  async function linesOf(status: "added" | "deleted", tree: string): Promise<Map<string, Set<string>>> {
    const files = new Map<string, Set<string>>();
    for (const { path } of changes.filter((change) => change.status === status))
      files.set(path, new Set(textOf(await repository.readFile(tree, path)).match(/\S.*/g)));
    return files;
  }

  const moves: Moves = new Map();
  const gone = await linesOf("deleted", from);
  if (gone.size === 0) return moves;
  const added = await linesOf("added", to);
  for (const [path, lines] of gone) {
    const [best] = [...added]
      .map(([newPath, newLines]) => ({ newPath, shared: [...lines].filter((line) => newLines.has(line)).length }))
      .filter(({ shared }) => 2 * shared > lines.size)
      .sort((a, b) => b.shared - a.shared);
    moves.set(path, best?.newPath ?? null);
    if (best) added.delete(best.newPath);
  }
  return moves;
}

/** These files, and the paths that the moved ones among them had. */
export function withOldPaths(files: string[], moves: Moves): string[] {
  return [...new Set([...files, ...[...moves].flatMap(([from, to]) => (to && files.includes(to) ? from : []))])];
}

/** A run on the base, with its failures named as they will be after the moves, so that they are not taken for new ones. */
export function withFailuresMoved<Run extends Pick<TestRun, "cases" | "loadErrors">>(run: Run, moves: Moves): Run {
  const newPathOf = (file: string | null): string | null => (file && moves.get(file)) ?? file;
  // A Java class is named after its file.
  const classIn = (path: string): string => `::${posix.parse(path).name} > `;
  const cases = run.cases.map((each) => {
    const [from, to] = [each.file, newPathOf(each.file)];
    if (each.status !== "failed" || !from || !to) return each;
    return { ...each, file: to, id: each.id.replace(from, () => to).replace(classIn(from), () => classIn(to)) };
  });
  return { ...run, cases, loadErrors: run.loadErrors.map((error) => ({ ...error, file: newPathOf(error.file) })) };
}

/**
 * The base's test command, for a tree that has moved or removed test files which it names. If the tree's CI still names
 * an old path, the command keeps it, because that CI will fail too.
 */
export async function commandAfterMoves(
  testbed: Pick<Testbed, "repository" | "syntax">,
  { tree, moves }: { tree: string; moves: Moves },
  command: string,
): Promise<string> {
  const { repository } = testbed;
  let followed = [...moves].filter(([path]) => command.includes(posix.basename(path)));
  if (followed.length === 0) return command;
  const settings = (await repository.listFiles(tree)).filter((file) => isRegularFile(file) && CI_FILE.test(file.path));
  for await (const { content } of repository.readBlobs(settings.map(({ id }) => id))) {
    // A path may start in any folder, and after a variable.
    const words =
      textOf(content)
        .replace(/\$\w+|\.\.?\//g, " ")
        .match(/\w[\w./-]*/g) ?? [];
    const names = (path: string | null, word: string): boolean => `/${path}`.endsWith(`/${word}`);
    followed = followed.filter(([from, to]) => !words.some((word) => names(from, word) && !names(to, word)));
  }
  return followMoves(command, new Map(followed), await readableTree(testbed, tree));
}
