import { ExplainedError } from "../../core/errors.js";
import { code, codeList } from "../../core/markdown/safe.js";
import type { ProposedChange } from "../../core/ports/change.js";
import type { Repository } from "../../core/ports/repository.js";

/** A change's diff is held in memory and journalled, and anyone can open a pull request. */
const MOST_MEGABYTES = 50;

function nameOfChange({ name }: Pick<ProposedChange, "name">): string {
  return name === null ? "the work tree" : code(name);
}

/** The commit that a change began from, which it is judged against. It throws for a change that cannot be judged. */
export async function forkPointOf(change: ProposedChange): Promise<string> {
  const { head, target } = change;
  const { repository } = target;
  const [own, base] = [nameOfChange(change), code(target.branch)];
  const fork = await repository.mergeBase(head, target.commit);
  if (!fork) {
    throw new ExplainedError(
      `${base} has no commit in common with ${own}. Choose another base or, in a shallow clone, run \`git fetch --unshallow\`.`,
    );
  }
  if ((await repository.treeOf(fork)) === (await repository.treeOf(head))) {
    throw new ExplainedError(
      `There is no change to verify: ${own} has nothing that ${base} lacks. Make a change, or choose an earlier base.`,
    );
  }
  await refuseHugeChange(repository, fork, head);
  const { conflicts } = fork === target.commit ? { conflicts: [] } : await repository.merge(target.commit, head);
  if (conflicts.length > 0) {
    throw new ExplainedError(
      `The change conflicts with ${base} in ${codeList(conflicts, 8)}. Merge ${base} into it or rebase it, then verify again.`,
    );
  }
  return fork;
}

export async function refuseHugeChange(repository: Repository, from: string, to: string): Promise<void> {
  const changes = await repository.changes(from, to);
  if (changes.reduce((total, { bytes }) => total + bytes, 0) > MOST_MEGABYTES * 1e6) {
    const largest = changes.toSorted((one, other) => other.bytes - one.bytes).map(({ path }) => path);
    throw new ExplainedError(
      `The change's files come to over ${MOST_MEGABYTES} MB, the largest being ${codeList(largest.slice(0, 3), 3)}. Leave those out, then verify again.`,
    );
  }
}
