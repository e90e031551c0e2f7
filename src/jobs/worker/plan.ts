import { type CommandSpec, commandIn } from "../../core/command.js";
import { resolveConfig } from "../../core/config/file.js";
import type { Config } from "../../core/config/schema.js";
import type { Issue, IssueComment, IssueState } from "../../core/issue.js";
import type { JournalEvent } from "../../core/journal/events.js";
import type { Collaboration } from "../../core/ports/collaboration.js";
import { type GitHubTrigger, withdrawal } from "../../core/run.js";
import type { Postponed, QueuedJob, QueuedKind, RunPlan } from "../kind.js";
import { termsIn } from "../run/job.js";
import { steering } from "../run/steering.js";
import { withMends } from "../run/waiting/mended-settings.js";
import { type Admission, admit, optionsOf, type RefusedRequest, refusal, settingsFor } from "./admit.js";
import type { JobDeps } from "./job-deps.js";

export type Planned =
  | { kind: "planned"; plan: RunPlan; config: Config }
  | { kind: "unwanted" }
  | ({ kind: "later" } & Postponed)
  | RefusedRequest;

/** Reads from GitHub all that a run of this kind starts from, and asks the kind what it will do. */
export async function planRun(
  deps: JobDeps,
  kind: QueuedKind,
  given: Omit<QueuedJob, "config" | "tuned">,
): Promise<Planned> {
  const { forge, lease, past } = given;
  const { trigger } = lease.run;
  const begun = termsIn(past);
  const admission: Admission = begun
    ? { kind: "admitted", config: await resumedConfig(deps, forge, trigger, begun.config, past), tuned: begun.tuned }
    : await (kind.needsModel ? admit : settingsFor)(deps, forge, trigger);
  if (admission.kind === "refused") return admission;
  const { config, tuned } = admission;
  const job = { ...given, config, tuned, hasOwnBudget: optionsOf(trigger, given.command).budget !== null };
  const planned = (plan: RunPlan | null): Planned => (plan ? { kind: "planned", plan, config } : { kind: "unwanted" });
  if (!kind.needsIssue) {
    const plan = await kind.plan(deps, job);
    const toSpend = plan?.whyItSpends ? await admit(deps, forge, trigger) : admission;
    return toSpend.kind === "refused" ? toSpend : planned(plan);
  }

  const now = await forge.readIssue();
  const withdrawn = withdrawal(now, trigger);
  if (!now && !begun && withdrawn) return { kind: "unwanted" };
  const issue = begun?.issue ?? deps.services.secrets.hideIn(issueFor(trigger, now, deps.commands));
  const plan = await kind.plan(deps, { ...job, issue, steering: steering(lease.run, forge, issue) });
  if (plan && "refusal" in plan) return refusal(plan.refusal);
  if (plan && "delayMs" in plan) return { kind: "later", ...plan };
  return planned(plan && { ...plan, withdrawn: withdrawn ?? plan.withdrawn });
}

async function resumedConfig(
  deps: JobDeps,
  forge: Collaboration,
  trigger: GitHubTrigger,
  begun: Config,
  past: JournalEvent[],
): Promise<Config> {
  const config = await withMends(resolveConfig(begun), past, async () => {
    const current = await settingsFor(deps, forge, trigger);
    return current.kind === "admitted" ? current.config : null;
  });
  return deps.services.rules.bind(config);
}

/** The text that the sender saw. Their instructions come last, where no number of comments can crowd them out. */
function issueFor(trigger: GitHubTrigger, now: IssueState | null, specs: CommandSpec[]): Issue {
  const { title = "", body = "" } = "title" in trigger ? trigger : (now ?? {});
  const asked = trigger.kind === "comment" ? [commentOf(trigger)] : [];
  const others = (now?.comments ?? []).filter(
    (comment) => !asked.some((own) => own.author === comment.author && isSameText(own.body, comment.body)),
  );
  const comments = [...others, ...asked].flatMap((comment) => withoutCommand(comment, specs));
  return { number: trigger.issue, author: now?.author ?? null, title, body, comments };
}

/** An answer may have had the issue's edited text added to it. */
function isSameText(asked: string, written: string): boolean {
  return asked === written || asked.startsWith(`${written}\n\n`);
}

function commentOf({ sender, text, resumes }: Extract<GitHubTrigger, { kind: "comment" }>): IssueComment {
  const author = resumes?.answeredBy ?? sender;
  return { author, body: text, trusted: author === sender };
}

/** An issue as a run on it would take it now. */
export function issueAsRead({ number, author, title, body, comments }: IssueState, specs: CommandSpec[]): Issue {
  return { number, author, title, body, comments: comments.flatMap((comment) => withoutCommand(comment, specs)) };
}

/** Of a command only the instructions are left, so that a bare retry finds the issue unchanged. */
function withoutCommand(comment: IssueComment, specs: CommandSpec[]): IssueComment[] {
  const command = comment.own ? null : commandIn(comment.body, specs);
  if (!command) return [comment];
  return command.kind === "run" && command.instructions ? [{ ...comment, body: command.instructions }] : [];
}
