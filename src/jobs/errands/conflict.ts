import { paragraphs } from "../../core/markdown/layout.js";
import { code, codeList } from "../../core/markdown/safe.js";
import type { Disposition } from "../../core/ports/store.js";
import type { QuickKind } from "../kind.js";

const IGNORED: Disposition = { kind: "done", outcome: "ignored" };

/** Says so, once for each head, when a push to its base leaves one of Fix-Me's pull requests in conflict. */
export const conflictKind: QuickKind = {
  name: "conflict",
  lane: "intake",
  takes: ({ kind }) => kind === "base-push",
  async answer(_, { forge, trigger }) {
    const pull = await forge.readPullRequest(trigger.issue);
    if (trigger.kind !== "base-push" || !pull?.own || pull.state !== "open" || pull.base !== trigger.branch)
      return IGNORED;
    // GitHub's own `mergeable` is unknown for a while after a push, and names no file.
    const head = await forge.fetchBranch(pull.branch);
    if (!head || !(await forge.fetchBranch(pull.base))) return IGNORED;
    const { repository, commit: tip } = await forge.checkout(pull.base, new AbortController().signal);
    if (!(await repository.mergeBase(head, tip))) return IGNORED;
    const { conflicts } = await repository.merge(head, tip);
    if (conflicts.length === 0) return IGNORED;

    const isAllOwn = (await forge.commitsBetween(tip, head)).every(({ own }) => own);
    const body = paragraphs(
      `**As of ${head.slice(0, 7)}, this pull request conflicts with ${code(pull.base)}** in ${codeList(conflicts, 8)}.`,
      `**Next:** a maintainer can comment \`/fix-me ${isAllOwn ? "rebase" : "retry"}\`. Fix-Me then resolves the conflicts${isAllOwn ? "" : " in a merge commit"}, and tests the result.`,
    );
    await forge.ensureComment({ key: `conflict-${head}`, body, on: pull });
    return { kind: "done", outcome: "answered" };
  },
};
