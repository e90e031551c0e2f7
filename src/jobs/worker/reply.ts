import type { Command } from "../../core/command.js";
import type { Disposition } from "../../core/ports/store.js";
import { type GitHubTrigger, wasAsked } from "../../core/run.js";
import { STATUS_KEY } from "../run/state.js";
import type { RefusedRequest } from "./admit.js";
import type { JobDeps } from "./job-deps.js";

export const NOT_OURS = "That command works only on Fix-Me's own pull requests, while they are open.";

/** The one answer to a trigger, in the place where it was given. A label's goes in the issue's status comment. */
export async function reply({ forgeFor }: JobDeps, trigger: GitHubTrigger, body: string): Promise<void> {
  const key = trigger.kind === "label" ? STATUS_KEY : `reply-${trigger.delivery}`;
  const forge = forgeFor("pull" in trigger ? { ...trigger, issue: trigger.pull } : trigger);
  if ("thread" in trigger && trigger.thread)
    await forge.ensureReply({ pull: trigger.pull, thread: trigger.thread, key, body });
  else await forge.ensureComment({ key, body });
}

/** Whether a run tells of itself in the reply to its command. A rebase has a status comment, like any other follow-up. */
export function reportsInReply(command: Command | null): boolean {
  return command?.kind === "verb" ? command.verb !== "rebase" : command?.kind === "mistyped";
}

/** Work that nobody asked for, such as the repair of failing CI, is refused in silence. */
export async function refuse(
  deps: JobDeps,
  trigger: GitHubTrigger,
  { outcome, body }: RefusedRequest,
  { isTold = false } = {},
): Promise<Extract<Disposition, { kind: "done" }>> {
  if (wasAsked(trigger) && !isTold) await reply(deps, trigger, body);
  return { kind: "done", outcome, notice: deps.services.secrets.hide(body) };
}
