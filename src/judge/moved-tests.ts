import { posix } from "node:path";
import { isRegularFile, type Repository } from "../core/ports/repository.js";
import { textOf } from "../core/text.js";
import { followMoves } from "../ecosystems/runners/follow-moves.js";
import { isRunnableTest } from "../ecosystems/test-files.js";
import { readableTree } from "./narrow.js";
import type { Testbed } from "./testbed.js";

/** Files that can say how CI runs the tests. */
const CI_FILE = /\.(ya?ml|json|toml|ini|cfg|sh|mk)$|(^|\/)(makefile|justfile|noxfile\.py)$/i;

/** Each test file that is gone, with the new one that has most of its lines. Null where none has half of them. */
export async function movedTests(
  repository: Repository,
  from: string,
  to: string,
): Promise<Map<string, string | null>> {
  const changes = (await repository.changes(from, to)).filter(({ path }) => isRunnableTest(path));
  async function linesOf(status: "added" | "deleted", tree: string): Promise<Map<string, Set<string>>> {
    const files = new Map<string, Set<string>>();
    for (const { path } of changes.filter((change) => change.status === status))
      files.set(path, new Set(textOf(await repository.readFile(tree, path)).match(/\S.*/g)));
    return files;
  }

  const moves = new Map<string, string | null>();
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

/**
 * The base's test command, for a tree that has moved or removed test files which it names. A file that the tree's own CI
 * still names stays, since it is missing there too.
 */
export async function commandForTree(
  testbed: Pick<Testbed, "repository" | "syntax" | "base">,
  tree: string,
  command: string,
): Promise<string> {
  const { repository, base } = testbed;
  let moves = [...(await movedTests(repository, base, tree))].filter(([path]) =>
    command.includes(posix.basename(path)),
  );
  if (moves.length === 0) return command;
  const settings = (await repository.listFiles(tree)).filter((file) => isRegularFile(file) && CI_FILE.test(file.path));
  for await (const { content } of repository.readBlobs(settings.map(({ id }) => id))) {
    const text = textOf(content);
    moves = moves.filter(([path]) => !text.includes(path));
  }
  return followMoves(command, new Map(moves), await readableTree(testbed, tree));
}
