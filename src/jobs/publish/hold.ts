import type { Config } from "../../core/config/schema.js";
import type { Issue, IssueComment } from "../../core/issue.js";
import type { Forge } from "../../core/ports/forge.js";
import type { FixState } from "../run/state.js";

// A held pull request is a draft with a banner, and its commits have a marker that keeps workflows from starting.
// A draft cannot be merged, so the marker is taken out before it could reach the base.

const BANNER = /^⏸️ \*\*Workflows wait\*\*.*$/gm;
/** Ends the banner of a pull request that is a draft for no other reason. */
const THEN_READY = "<!-- fix-me:then-ready -->";

/** Whether the work of agents that were given this issue, and these comments besides, is held. */
export async function isHeldFor(
  forge: Pick<Forge, "mayWrite" | "wasEditedByOutsider">,
  { pull_request }: Config,
  issue: Issue,
  comments: IssueComment[] = [],
): Promise<boolean> {
  if (pull_request.ci !== "auto") return pull_request.ci === "hold";
  if (issue.number === null) return false;
  if ([...issue.comments, ...comments].some(({ trusted, own }) => !trusted && !own)) return true;
  return issue.author === null || !(await forge.mayWrite(issue.author)) || forge.wasEditedByOutsider(issue.number);
}

/** The banner of a held pull request. It never quotes the marker, which a squash merge could copy from the body. */
export function holdNote({ isHeld, hearsCommands }: Pick<FixState, "isHeld" | "hearsCommands">): string | null {
  if (!isHeld) return null;
  const release = hearsCommands
    ? "mark it ready for review or comment `/fix-me ci`"
    : "take the line that skips CI out of its commit's message (`git commit --amend`), force-push, and mark it ready for review";
  return `⏸️ **Workflows wait** on this draft, and so must a merge. Read the patch, then ${release}.`;
}

export function hasBanner({ body }: { body: string }): boolean {
  return body.search(BANNER) >= 0;
}

export function withoutBanner(body: string): string {
  return body.replace(new RegExp(`${BANNER.source}\\s*`, "gm"), "");
}

/** Whether it would be a draft if it were not held. */
export function isDraftAnyway({ body, draft }: { body: string; draft: boolean }): boolean {
  return draft && !body.match(BANNER)?.some((banner) => banner.includes(THEN_READY));
}

/** Makes a draft of a pull request whose body has the banner, and notes what it is to be once it is released. */
export function asHeld<Pull extends { body: string; draft: boolean }>(pull: Pull): Pull {
  return { ...pull, draft: true, body: pull.draft ? pull.body : pull.body.replace(BANNER, `$& ${THEN_READY}`) };
}
