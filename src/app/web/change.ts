import type { RunResult } from "../../core/journal/result.js";
import { diffView } from "./diff.js";
import { type Badge, badge } from "./figures.js";
import type { RunOutline } from "./outline.js";

interface Delivery {
  badge?: Badge;
  text: string;
}

const NOT_DELIVERED: Badge = { label: "Not delivered", tone: "bad" };
const CUT_SHORT: RunResult["outcome"][] = ["error", "cancelled", "over_budget", "not_fixed"];

/** The patch that the run ended with, or else its latest, with what became of it. */
export function changeView(outline: RunOutline, isLive: boolean): object | null {
  const { end, verdict } = outline;
  const patch = end?.patch || verdict?.patch;
  if (!patch) return null;
  return { ...diffView(patch, end?.evidence ?? verdict?.evidence), delivery: deliveryOf(outline, isLive) };
}

function deliveryOf({ start, end, verdict }: RunOutline, isLive: boolean): Delivery {
  if (start?.head && !start.issue) return { text: "This is the change that was judged. Fix-Me did not write it." };
  if (!end && isLive)
    return {
      badge: { ...badge({ status: "waiting" }), label: "Not delivered yet" },
      text: "This is the latest candidate.",
    };
  if (!end?.patch) {
    const why =
      verdict?.result === "failed" ? "This candidate did not pass." : "The run ended without publishing this patch.";
    return { badge: NOT_DELIVERED, text: why };
  }
  const { outcome, pullRequest, commit } = end;
  if (end.followUp && !commit && !end.standing && !CUT_SHORT.includes(outcome))
    return { badge: { label: "Not pushed", tone: "warn" }, text: "It is offered in a comment on the pull request." };
  if (outcome === "reproduced")
    return { text: "This is the test that reproduces the issue. It fixes nothing, and was not pushed." };
  const pushed = commit && `Pushed as ${commit.slice(0, 7)}`;
  if (pullRequest && (pushed || !CUT_SHORT.includes(outcome)))
    return { text: `${pushed ? `${pushed}, in` : "In"} pull request #${pullRequest.number}.` };
  if (!CUT_SHORT.includes(outcome)) return { text: "Nothing was pushed. The run's files have this as patch.diff." };
  const fate = pushed ? `${pushed}, but no pull request was opened` : "It was not pushed";
  return { badge: NOT_DELIVERED, text: `${fate}. The run's export has it as undelivered.diff.` };
}
