import type { Command } from "../../core/command.js";
import { code } from "../../core/markdown/safe.js";
import type { Collaboration, PullRequestState } from "../../core/ports/collaboration.js";
import { type GitHubTrigger, issueOfBranch } from "../../core/run.js";
import { settingsFor } from "../worker/admit.js";
import type { JobDeps } from "../worker/job-deps.js";
import { reconcile } from "../worker/pull-records.js";
import { renderAccounts } from "./cost.js";
import { renderHelp } from "./help.js";
import { releaseOnCommand } from "./release.js";

/** A command that needs neither a model nor a sandbox. */
export type Errand = Exclude<Command, { kind: "run" | "check" }>;

/** Where a command was given. */
export interface Place {
  forge: Collaboration;
  trigger: GitHubTrigger;
  pull: PullRequestState | null;
  /** Null on a pull request that is not Fix-Me's. */
  issue: number | null;
}

export const NOT_OURS = "Fix-Me works only on issues, and on its own pull requests while they are open.";

/** Gives the reply; null when a run will speak for itself. */
export async function runErrand(deps: JobDeps, errand: Errand, place: Place): Promise<string | null> {
  const { forge, trigger, issue } = place;
  if (errand.kind === "mistyped")
    return `Fix-Me did not understand ${code(errand.word, 60)}, and did nothing. ${errand.advice} \`/fix-me help\` lists its commands.`;
  if (errand.kind === "stop") return stop(deps, place);

  const settings = await settingsFor(deps, forge, trigger);
  if (errand.kind === "help") return renderHelp(settings.kind === "admitted" ? settings.config : null);
  if (settings.kind === "refused") return settings.body;
  const { budget, pull_request } = settings.config;
  if (errand.kind === "ci") return releaseAt(place, pull_request.sign_off);
  await reconcile(deps.store, forge, trigger.repository);
  return renderAccounts(await deps.store.accounts(trigger.repository, issue ?? trigger.issue), budget, issue);
}

async function stop({ store }: JobDeps, { trigger, issue }: Place): Promise<string | null> {
  if (issue === null) return NOT_OURS;
  const { installation, repository, at, sender } = trigger;
  const reason = `${sender} said \`/fix-me stop\``;
  // An issue's triggers pass intake in order, so what is still there came after this one.
  const reached = await store.cancel({ installation, repository, issue, lane: "work", at, reason });
  return reached > 0 ? null : "Fix-Me has no run here to stop.";
}

async function releaseAt({ forge, trigger, pull, issue }: Place, signOff: boolean): Promise<string> {
  const pulls = pull
    ? [pull]
    : (await forge.openPullRequests()).filter(({ branch }) => issueOfBranch(branch) === issue);
  const [only] = pulls;
  if (!only) return "Fix-Me has no open pull request for this issue.";
  if (!only.own || only.state !== "open") return NOT_OURS;
  if (pulls.length > 1)
    return `Comment \`/fix-me ci\` on the pull request that you have read: ${pulls.map(({ number }) => `#${number}`).join(" or ")}.`;
  return releaseOnCommand(forge, only, { at: trigger.at, signOff });
}
