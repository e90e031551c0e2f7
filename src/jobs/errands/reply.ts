import type { Disposition } from "../../core/ports/store.js";
import type { GitHubTrigger } from "../../core/run.js";
import { STATUS_KEY } from "../run/state.js";
import type { Refusal } from "../worker/admit.js";
import type { JobDeps } from "../worker/job-deps.js";

/** The one answer to a trigger, in the place where it was given. A label's goes in the issue's status comment. */
export async function reply({ forgeFor }: JobDeps, trigger: GitHubTrigger, body: string): Promise<void> {
  const key = trigger.kind === "label" ? STATUS_KEY : `reply-${trigger.delivery}`;
  const forge = forgeFor("pull" in trigger ? { ...trigger, issue: trigger.pull } : trigger);
  if ("thread" in trigger && trigger.thread)
    await forge.ensureReply({ pull: trigger.pull, thread: trigger.thread, key, body });
  else await forge.ensureComment({ key, body });
}

/** Nobody asked for the repair that failing CI would have started, so nobody is answered. */
export async function refuse(deps: JobDeps, trigger: GitHubTrigger, { outcome, body }: Refusal): Promise<Disposition> {
  if (trigger.kind !== "ci") await reply(deps, trigger, body);
  return { kind: "done", outcome };
}
