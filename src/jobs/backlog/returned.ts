import { paragraphs } from "../../core/markdown/layout.js";
import type { Store } from "../../core/ports/store.js";
import { type GitHubTrigger, wasAsked } from "../../core/run.js";
import type { QuickKind } from "../kind.js";
import { statusPlace } from "../run/state.js";

// The App can write nothing to a repository that has been taken from it, so its runs' comments go on saying that they
// work or wait. They are put right if the repository comes back.

/** Safe to repeat: each run is told of once. */
export async function acceptCutOff(
  store: Store,
  target: Pick<GitHubTrigger, "installation" | "repository" | "github">,
): Promise<void> {
  for (const { id, trigger } of await store.backlog.cutOff(target.repository)) {
    if (!wasAsked(trigger)) continue;
    const where = "pull" in trigger ? { issue: trigger.pull, onPull: true } : { issue: trigger.issue, onPull: false };
    await store.accept({
      ...target,
      ...where,
      sender: trigger.sender,
      at: Date.now(),
      delivery: `returned-${id}`,
      kind: "returned",
      run: id,
    });
  }
}

export const returnedKind: QuickKind = {
  name: "returned",
  lane: "intake",
  takes: ({ kind }) => kind === "returned",
  async answer(_, { forge, trigger }) {
    if (trigger.kind !== "returned" || !(await forge.isOpen(trigger.issue)))
      return { kind: "done", outcome: "ignored" };
    const pull = trigger.onPull ? await forge.readPullRequest(trigger.issue) : null;
    const body = paragraphs(
      "**Fix-Me was cancelled,** because this repository was removed from the App while it worked or waited.",
      "**Next:** the App is back, so a maintainer can comment `/fix-me retry`.",
    );
    await forge.ensureComment({ ...statusPlace(trigger.run, pull), body });
    return { kind: "done", outcome: "answered" };
  },
};
